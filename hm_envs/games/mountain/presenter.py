"""What people are told about Healing Mountain. Every number comes from playing the kernels."""

import math
from typing import Any

import numpy as np

from hm_envs.games.core import OUTCOME, PHASE, PLAYING, SEAT, Array
from hm_envs.games.mountain import kernels as k
from hm_envs.games.mountain import text
from hm_envs.games.mountain.rules import CARDS, ROLES, WEATHERS
from hm_envs.games.presenter import Need, Presenter, Refusal
from hm_envs.reporting.wording import counted

EPILOGUE = (
    "However the table's plan went, the story ends the same way: the mountain's herbs heal Rama, Lakshmana and the "
    "army, and Hanuman carries the mountain back to its place in the Himalayas."
)

RULE_HELP = {
    "rounds": "Rounds to get there and back",
    "distance": "Edges from Camp to the Mountain",
    "preparation": "Preparation at the start",
    "preparation_cap": "Most preparation that can be held",
    **{f"{kind}_cards": f"{kind.title()} cards in the action deck" for kind in CARDS},
    **{f"{kind}_cards": f"{kind.title()} cards in the weather deck" for kind in WEATHERS},
    "hand_size": "Cards in the shared hand",
    "supply_size": "Face-up cards in the supply",
    "forecast_size": "Face-up cards in the forecast",
    "outward_cost": "Cost of an edge on the way out",
    "return_cost": "Cost of an edge on the way home",
    "dash_cost": "Extra cost of a Dash",
    "rest_gain": "Preparation gained by a Rest",
    "pause_gain": "Preparation gained by a Pause",
    "gust_cost": "What Gust adds to the first edge",
    "tailwind_saving": "What Tailwind takes off the first edge",
}
FIELD_LABELS = {"position": "Space", "weather": "Weather in play", "drawing": "What happens next"}


