"""A game as JSON data for a front end. It holds nothing concealed: no seed, and no card yet to be drawn."""

from collections.abc import Sequence
from typing import Any, TypedDict

from hm_envs.engine.presenter import in_words
from hm_envs.engine.state import State
from hm_envs.playtest.cautions import cautions
from hm_envs.playtest.seats import yet_to_rate
from hm_envs.records import events as e
from hm_envs.records.history import History, Status, Step, Undone
from hm_envs.records.summary import SeatEntry, seat_entries


class Board(TypedDict):
    """What a board needs to draw one position, less the `log`. Its keys are the game's own."""

    table: dict[str, Any]
    facts: dict[str, Any]
    deciding: int | None


class NoteLine(TypedDict):
    kind: str
    at: float
    seat: int | None
    move: int
    about: str | None  # that move's name
    taken_back: bool
    text: str


class RatingLine(TypedDict):
    kind: str
    at: float
    seat: int | None
    score: int
    text: str


class Dispute(TypedDict):
    """An AI's objection to a person's proposal."""

    seat: int  # the AI's
    proposal: str
    move: str
    text: str


class Withdrawn(Dispute):
    """An objection whose move is not in the log."""

    number: int  # that the move had, or would have had
    played: str | None  # and then taken back; None if nothing was decided


class AdviceLine(TypedDict):
    at: float
    proposal: str | None
    move: str
    text: str


class LogLine(TypedDict):
    kind: str
    number: int  # of this move, or of the last before it
    seat: int | None
    by: SeatEntry | None  # who made a copied move, if the seat has changed hands since
    move: str
    effect: str
    explanation: str | None
    objection: Dispute | None
    mends_deal: bool  # a correction that moved no piece
    changes: str  # what a correction changed


class UndoneLines(TypedDict):
    seat: int | None
    lines: list[LogLine]
    version: int  # by which a note names one of these moves
    ruled_out: bool  # by a corrected deal


class Choice(TypedDict):
    move: str
    legal: bool
    effect: str | None
    why: str | None
    rule: str | None


class GameHeader(TypedDict):
    id: str
    version: int
    game: str
    title: str
    author: str
    own_board: bool
    players: int
    way: e.Way
    rules: dict[str, Any]
    changed_rules: dict[str, Any]
    seats: list[SeatEntry]
    status: Status
    first_ending: str | None  # a sentence, if the game was reopened
    again_of: str | None
    played_on: str | None
    ending: str | None
    epilogue: str | None
    goal: str
    withdrawn: list[Withdrawn]
    notes: list[NoteLine]
    ratings: list[RatingLine]  # of the ending on show
    log: list[LogLine]


class View(GameHeader, Board):
    changed: int
    role: str | None
    ai_to_move: bool
    moves: int
    choices: list[Choice]
    chance: dict[str, list[str]] | None
    dealt: bool
    undone: list[UndoneLines]  # the take-backs since a person last played, the latest last
    kept: int  # how much of the log the last of those left
    hints: bool
    hint: str | None
    advice: AdviceLine | None
    advice_needs_proposal: bool
    objection: Dispute | None
    deck_keys: list[str]
    corrections: int
    recounted: str | None  # a sentence, until a person next moves
    closing: str | None  # a sentence, while a printed game's result is settled and its round is not
    to_rate: list[int]  # the people who haven't rated the ending on show
    cautions: list[str]
    # These depend on the AIs.
    advice_left: int | None  # of all that ever object; None if they may never speak up
    known_players: str | None  # whom the AI knows from earlier games
    # These depend on who is looking.
    can_move: bool
    can_take_back: bool
    take_back: list[LogLine]  # what it would undo


def board(state: State) -> Board:
    return {"table": state.public_state(), "facts": state.game.presenter.facts(state.row), "deciding": state.seat}


def about(history: History) -> GameHeader:
    setup, game, over = history.setup, history.game, history.status != "playing"
    return {
        "id": setup.id,
        "version": history.version,
        "game": game.name,
        "title": game.title,
        "author": game.presenter.author,
        "own_board": game.folder is not None,
        "players": game.players,
        "way": setup.way,
        "rules": game.rules.model_dump(mode="json"),
        "changed_rules": game.changed_rules,
        "seats": seat_entries(history),
        "status": history.status,
        "first_ending": _first_ending(history),
        "again_of": setup.again_of,
        "played_on": setup.played_on.id if setup.played_on else None,
        "ending": game.presenter.ending(history.state.row) if history.state.outcome else None,
        "epilogue": game.presenter.epilogue if history.state.outcome else None,
        "goal": game.presenter.goal(),
        "withdrawn": [
            {
                **_dispute(own.proposal, own.objection),
                "number": own.number,
                "played": history.played[own.serial - 1].move if own.serial else None,
            }
            for own in history.withdrawn
        ],
        "notes": [_note(history, note) for note in history.notes],
        "ratings": [
            {"kind": own.kind, "at": own.at, "seat": own.seat, "score": own.score, "text": own.text}
            for own in (history.latest_ratings(history.endings) if over else ())
        ],
        "log": _whole_log(history),
    }


def _first_ending(history: History) -> str | None:
    if not (history.first and history.reopened):
        return None
    return f"This game was {history.first.status} before it was reopened, and that is the result that Playtests counts."


def _note(history: History, note: e.TesterNote) -> NoteLine:
    return {
        "kind": note.kind,
        "at": note.at,
        "seat": note.seat,
        "move": note.move,
        "about": history.played[note.serial - 1].move if note.serial else None,
        "taken_back": not history.stands(note.serial),
        "text": note.text,
    }


