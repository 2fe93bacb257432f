"""People at a terminal, from one game to the next."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from hm_envs.errors import AgentError, HmEnvsError, IllegalMoveError
from hm_envs.playtest.catalog import too_large
from hm_envs.playtest.cautions import TOO_LARGE, unwinnable
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.table import Table
from hm_envs.playtest.terminal import printed, review_text, screen, typed
from hm_envs.playtest.terminal.console import ask, say, show
from hm_envs.playtest.view import undone_lines
from hm_envs.records.errors import NoSuchGameError, StaleError, TableError
from hm_envs.records.history import History, Undone
from hm_envs.records.record_file import save_record

_HELP = """\
  rules, board, log   the rules, the position, the moves so far
  moves               every move, with its result or why it is not allowed
  advice [MOVE]       ask the AI what it thinks; you still decide
  hint                what the best moves are worth, after 'hints on'
  undo                take back the last move or card that a person entered
  note TEXT           add a note for the designer, on the latest move or undo
  note #3 NAME: TEXT  the same on the log's move 3, or by another person
  fix FIELD=VALUE     correct the position; 'fix' lists the fields
  deck KIND COUNT     correct the printed decks' counts
  rate 1-5 [TEXT]     rate a finished game; 'rate NAME: 4' says who does
  review              step through the game, and play on from any position
  again [KEY=VALUE]   the same seats again; with changed rules, the same deal
  export [FILE]       save the game's record
  abandon, quit       give this game up, or leave it to resume later
