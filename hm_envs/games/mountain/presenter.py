"""What people are told about Healing Mountain. Every number comes from the rulebook."""

import math
from collections.abc import Sequence
from typing import Any

from hm_envs.engine.core import Array
from hm_envs.engine.presenter import Need, Presenter
from hm_envs.engine.state import State
from hm_envs.games.mountain import text
from hm_envs.games.mountain.rulebook import ACTIONS, ROLES, WEATHERS, HealingMountain, title
from hm_envs.reporting.wording import counted

EPILOGUE = (
    "However the table's plan went, the story ends the same way: the mountain's herbs heal Rama, Lakshmana and the "
    "army, and Hanuman carries the mountain back to its place in the Himalayas."
)
FIELD_LABELS = {
    "position": "Space",
    "weather": "Weather in play",
    "drawing": "What happens next",
    "carrying": "Heading home",
}


class MountainPresenter(Presenter):
    epilogue, field_labels = EPILOGUE, FIELD_LABELS
    author = "Game Night Labs"
    draws_pictures = True

    @property
    def _book(self) -> HealingMountain:
        return self.game.rulebook  # type: ignore[return-value]

    def board(self, row: Array) -> str:
        game = self.game
        return text.describe(game.title, game.public_state(row), self._route(row), self._book, game.players)

    def headline(self, row: Array) -> str:
        return text.headline(self.game.public_state(row))

    def drawing(self, row: Array, headline: str, notes: Sequence[str]) -> Array:
        from hm_envs.games.canvas import Canvas
        from hm_envs.games.mountain.picture import draw

        canvas, shown = Canvas(), self.game.public_state(row)
        canvas.header(self.game.title, self.game.players, headline, shown["outcome"])
        draw(canvas, shown, self._route(row), self._book)
        canvas.notes(notes)
        return canvas.pixels()

    def explain_rules(self) -> str:
        return text.explain_rules(self._book, self.game.players)

    def role(self, row: Array) -> str:
        return str(self.game.position(row).phase)

    def _route(self, row: Array) -> dict[str, Any]:
        """What the table shows beside the public state."""
        book, position, edge_costs = self._book, self.game.position(row), []
        route = {
            "distance": book.distance(position),
            "action_stock": position.action_stock.total(),
            "weather_stock": position.weather_stock.total(),
        }
        for position.carrying in (0, 1):
            edge_costs.append(book.edge_cost(position))
        return route | {"edge_costs": edge_costs}

    def facts(self, row: Array) -> dict[str, Any]:
        book, turn = self._book, self.game.position(row).turn
        return self._route(row) | {
            "roles": {role: book.seat(turn, role, self.game.players) for role in ROLES},
            "weathers": {name: weather._asdict() for name, weather in book.weathers.items()},
            "actions": {name: action._asdict() for name, action in book.actions.items()},
            "reach": {name: action.edges for name, action in book.actions.items() if action.edges},  # with room ahead
            "costs": {weather: self._costs(row, weather) for weather in book.weathers},
        }

    def _costs(self, row: Array, weather: str) -> dict[str, int]:
        """What each flight from here costs in this weather."""
        book, position = self._book, self.game.position(row)
        position.weather = weather
        return {card: book.cost(position, card) for card, action in book.actions.items() if action.edges}

    def usual_effect(self, row: Array, action: int) -> str:
        verb, _, card = self.game.action_names[action].partition(" ")
        if verb == "weather":
            (first, price), *others = self._costs(row, card).items()
            return ", ".join([f"{title(first)} costs {price}", *(f"{title(other)} {cost}" for other, cost in others)])
        before, after = self.game.public_state(row), self.after(row, action)
        if verb == "take":
            return f"hand then holds {after['hand'][card]} {title(card)}"
        change = after["preparation"] - before["preparation"]
        if verb == "pause" or not self._book.actions[card].edges:
            paid = f"costs {-change}" if change < 0 else f"gains {change or 'nothing'}"
            return f"{paid}, leaving {after['preparation']} preparation"
        ends = {0: "Camp", self._route(row)["distance"]: "the Mountain"}
        paid = f"gains {change}" if change > 0 else f"costs {-change or 'nothing'}"
        return f"{paid}, to " + ends.get(after["position"], f"space {after['position']}")

    def purpose(self, row: Array, action: int) -> str:
        before, after = self.game.public_state(row), self.after(row, action)
        verb, _, card = self.game.action_names[action].partition(" ")
        held, name = after["preparation"], title(card)
        if verb == "weather":
            costs = self._costs(row, card)
            prices = " and ".join(f"a {title(own)} costs {costs[own]}" for own in costs if before["hand"][own])
            if not prices:
                return f"The hand has no {' or '.join(map(title, costs))}, so {name} costs nothing this round."
            later = self._rounds_follow(row, action)
            kept = " and ".join(title(other) for other, count in after["forecast"].items() if count and later)
            return f"In {name}, {prices}, of our {held} preparation." + f" {kept} can come later." * bool(kept)
        row_after = self.row_after(row, action)
        costs, legs = self._costs(row_after, "calm"), self._legs(row_after)
        if verb == "take" and not any(legs):
            return f"The mountain is at Camp, so the {name} only closes the round."
        if verb == "take" and self._is_last_round(row):
            return f"This is the last round, so the {name} only closes it."
        if verb == "take":
            use = f"costs {costs[card]} in Calm" if card in costs else f"gains up to {self._book.actions[card].gain}"
            return f"The hand had {before['hand'][card] or 'no'} {name}. One {use}, and we have {held} preparation."
        if card in costs:
            paid = self._costs(row, before["weather"])[card]
            return f"The {name} costs {paid}, and leaves {held} preparation with {counted(sum(legs), 'edge')} to go."
        gain = f"takes preparation from {before['preparation']} to {held}"
        gain = gain if held != before["preparation"] else f"leaves preparation at {held}"
        kept = "Pausing keeps every card and" if verb == "pause" else f"The {name}"
        ahead = f" In Calm, the next Stride costs {costs['stride']} and a Dash {costs['dash']}."
        return f"{kept} {gain}.{ahead * (not self._is_last_round(row))}"

    def _is_last_round(self, row: Array) -> bool:
        return bool(self.game.position(row).turn + 1 >= self._book.turns())

    def _rounds_follow(self, row: Array, weather: int) -> bool:
        """False in the last round, and in one that the Navigator can win after this choice of the Scout's."""
        chosen = self.row_after(row, weather)
        flights = (self.row_after(chosen, action) for action in self.game.masks(chosen[None])[0].nonzero()[0])
        return not self._is_last_round(row) and all(any(self._legs(flown)) for flown in flights)

    def advantage(self, row: Array, action: int, other: int) -> str:
        (verb, _, card), (_, _, rival) = (self.game.action_names[own].partition(" ") for own in (action, other))
        hand = self.game.public_state(row)["hand"]
        if verb == "weather":
            mine, theirs = self._costs(row, card), self._costs(row, rival)
            if cheaper := next((own for own in reversed(mine) if hand[own] and mine[own] < theirs[own]), None):
                costs = f"{mine[cheaper]} in {title(card)}, and {theirs[cheaper]} in {title(rival)}"
                return f"A {title(cheaper)} costs {costs}."
            kinder = self._book.weathers[rival].first_edge < self._book.weathers[card].first_edge
            saves = f"It uses up {title(card)} now, and saves {title(rival)} for a later flight."
            return saves if kinder and self._rounds_follow(row, action) else ""
        if verb == "take":
            held = f"The hand has {hand[card] or 'no'} {title(card)}, and already {hand[rival]} {title(rival)}."
            return held if hand[card] < hand[rival] and not self._is_last_round(row) else ""
        edges, rival_edges = (sum(self._legs(self.row_after(row, own))) for own in (action, other))
        if edges < rival_edges:
            return f"Mine leaves {counted(edges, 'edge')} to go, and yours {rival_edges}."
        kept, rival_kept = (self.after(row, own)["preparation"] for own in (action, other))
        if kept > rival_kept:
            return f"Mine leaves {kept} preparation for the flights to come, and yours {rival_kept}."
        return f"It keeps our only {title(rival)} for later." if hand.get(rival) == 1 else ""

    def goal(self) -> str:
        return f"reach the Mountain and bring it back to Camp by the end of round {self._book.turns()}."

    def closing(self, row: Array) -> str:
        state, home = State(self.game, row.copy()), not any(self._legs(row))
        flown = self.game.position(row).phase in ("steward", "refill supply", "refill forecast")
        if not (flown and (home or self._is_last_round(row))):
            return ""
        left = []
        while not state.outcome:
            left.append(f"a {state.public_state()['drawing']} card" if state.is_chance else "the Steward's choice")
            state.apply(next(iter(state.legal_moves() or state.chance_outcomes())))
        result = "The mountain is at Camp, so the game is won" if home else "No round is left, so the game is lost"
        return f"{result} once this round is closed. Still to enter: {', '.join(left)}."

    def deck_sizes(self) -> dict[str, int]:
        decks = {"action": (self._book.action_deck, ACTIONS), "weather": (self._book.weather_deck, WEATHERS)}
        return {name: sum(deck[card] for card in published) for name, (deck, published) in decks.items()}

    def needs(self, row: Array) -> list[Need]:
        shown, legs = self.game.public_state(row), self._legs(row)
        reach = max(action.edges for action in self._book.actions.values())
        left = self._book.turns() - shown["round"] + (shown["role"] in ROLES[:2])
        detail = f"{counted(sum(legs), 'edge')}, at most {reach} a round"
        return [Need("the journey", sum(math.ceil(leg / reach) for leg in legs), left, "round", detail)] * any(legs)

    def _legs(self, row: Array) -> list[int]:
        """The edges still to cross, out and home. A move stops at the Mountain."""
        position = self.game.position(row)
        return [position.edges_left] if position.carrying else [position.edges_left, self._book.distance(position)]

    def ending(self, row: Array) -> str:
        shown = self.game.public_state(row)
        if shown["outcome"] == "won":
            spare = shown["preparation"]
            return f"The mountain reached Camp in round {shown['round']}, with {spare} preparation to spare."
        if shown["outcome"] == "lost":
            return f"This plan ran out of rounds with {counted(sum(self._legs(row)), 'edge')} still to travel."
        return ""
