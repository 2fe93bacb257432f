"""A game as JSON data for a front end. It holds nothing concealed: no seed, and no card yet to be drawn."""

from collections.abc import Sequence
from typing import Any

from hm_envs.games.state import State
from hm_envs.playtest import events as e
from hm_envs.playtest.catalog import cautions
from hm_envs.playtest.history import History, Step


def board(history: History, state: State) -> dict[str, Any]:
    """What a board needs to draw one position, less the `log`."""
    return {"table": state.public_state(), "facts": history.game.presenter.facts(state.row), "deciding": state.seat}


def about(history: History) -> dict[str, Any]:
    setup, game = history.setup, history.game
    return {
        "id": setup.id,
        "version": history.version,
        "game": game.name,
        "title": game.title,
        "players": game.players,
        "way": setup.way,
        "rules": game.rules.model_dump(mode="json"),
        "changed_rules": game.changed_rules,
        "seats": [seat.model_dump() for seat in setup.seats],
        "status": history.status,
        "again_of": setup.again_of,
        "played_on": setup.played_on and setup.played_on.id,
        "ending": game.presenter.ending(history.state.row) if history.state.outcome else None,
        "epilogue": game.presenter.epilogue if history.state.outcome else None,
        "notes": [note.model_dump() for note in history.events if isinstance(note, e.Note)],
        "ratings": list({r.seat: r.model_dump() for r in history.events if isinstance(r, e.Rating)}.values()),
    }


def view(history: History) -> dict[str, Any]:
    """All but what depends on the viewer."""
    game, state, seat, seats = history.game, history.state, history.deciding, history.setup.seats
    here = history.events[history.changed :]
    drawing = state.is_chance and not history.abandoned
    return {
        **about(history),
        **board(history, state),
        "deciding": seat,
        "role": None if seat is None else game.presenter.role(state.row),
        "ai_to_move": seat is not None and seats[seat].agent is not None,
        "moves": history.moves,
        "choices": [] if seat is None else _choices(state),
        "chance": {"outcomes": list(state.chance_outcomes())} if drawing else None,
        "log": log(history.steps),
        "hints": history.hints,
        "hint": next((event.text for event in reversed(here) if isinstance(event, e.Hint)), None),
        "advice": next((event.model_dump() for event in reversed(here) if isinstance(event, e.Advice)), None),
        "advice_needs_proposal": game.presenter.advice_needs_proposal,
        "deck_keys": list(game.deck_keys),
        "corrections": sum(isinstance(event, e.Correction | e.Recount) for event in history.events),
        "cautions": cautions(game, (seat.agent for seat in seats)),
    }


def _choices(state: State) -> list[dict[str, Any]]:
    game, row = state.game, state.row
    choices = []
    for action, (move, legal) in enumerate(zip(game.action_names, state.action_mask().tolist(), strict=True)):
        rule, why = (None, None) if legal else game.presenter.refusal(row, action)
        effect = game.presenter.effect(row, action) if legal else None
        choices.append({"move": move, "legal": bool(legal), "effect": effect, "why": why, "rule": rule})
    return choices


def log(steps: Sequence[Step]) -> list[dict[str, Any]]:
    lines = []
    for step in steps:
        line: dict[str, Any] = {"kind": step.event.kind, "seat": None, "effect": step.effect, "explanation": None}
        match step.event:
            case e.Move(seat=seat, move=move, explanation=explanation):
                line |= {"seat": seat, "move": move, "explanation": explanation}
            case e.Draw(outcome=outcome):
                line["move"] = outcome
            case e.Correction():
                line |= {"move": "correction", "effect": "the host corrected the position"}
        lines.append(line)
    return lines