A hint, advice, taking back a move or correcting the position makes the game
count as assisted."""
_ASSISTED = "A hint makes the game count as assisted."
_ALIASES = {"?": "help", "q": "quit", "exit": "quit", "back": "undo", "advise": "advice", "correct": "fix"}


def _command(line: str) -> tuple[str, str]:
    """The first word, under its usual name, and the rest."""
    word, _, rest = re.sub(r"(?i)^take[ -]?back$", "undo", line).partition(" ")
    return _ALIASES.get(word.lower(), word.lower()), rest.strip()


class PromptLoop:
    def __init__(self, store: GameStore, table: Table, waiting: Callable[[], AbstractContextManager[object]]) -> None:
        """`waiting` shows the progress of any solve inside it."""
        self.store, self._waiting = store, waiting
        self._typed_ahead = ""  # a command that was given in place of a rating
        self.deleted = False  # the game was, from elsewhere
        self._commands: dict[str, Callable[[str], None]] = {
            "help": self._help,
            "rules": lambda _: show(self.table.game.explain_rules()),
            "board": lambda _: self._show_position(whole=True),
            "log": self._log,
            "moves": self._moves,
            "advice": self._advice,
            "hint": self._hint,
            "hints": self._hints,
            "undo": self._undo,
            "note": self._note,
            "fix": self._fix,
            "deck": self._deck,
            "rate": self._rate,
            "review": self._review,
            "again": self._again,
            "export": self._export,
            "abandon": self._abandon,
        }
        self._sit_at(table)

    def _sit_at(self, table: Table) -> None:
        self.table, self._shown = table, -1
        self._told: History = table.history
        self._arrived = table.version
        self._cautions: list[str] = []
        self._recounted: str | None = None
        self._asked_rating = table.over
        show()
        screen.show_title(table.view())
        if table.history.hints and not table.over:
            say(_ASSISTED)
        if not table.over:
            with self._waiting():
                warning = TOO_LARGE if too_large(table.game) else unwinnable(table.game)
            if warning == TOO_LARGE:
                say(warning)
            elif warning:
                say(f"{warning} 'again KEY=VALUE' changes one.")

    def run(self) -> None:
        """Until `quit`. The end of input and Ctrl-C pass through, since everything is stored already."""
        say("Type a move, 'rules' to learn the game, or 'help'. Every move is saved as it is made.")
        try:
            self._take_commands()
        except NoSuchGameError:
            self.deleted = True

    def _take_commands(self) -> None:
        while True:
            self._catch_up()
            line, self._typed_ahead = self._typed_ahead or ask(self._prompt()), ""
            word, rest = ("", "") if self._is_move(line) else _command(line.removeprefix("/"))
            if word == "quit" and not rest:  # 'q g c m o' is a deal
                return
            try:
                if word in self._commands:
                    self._commands[word](rest)
                elif line:
                    self._play(line)
            except NoSuchGameError:
                raise
            except StaleError:
                say("! This game has moved on elsewhere, so that was not played.")
            except HmEnvsError as error:
                say(f"! {'Not allowed: ' * isinstance(error, IllegalMoveError)}{error}")

    def _is_move(self, line: str) -> bool:
        """Another package's game may name a move or a draw like a command, which then takes a / before it."""
        state = self.table.history.state
        names = (*state.legal_moves(), *(name.partition(" ")[2] for name in state.chance_outcomes()))
        return not self.table.over and line.lower() in map(str.lower, names)

    def _prompt(self) -> str:
        history = self.table.history
        if history.deciding is None:
            return "> " if self.table.over else "Drawn> "
        return f"{history.names[history.deciding]}> "

    def _catch_up(self) -> None:
        """Let the AIs play, and show whatever is new."""
        table = self.table
        self._tell()
        while table.ai_to_move:
            try:
                with self._waiting():
                    table.play_ai()
            except AgentError as error:
                say(f"! The AI could not move, so the game waits: {error}")
                say("Press Enter to try again, or type 'quit' and resume later.")
                return
            self._tell()
        if self._shown != table.history.changed:
            self._shown = table.history.changed
            self._show_position()
            if table.over:
                self._close()

    def _tell(self) -> None:
        view, now = self.table.view(), self.table.history
        if (notices := [*filter(None, [view["known_players"]]), *view["cautions"]]) != self._cautions:
            self._cautions = notices
            for caution in self._cautions:
                say(caution)
        pairs = zip(self._told.entered, now.entered, strict=False)
        known = next((i for i, (old, new) in enumerate(pairs) if old.event != new.event), len(self._told.entered))
        if gone := self._told.steps[(known := min(known, len(now.steps))) :]:
            seat, ruled_out = (now.undone[-1].seat, now.undone[-1].ruled_out) if now.undone else (None, False)
            undone = Undone(seat, self._told.moves_within(known), gone, self._told.version, ruled_out)
            screen.show_undone(view, undone_lines(undone))
        if view["recounted"] and view["recounted"] != self._recounted:
            say(f"* {view['recounted']}")
        self._recounted = view["recounted"]
        screen.show_log(view, view["log"][known:])
        self._told = now

    def _log(self, _: str) -> None:
        screen.show_log(view := self.table.view(), view["log"], with_numbers=True)
        for gone in view["withdrawn"]:
            say(screen.withdrawn_text(view, gone))
        for note in view["notes"]:
            screen.show_remark(screen.note_text(view, note))

    def _show_position(self, whole: bool = False) -> None:
        view, state = self.table.view(), self.table.history.state
        if view["closing"]:
            say(view["closing"])
        if view["chance"]:
            if whole:
                show("\n".join(["", *str(state).splitlines()[:-1]]))
            say(f"{str(state).splitlines()[-1]} {printed.draw_prompt(self.table)}")
            return
        if whole or not view["objection"] or view["changed"] <= self._arrived:  # or it is on the screen already
            screen.show_board(view, state)
        if dispute := view["objection"]:
            say(f"{screen.seat_name(view, dispute['seat'])} objects: {dispute['text']}")
            say(f"Type 'keep' to play '{dispute['proposal']}', or 'take' to play '{dispute['move']}'. You decide.")
        elif view["choices"]:
            screen.show_choices(view["choices"], state.game.presenter.moves_have_amounts)

    def _close(self) -> None:
        table, view = self.table, self.table.view()
        for text in (view["ending"] or "This game was abandoned.", view["epilogue"], view["first_ending"]):
            if text:
                show()
                say(text)
        with self._waiting():
            table.judge()
        if not self._asked_rating:
            self._asked_rating = True
            for seat in view["to_rate"]:
                if not self._typed_ahead:
                    self._ask_rating(seat, table.history.names[seat])
        if not self._typed_ahead:
            show()
            say("Next: 'review', 'again', 'again KEY=VALUE' to change a rule, 'note TEXT', 'export' or 'quit'.")

    def _ask_rating(self, seat: int, name: str) -> None:
        show()
        while text := ask(f"{name}, rate this game from 1 to 5, with any comment (Enter skips): "):
            word, rest = _command(text)
            if word != "rate" and word in (*self._commands, "quit"):
                self._typed_ahead = text
                return
            try:
                self._rate(rest if word == "rate" else text, seat)
                return
            except HmEnvsError as error:
                say(f"! {error}")

    def _play(self, line: str) -> None:
        if self.table.over:
            raise TableError("the game is over: try 'review', 'again', 'rate', 'help' or 'quit'")
        if self.table.history.state.is_chance:
            printed.enter(self.table, line)
            return
        dispute, word = self.table.view()["objection"], line.lower()
        if dispute and word in ("k", "keep", "t", "take"):
            line = dispute["proposal"] if word[0] == "k" else dispute["move"]
        with self._waiting():
            self.table.move(self._shown, self._read_move(line))

    def _read_move(self, text: str) -> str:
        legal = self.table.history.state.legal_moves()
        return typed.read_move(text, self.table.game.action_names, legal, [*self._commands, "quit"])

    def _help(self, _: str) -> None:
        if legal := self.table.history.state.legal_moves():
            move = max(legal, key=len)
            short = " ".join(word if word.isdigit() else word[0] for word in move.split())
            number = ", or by its number in the list" * typed.numbered(self.table.game.action_names)
            say(f"Type a move in full ('{move}') or in short ('{short}'){number}. Or:")
        elif not self.table.over:
            say(f"{printed.draw_prompt(self.table)} Or:")
        show(_HELP)

    def _moves(self, _: str) -> None:
        if not (choices := self.table.view()["choices"]):
            raise TableError("nobody has a move to make now")
        screen.show_every_choice(choices)

    def _advice(self, text: str) -> None:
        if not text and self.table.game.presenter.advice_needs_proposal and self.table.view()["can_move"]:
            text = ask("Advice comes after a proposal. What would you play? ")
        with self._waiting():
            said = self.table.advise(self._shown, self._read_move(text) if text else None)
        say(said, "    ")

    def _hint(self, _: str) -> None:
        if not self.table.history.hints:
            raise TableError("hints are off, since they change what a playtest shows: 'hints on' allows them")
        with self._waiting():
            said = self.table.hint(self._shown)
        for line in said.split("\n"):
            say(line, "    ")

    def _hints(self, text: str) -> None:
        if text.lower() not in ("on", "off"):
            raise TableError("type 'hints on' or 'hints off'")
        self.table.allow_hints(text.lower() == "on")
        say(f"Hints are on: type 'hint' for one. {_ASSISTED}" if self.table.history.hints else "Hints are off.")

    def _undo(self, _: str) -> None:
        self.table.take_back(self._shown)
        self._asked_rating = False

    def _people(self) -> dict[int, str]:
        history = self.table.history
        return {place: history.names[place] for place, seat in enumerate(history.setup.seats) if seat.agent is None}

    def _only_person(self) -> int | None:
        return next(iter(people)) if len(people := self._people()) == 1 else None

    def _note(self, text: str) -> None:
        """Its author is the one that it names, or else whoever has the prompt."""
        number, seat, text = typed.read_note(text or ask("Your note: "), people := self._people())
        deciding = self.table.history.deciding
        self.table.note(
            text, seat if seat is not None else deciding if deciding in people else self._only_person(), number
        )
        view = self.table.view()
        say(f"Noted. {screen.note_text(view, view['notes'][-1]).partition(': ')[0]}.")

    def _rate(self, text: str, seat: int | None = None) -> None:
        """It is of the person that it names, or else of the one who was asked, or the next who hasn't rated."""
        _, named, text = typed.read_note(text, people := self._people())
        text, waiting = text.strip(), self.table.view()["to_rate"]
        seat = next((own for own in (named, seat, *waiting) if own is not None), self._only_person())
        if seat is None and people and self.table.over:
            raise TableError(f"everyone has rated. To change a rating, type 'rate {next(iter(people.values()))}: 4'")
        if not (found := re.fullmatch(r"([1-5])(?:\s*/\s*5)?(?![.,]?\d)[\s,.:-]*(.*)", text)):
            raise TableError("a rating starts with a whole number from 1 to 5, as in '4 tense to the end'")
        self.table.rate(int(found[1]), found[2], seat)
        apart = " Playtests lists it apart, since the game was reopened." * self.table.history.reopened
        say(f"Thank you{'' if seat is None else f', {people[seat]}'}.{apart}")

    def _fix(self, text: str) -> None:
        shown = self.table.history.state.public_state()
        if text:
            self.table.correct(self._shown, typed.read_fix(text, shown))
        else:
            say("Type 'fix' and the fields that differ on your table, so that all pieces are accounted for. Now:")
            say(" ".join(typed.fields(shown)), "    ")

    def _deck(self, text: str) -> None:
        if not self.table.game.deck_keys:
            raise TableError(f"{self.table.game.title} has no deck to count")
        if text:
            printed.recount(self.table, self._shown, typed.read_counts(text, self.table.game))
        say(printed.counted_text(self.table.game))

    def _review(self, _: str) -> None:
        with self._waiting():
            review = self.table.review()
        review_text.show_review(review)
        if ask("Step through it? (y/N) ").lower().startswith("y"):
            if chosen := review_text.step_through(review, self.table.history):
                self._sit_at(self.store.play_on(self.table.id, chosen.steps, take_seat=chosen.take_seat))
                return
            self._show_position()

    def _again(self, text: str) -> None:
        rules, old = typed.read_rules(text), self.table
        self._sit_at(self.store.again(old.id, rules, same_deal=bool(rules)))
        if not old.over:
            say(f"The game that you left, {screen.short_id(old.id)}, can be resumed.")

    def _export(self, text: str) -> None:
        path = Path(text or f"{self.table.game.name}-{screen.short_id(self.table.id)}.json").expanduser()
        save_record(self.store.table(self.table.id).history, path)
        say(f"Saved {path}.")

    def _abandon(self, _: str) -> None:
        if self.table.over or ask("Give this game up for good? (y/N) ").lower().startswith("y"):
            self.table.abandon()
