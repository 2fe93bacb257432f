"""What a designer's report and the benchmark ask of a game. A game without a study of its own gets this plain one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from hm_envs.engine.core import Array

if TYPE_CHECKING:
    from hm_envs.engine.game import Game


class Ablation(NamedTuple):
    """The game with something taken out, by changing rules or by forbidding moves."""

    name: str
    rules: Mapping[str, Any] = {}
    forbidden: tuple[str, ...] = ()
    deals: Mapping[str, str] = {}  # where deals can be compared one by one: what each becomes, by `deal_name`


class Study:
    # Harder rules that the benchmark suite also plays, where the published ones don't tell good agents apart.
    harder_rules: ClassVar[tuple[Mapping[str, Any], ...]] = ()

    def __init__(self, game: "Game") -> None:
        self.game = game

    def deal_name(self, row: Array) -> str:
        """A few words that tell this opening from the others."""
        before, dealt = self.game.public_state(self.game.first_row), self.game.public_state(row)
        changed = [key for key in dealt if dealt[key] != before[key] and key not in ("seat", "turn", "phase")]
        return ", ".join(f"{key.replace('_', ' ')} {dealt[key]}" for key in changed) or "as set up"

    def ablations(self) -> list[Ablation]:
        return [Ablation(f"Without {move}", forbidden=(move,)) for move in self.game.action_names]

    def other_mixes(self) -> dict[str, dict[str, Any]]:
        """Where the rules rest on an assumed deck: other plausible ones, by name."""
        return {}
