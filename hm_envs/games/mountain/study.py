"""What a designer might ask of Healing Mountain."""

from typing import Any

from hm_envs.engine.core import Array
from hm_envs.engine.study import Ablation, Study
from hm_envs.games.mountain.rulebook import ACTIONS, WEATHERS, HealingMountain, title

# Each keeps the deck's published size and at least two cards of every kind.
_ACTION_MIXES = ((5, 4, 3), (6, 3, 3), (5, 3, 4), (6, 2, 4), (4, 5, 3), (3, 4, 5))
_WEATHER_MIXES = ((3, 4, 2), (5, 2, 2), (3, 2, 4), (2, 5, 2))


class MountainStudy(Study):
    harder_rules = ({"rounds": 7}, {"rounds": 6})

    def deal_name(self, row: Array) -> str:
        shown = self.game.public_state(row)

        def cards(pile: str) -> str:
            return ", ".join(f"{count} {title(kind)}" for kind, count in shown[pile].items() if count) or "empty"

        return "; ".join(f"{pile} {cards(pile)}" for pile in ("hand", "supply", "forecast"))

    def ablations(self) -> list[Ablation]:
        book: HealingMountain = self.game.rulebook  # type: ignore[assignment]
        found = [Ablation(f"Without {title(card)}", forbidden=(f"play {card}",)) for card in book.actions]
        found.append(Ablation("Without Pause", forbidden=("pause",)))
        for kind, count in book.weather_deck.items():
            if kind != "calm" and count:
                calmer = {self.game.card_keys[kind]: 0, "calm_cards": book.rules.calm_cards + count}
                found.append(Ablation(f"{title(kind)} turned into Calm", calmer))
        return found

    def other_mixes(self) -> dict[str, dict[str, Any]]:
        if self.game.counts_its_decks:
            return {}  # whoever has set the counts knows their deck
        return {
            ", ".join(f"{count} {kind.title()}" for kind, count in zip(kinds, mix, strict=True)): {
                f"{kind}_cards": count for kind, count in zip(kinds, mix, strict=True)
            }
            for kinds, mixes in ((ACTIONS, _ACTION_MIXES), (WEATHERS, _WEATHER_MIXES))
            for mix in mixes
        }