def view(history: History) -> View:
    """For someone who may see everything and do nothing."""
    game, state, seat, seats = history.game, history.state, history.deciding, history.setup.seats
    here = history.events[history.changed :][::-1]
    hint = next((event for event in here if isinstance(event, e.Hint | e.Hints)), None)
    advice = next((event for event in here if isinstance(event, e.AskedAdvice)), None)
    take_backs = (event for event in reversed(history.events) if isinstance(event, e.TakeBack))
    return {
        **about(history),
        **board(state),
        "deciding": seat,
        "changed": history.changed,
        "role": None if seat is None else game.presenter.role(state.row),
        "ai_to_move": seat is not None and seats[seat].agent is not None,
        "moves": history.moves,
        "choices": [] if seat is None else choices(state),
        "chance": {"outcomes": list(state.chance_outcomes())} if state.is_chance and not history.abandoned else None,
        "dealt": history.dealt_game is not None,
        "undone": [undone_lines(own) for own in history.undone],
        "kept": next(take_backs).steps if history.undone else 0,
        "hints": history.hints,
        "hint": hint.text if history.hints and isinstance(hint, e.Hint) else None,
        "advice": None
        if advice is None
        else {"at": advice.at, "proposal": advice.proposal, "move": advice.move, "text": advice.text},
        "advice_needs_proposal": game.presenter.advice_needs_proposal,
        "objection": _dispute(history.proposal, history.objection) if history.proposal and history.objection else None,
        "advice_left": None,
        "deck_keys": list(game.deck_keys),
        "corrections": sum(isinstance(event, e.Correction | e.Recount) for event in history.events),
        "cautions": cautions(history),
        "recounted": _recounted(history),
        "closing": game.presenter.closing(state.row) or None
        if history.setup.way == "printed" and history.status == "playing"
        else None,
        "to_rate": yet_to_rate(history),
        "known_players": None,
        "can_move": False,
        "can_take_back": False,
        "take_back": [],
    }


def undone_lines(undone: Undone) -> UndoneLines:
    lines = log(undone.steps, undone.moves_before)
    return {"seat": undone.seat, "lines": lines, "version": undone.version, "ruled_out": undone.ruled_out}


def _recounted(history: History) -> str | None:
    if (old := history.before_recount) is None:
        return None
    counts = ((card, old.rule(key), history.game.rule(key)) for card, key in old.card_keys.items())
    changed = [f"{in_words(card).capitalize()} from {was} to {now}" for card, was, now in counts if was != now]
    return f"The host corrected the decks: {', '.join(changed)}." if changed else None


def for_seat(history: History, seat: int) -> History:
    """The game as one seat may have it, without what the others wrote, tried or were told in private."""
    private = e.TesterNote | e.Rating | e.Hint | e.AskedAdvice | e.Attempt
    own = (event for event in history.events if not isinstance(event, private) or event.seat == seat)
    return History.begin(history.setup).then(own)


def _dispute(proposal: e.Proposal, objection: e.Objection) -> Dispute:
    return {"seat": objection.seat, "proposal": proposal.move, "move": objection.move, "text": objection.text}


def choices(state: State) -> list[Choice]:
    game, row = state.game, state.row
    found: list[Choice] = []
    for action, (move, legal) in enumerate(zip(game.action_names, state.action_mask().tolist(), strict=True)):
        rule, why = (None, None) if legal else game.presenter.refusal(row, action)
        effect = game.presenter.effect(row, action) if legal else None
        found.append({"move": move, "legal": bool(legal), "effect": effect, "why": why, "rule": rule})
    return found


def _whole_log(history: History) -> list[LogLine]:
    """A game that is played on keeps no list of the earlier seats, but only an AI's move has an explanation."""
    lines = log(history.steps)
    for line in lines[: history.copied]:
        if (seat := line["seat"]) is not None and bool(line["explanation"]) != bool(history.setup.seats[seat].agent):
            was_ai = bool(line["explanation"])
            line["by"] = SeatEntry(
                name=f"{'AI' if was_ai else 'Player'} {seat + 1}", agent="earlier" if was_ai else None
            )
    return lines


def log(steps: Sequence[Step], number: int = 0) -> list[LogLine]:
    """`number` moves came before these steps."""
    lines = []
    for step in steps:
        number += isinstance(event := step.event, e.Move)
        line = LogLine(
            kind=event.kind,
            number=number,
            seat=None,
            by=None,
            move="",
            effect="",
            explanation=None,
            objection=None,
            mends_deal=step.mends_deal,
            changes=step.changes,
        )
        if isinstance(event, e.Move):
            line["seat"], line["move"], line["explanation"] = event.seat, event.move, event.explanation
            line["effect"] = "ruled out by a later correction" if step.void else step.effect
            line["objection"] = _dispute(*step.dispute) if step.dispute else None
        elif isinstance(event, e.Draw):
            line["move"] = event.outcome
        else:
            line["move"] = "correction"
            line["effect"] = f"the host corrected the {'deal' if step.mends_deal else 'position'}"
        lines.append(line)
    void = [line for line, step in zip(lines, steps, strict=True) if step.void and line["kind"] == "move"]
    if void and (corrections := [line for line in lines if line["kind"] == "correction"]):
        named = ", ".join(f"move {line['number']} ('{line['move']}')" for line in void)
        corrections[-1]["explanation"] = (
            f"As corrected, the game rules out {named}. The position stays as the host gave it, and what is ruled "
            "out is not judged."
        )
    return lines
