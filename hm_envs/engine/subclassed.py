"""A user's subclass of one of our games. It keeps that game's board, styles and words as far as they still apply.

Whatever the board can't show of a position goes under `more` in its public state, and is listed beside the board.
"""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from hm_envs.engine.core import OUTCOME, OUTCOMES, Array
from hm_envs.engine.game import Game
from hm_envs.engine.layout import Layout, Part, plain_data
from hm_envs.engine.observation import Seen, plain_observation
from hm_envs.engine.position import Pile, Position
from hm_envs.engine.presenter import Need, Presenter, changes_between, in_words
from hm_envs.engine.rulebook import overrides
from hm_envs.engine.study import Ablation, Study
from hm_envs.errors import RulesError, UnknownMoveError


def keeps_layout(game: Game, base: type[Game]) -> bool:
    """Whether the subclass has all the moves, phases and parts of a position that our board and styles look for."""
    try:
        ours = base(rules={key: value for key, value in game.rules.model_dump().items() if key in base.rule_keys})
    except RulesError:
        return False

    def form(layout: Layout, part: Part) -> tuple[Any, ...]:
        kinds = list(part.fields) if part.shape is Pile else len(part.span)
        return part.shape, kinds, [layout.words[field] for field in part.span]

    parts, own_parts = ours.layout.parts, game.layout.parts
    phases, own_phases = (layout.words[layout.parts["phase"].fields] for layout in (ours.layout, game.layout))
    return (
        game.action_names[: len(ours.action_names)] == ours.action_names
        and (set(phases) <= set(own_phases or ()) if phases else game.rulebook.phases == ours.rulebook.phases)
        and all(
            name in own_parts and form(ours.layout, part) == form(game.layout, own_parts[name])
            for name, part in parts.items()
            if name != "phase"
        )
    )


class SubclassedPresenter(Presenter):
    game: "Subclassed"

    def __init__(self, game: "Subclassed") -> None:
        super().__init__(game)
        self._ours = ours = game.base.presenter_type(game)
        self.field_labels, self.epilogue = ours.field_labels, ours.epilogue
        self.moves_have_amounts, self.draws_pictures = ours.moves_have_amounts, ours.draws_pictures
        self.advice_needs_proposal = ours.advice_needs_proposal

    def _changes(self, *methods: str) -> bool:
        return overrides(self.game.rulebook_type, self.game.base.rulebook_type, *methods)

    def _more(self, row: Array) -> list[str]:
        more = self.game.public_state(row).get("more", {})
        return [f"{in_words(name).capitalize()}: {in_words(value)}" for name, value in more.items()]

    def _usual(self, row: Array) -> bool:
        """Whether our own words say truly who decides what here, or how the game ended."""
        shown = self.game.public_state(row)
        if shown["outcome"]:
            return not self._changes("won", "lost")
        return "phase" not in shown.get("more", {}) and (shown["seat"] is not None or not self._changes("chances"))

    def headline(self, row: Array) -> str:
        return self._ours.headline(row) if self._usual(row) else super().headline(row)

    def board(self, row: Array) -> str:
        return "\n".join([self._ours.board(row), *(f"  {line}" for line in self._more(row))])

    def picture(self, row: Array) -> Array:
        return self._ours.drawing(row, self.headline(row), self._more(row))

    def explain_rules(self) -> str:
        own = [
            kind for kind in reversed(self.game.rulebook_type.__mro__) if issubclass(kind, self.game.base.rulebook_type)
        ]
        texts = [self.filled_in(inspect.cleandoc(kind.__doc__)) for kind in own[1:] if kind.__doc__]
        changes = "\n\n".join(texts) or "It changes these rules, and does not say how."
        return (
            f"{self._ours.explain_rules()}\n\n{self.game.title.upper()} differs from the above as follows.\n\n{changes}"
        )

    def facts(self, row: Array) -> dict[str, Any]:
        drawing = self.game.at_chance(row[None])[0]
        return self._ours.facts(row) | {
            "more": self._more(row),
            "words": self.words,
            "new_moves": self.game.action_names[self.game.own_moves :],
            "own_draws": bool(drawing) and not self._usual(row),
        }

    def role(self, row: Array) -> str:
        return self._ours.role(row) if self._usual(row) else super().role(row)

    def usual_effect(self, row: Array, action: int) -> str:
        if action >= self.game.own_moves:
            return super().usual_effect(row, action)
        before, after = (shown.get("more", {}) for shown in (self.game.public_state(row), self.after(row, action)))
        return ", ".join([self._ours.usual_effect(row, action), *changes_between(before, after)])

    @property
    def _plays_as_ours(self) -> bool:
        """Our words count what is left to do, which holds only while moves do what they did."""
        return not self._changes("play", "after_each_step", "won", "lost") and self.game.keeps_moves

    def purpose(self, row: Array, action: int) -> str:
        return self._ours.purpose(row, action) if self._plays_as_ours else ""

    def advantage(self, row: Array, action: int, other: int) -> str:
        return self._ours.advantage(row, action, other) if self._plays_as_ours else ""

    def closing(self, row: Array) -> str:
        return self._ours.closing(row) if self._plays_as_ours else ""

    def goal(self) -> str:
        return "" if self._changes("won", "lost") else self._ours.goal()

    def deck_sizes(self) -> dict[str, int]:
        return self._ours.deck_sizes()

    def needs(self, row: Array) -> list[Need]:
        return []  # any change may open a shorter way

    def rules_as_played(self) -> tuple[dict[str, Any], str]:
        return self._ours.rules_as_played()

    def deal_shown(self, row: Array) -> str | None:
        return self._ours.deal_shown(row) if self.game.deal_keys else None

    def ending(self, row: Array) -> str:
        return self._ours.ending(row) if self._usual(row) else super().ending(row)

    def read_draw(self, text: str) -> str:
        with suppress(UnknownMoveError):
            if (draw := self._ours.read_draw(text)) in self.game.chance_names:
                return draw
        return super().read_draw(text)