class MountainPresenter(Presenter):
    rule_help, epilogue, field_labels = RULE_HELP, EPILOGUE, FIELD_LABELS
    author = "Game Night Labs"
    draws_pictures = True

    def describe(self, row: Array) -> str:
        return text.describe(self.game.public_state(row), self.game.rules, self.game.players)

    def picture(self, row: Array) -> Array:
        from hm_envs.games.mountain.picture import draw

        return draw(self.game.public_state(row), self.game.rules, self.game.players)

    def explain_rules(self) -> str:
        return text.explain_rules(self.game.rules, self.game.players)

    def refusal(self, row: Array, action: int) -> Refusal:
        role = k.SCOUT if action < k.PLAY else k.NAVIGATOR if action < k.TAKE else k.STEWARD
        name = self.game.action_names[action]
        if role != row[PHASE]:
            owner, deciding = ROLES[role].title(), ROLES[row[PHASE]].title()
            return Refusal("role", f"{name!r} is the {owner}'s move, and it is the {deciding}'s turn")
        card = name.split()[1].title()
        if role == k.NAVIGATOR and row[k.HAND + action - k.PLAY]:
            price = k.cost(self.game.packed_rules, row, action - k.PLAY)
            return Refusal("preparation", f"that {card} costs {price} and you have {row[k.PREPARATION]} preparation")
        pile = ("forecast", "hand", "supply")[role]
        return Refusal(pile, f"there is no {card} in the {pile}")

    def role(self, row: Array) -> str:
        return ROLES[int(row[PHASE])]

    def facts(self, row: Array) -> dict[str, Any]:
        field = row.tolist()
        steps = np.tile(row, (len(ROLES), 1))
        steps[:, OUTCOME], steps[:, PHASE] = PLAYING, range(len(ROLES))
        far = row.copy()
        far[k.EDGES_LEFT] = np.iinfo(far.dtype).max
        return {
            "roles": dict(zip(ROLES, self.game.status(steps)[SEAT].tolist(), strict=True)),
            "action_stock": sum(field[k.ACTION_STOCK :][:3]),
            "weather_stock": sum(field[k.WEATHER_STOCK :][:3]),
            "reach": {CARDS[card]: int(k.edges(far, card)) for card in (k.STRIDE, k.DASH)},  # with room ahead
            "costs": {weather: self._costs(row, wind) for wind, weather in enumerate(WEATHERS)},
        }

    def _costs(self, row: Array, wind: int) -> dict[str, int]:
        """What each move from here costs in this weather."""
        windy = row.copy()
        windy[k.WIND : k.WIND + 3] = np.arange(3) == wind
        return {CARDS[card]: int(k.cost(self.game.packed_rules, windy, card)) for card in (k.STRIDE, k.DASH)}

    def effect(self, row: Array, action: int) -> str:
        if action < k.PLAY:
            return "Stride costs {stride}, Dash {dash}".format(**self._costs(row, action))
        after = self.after(row, action)
        if action >= k.TAKE:
            card = CARDS[action - k.TAKE]
            return f"hand then holds {after['hand'][card]} {card.title()}"
        change = after["preparation"] - int(row[k.PREPARATION])
        if action in (k.PLAY + k.REST, k.PAUSE):
            return f"gains {change or 'nothing'}, leaving {after['preparation']} preparation"
        place = {0: "Camp", self.game.rules.distance: "the Mountain"}.get(
            after["position"], f"space {after['position']}"
        )
        return f"costs {-change or 'nothing'}, to {place}"

    def purpose(self, row: Array, action: int) -> str:
        before, after = self.game.public_state(row), self.after(row, action)
        held, kind = after["preparation"], self.game.action_names[action].split()[-1]
        if action < k.PLAY:
            costs = self._costs(row, action)
            prices = " and ".join(f"a {card.title()} costs {costs[card]}" for card in costs if before["hand"][card])
            if not prices:
                return f"The hand has no Stride or Dash, so {kind.title()} costs nothing this round."
            kept = " and ".join(other.title() for other in WEATHERS if after["forecast"][other])
            return f"In {kind.title()}, {prices}, of our {held} preparation." + f" {kept} can come later." * bool(kept)
        costs = self._costs(self._row_after(row, action), k.CALM)
        if action >= k.TAKE and not any(self._legs(after)):
            return f"The mountain is at Camp, so the {kind.title()} only closes the round."
        if action >= k.TAKE:
            use = f"costs {costs[kind]} in Calm" if kind in costs else f"gains up to {self.game.rules.rest_gain}"
            return f"The hand had {before['hand'][kind] or 'no'} {kind.title()}. One {use}, and we hold {held}."
        if kind in costs:
            to_go = f"{counted(sum(self._legs(after)), 'edge')} to go"
            return (
                f"The {kind.title()} costs {before['preparation'] - held}, and leaves {held} preparation with {to_go}."
            )
        gain = f"takes preparation from {before['preparation']} to {held}"
        gain = gain if held > before["preparation"] else f"leaves preparation at {held}"
        kept = "Pausing keeps every card and" if action == k.PAUSE else "The Rest"
        return f"{kept} {gain}. In Calm, the next Stride costs {costs['stride']} and a Dash {costs['dash']}."

    def needs(self, row: Array) -> list[Need]:
        shown, reach = self.game.public_state(row), self.facts(row)["reach"]["dash"]
        legs = self._legs(shown)
        left = self.game.rules.rounds - shown["round"] + (shown["role"] in ROLES[:2])
        detail = f"{counted(sum(legs), 'edge')}, at most {reach} a round"
        return [Need("the journey", sum(math.ceil(leg / reach) for leg in legs), left, "round", detail)] * any(legs)

    def _legs(self, shown: dict[str, Any]) -> list[int]:
        """The edges still to cross, out and home. A move stops at the Mountain."""
        distance = self.game.rules.distance
        return [shown["position"]] if shown["carrying"] else [distance - shown["position"], distance]

    def ending(self, row: Array) -> str:
        shown = self.game.public_state(row)
        if shown["outcome"] == "won":
            return "The mountain reached Camp in round {round}, with {preparation} preparation to spare.".format(
                **shown
            )
        if shown["outcome"] == "lost":
            left = sum(self._legs(shown))
            return f"This plan ran out of rounds with {left} {'edge' if left == 1 else 'edges'} still to travel."
        return ""