class SubclassedStudy(Study):
    game: "Subclassed"

    def ablations(self) -> list[Ablation]:
        ours = self.game.base.study_type(self.game).ablations() if self.game.same_deal else []
        return [*ours, *super().ablations()[self.game.own_moves :]]

    def deal_name(self, row: Array) -> str:
        return self.game.base.study_type(self.game).deal_name(row) if self.game.same_deal else super().deal_name(row)


class Subclassed(Game):
    """It comes before `base` among the bases of a user's game."""

    base: ClassVar[type[Game]]
    is_ours = False
    presenter_type, study_type = SubclassedPresenter, SubclassedStudy

    @classmethod
    def observation(cls, rulebook: Any, layout: Layout) -> list[Seen]:
        return plain_observation(layout)

    @classmethod
    def steps_of_progress(cls, rulebook: Any) -> int:
        own = overrides(cls.rulebook_type, cls.base.rulebook_type, "progress")
        return Game.steps_of_progress(rulebook) if own else super().steps_of_progress(rulebook)

    def _inherited(self, name: str) -> Any:
        """What one of our rulebook's properties comes to under these rules."""
        return getattr(self.base.rulebook_type, name).__get__(self.rulebook)

    @cached_property
    def own_moves(self) -> int:
        """The first action that the subclass added."""
        return len(self._inherited("moves"))

    @property
    def keeps_moves(self) -> bool:
        return self.own_moves == len(self.action_names)

    @property
    def same_deal(self) -> bool:
        """Whether its games start as ours do."""
        return not overrides(self.rulebook_type, self.base.rulebook_type, "chances", "draws", "phases")

    @property
    def deal_keys(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.base.deal_keys if self.same_deal else ()

    def with_deal(self, outcome: str) -> Self:
        return super().with_deal(outcome) if self.deal_keys else self

    def with_history(self, row: Array) -> Array:
        return row

    def data_file(self, name: str) -> Path | None:
        """Only the pools that are made of styles. The other files depend on our observation or on our rules."""
        path = self.folder / "data" / f"{self.base.name}-{name}"  # type: ignore[operator]
        return path if name.startswith(("train", "test")) and path.is_file() else None

    def shown(self, position: Position) -> dict[str, Any]:
        on_board, whole, told = super().shown(position), plain_data(position), {}
        added = {name: value for name, value in whole.items() if name not in self._parts_on_board}
        with suppress(ValueError, AttributeError):  # then the board shows it, but can't be read back
            outcome = OUTCOMES[self.row_of(position)[OUTCOME]]
            told = plain_data(self._told_by(on_board | {"outcome": outcome, "more": added}))
        more = {name: value for name, value in whole.items() if name not in told or told[name] != value}
        return on_board | ({"more": more} if more else {})

    def _told_by(self, board: Mapping[str, Any]) -> Position:
        """As much of a position as our board shows."""
        told = super().position_from(board)
        if "dealt" in self.layout.parts:
            vars(told).setdefault("dealt", 0)
        return Position(**{name: value for name, value in vars(told).items() if name in self._parts_on_board})

    @cached_property
    def _parts_on_board(self) -> set[str]:
        ours = self.base.rulebook_type.layout(self.rulebook)
        return {"turn", "phase", "dealt", *ours, *(f"past_{name}" for name in ours)}

    def position_from(self, shown: Mapping[str, Any]) -> Position:
        more = shown.get("more", {})
        if not isinstance(more, Mapping):
            raise ValueError("more should be a table of the parts of the position that the board doesn't show")
        told = {} if more.keys() >= self.layout.parts.keys() else vars(self._told_by(shown))
        return Position(**{**told, **more})

    def check_position(self, shown: Mapping[str, Any], position: Position) -> None:
        """Our invariants need not hold."""

    def style_picks(self, style: str, rows: Array) -> Array:
        """Ours choose among the moves that they know, and evenly where none of those is legal."""
        return (Game.style_picks if style in self.rulebook_type.styles else self.base.style_picks)(self, style, rows)
