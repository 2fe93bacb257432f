"""Healing Mountain. A pile of cards is a tuple of counts, one for each kind."""

from dataclasses import dataclass
from typing import NamedTuple

CARDS = ("stride", "dash", "rest")
WEATHERS = ("calm", "gust", "tailwind")
ROLES = ("scout", "navigator", "steward")
EMPTY = (0, 0, 0)
ACTION_NAMES = (
    *(f"weather {kind}" for kind in WEATHERS),
    *(f"play {kind}" for kind in CARDS),
    "pause",
    *(f"take {kind}" for kind in CARDS),
)


@dataclass(frozen=True)
class Rules:
    rounds: int = 9
    distance: int = 4
    preparation: int = 8
    preparation_cap: int = 8
    stride_cards: int = 4
    dash_cards: int = 4
    rest_cards: int = 4
    calm_cards: int = 3
    gust_cards: int = 3
    tailwind_cards: int = 3
    hand_size: int = 4
    supply_size: int = 2
    forecast_size: int = 2
    outward_cost: int = 1
    return_cost: int = 2
    dash_cost: int = 1
    rest_gain: int = 3
    pause_gain: int = 1
    gust_cost: int = 1
    tailwind_saving: int = 1


class State(NamedTuple):
    # A role, or at chance "deal hand", "deal supply", "deal forecast", "refill supply" or "refill forecast".
    step: str | None
    preparation: int
    action_stock: tuple
    weather_stock: tuple
    round: int = 1
    position: int = 0
    carrying: bool = False
    weather: str | None = None
    forecast: tuple = EMPTY
    hand: tuple = EMPTY
    supply: tuple = EMPTY
    action_discards: tuple = EMPTY
    weather_discards: tuple = EMPTY
    outcome: str | None = None


def add(pile, index, count=1):
    cards = list(pile)
    cards[index] += count
    return tuple(cards)


class Mountain:
    def __init__(self, players=3, rules=None):
        self.players = players
        self.rules = Rules(**(rules or {}))
        self.deadline = self.rules.rounds

    def initial_state(self):
        r = self.rules
        return State(
            step="deal hand",
            preparation=r.preparation,
            action_stock=(r.stride_cards, r.dash_cards, r.rest_cards),
            weather_stock=(r.calm_cards, r.gust_cards, r.tailwind_cards),
        )

    def is_chance(self, s):
        return s.outcome is None and s.step not in ROLES

    def seat(self, s):
        if s.step not in ROLES:
            return None
        lead = s.round - 1
        after_lead = {"navigator": 0, "scout": 1, "steward": 2 if self.players == 3 else 1}[s.step]
        return (lead + after_lead) % self.players

    def chance_outcomes(self, s):
        if not self.is_chance(s):
            return {}
        kinds, stock = (WEATHERS, s.weather_stock) if s.step.endswith("forecast") else (CARDS, s.action_stock)
        return {f"draw {kind}": count / sum(stock) for kind, count in zip(kinds, stock, strict=True) if count}

    def flight(self, s, card):
        """The edges that a Stride or Dash moves, and what it costs."""
        r = self.rules
        remaining = s.position if s.carrying else r.distance - s.position
        edges = min(2, remaining) if card == "dash" else 1
        edge = r.return_cost if s.carrying else r.outward_cost
        first = edge
        if s.weather == "gust":
            first = edge + r.gust_cost
        elif s.weather == "tailwind":
            first = max(0, edge - r.tailwind_saving)
        return edges, first + (edges - 1) * edge + (r.dash_cost if card == "dash" else 0)

    def legal_moves(self, s):
        if s.step == "scout":
            return [f"weather {kind}" for kind, count in zip(WEATHERS, s.forecast, strict=True) if count]
        if s.step == "navigator":
            held = [kind for kind, count in zip(CARDS, s.hand, strict=True) if count]
            affordable = [kind for kind in held if kind == "rest" or self.flight(s, kind)[1] <= s.preparation]
            return [f"play {kind}" for kind in affordable] + ["pause"]
        if s.step == "steward":
            return [f"take {kind}" for kind, count in zip(CARDS, s.supply, strict=True) if count]
        return []

    def apply(self, s, name):
        """The state after a legal move or a possible draw."""
        verb, _, kind = name.partition(" ")
        if verb == "draw":
            return self.draw(s, kind)
        if verb == "weather":
            return s._replace(step="navigator", weather=kind, forecast=add(s.forecast, WEATHERS.index(kind), -1))
        if verb == "pause":
            return self.close_round(self.gain(s, self.rules.pause_gain))
        card = CARDS.index(kind)
        if verb == "take":
            s = s._replace(hand=add(s.hand, card), supply=add(s.supply, card, -1))
            return s._replace(step="refill supply") if any(s.action_stock) else self.close_round(s)
        s = s._replace(hand=add(s.hand, card, -1), action_discards=add(s.action_discards, card))
        s = self.gain(s, self.rules.rest_gain) if kind == "rest" else self.fly(s, kind)
        return s._replace(step="steward") if any(s.supply) else self.close_round(s)

    def gain(self, s, amount):
        return s._replace(preparation=min(self.rules.preparation_cap, s.preparation + amount))

    def fly(self, s, card):
        edges, cost = self.flight(s, card)
        position = s.position - edges if s.carrying else s.position + edges
        carrying = s.carrying or position == self.rules.distance
        return s._replace(position=position, carrying=carrying, preparation=s.preparation - cost)

    def draw(self, s, kind):
        if kind in WEATHERS:
            card = WEATHERS.index(kind)
            s = s._replace(forecast=add(s.forecast, card), weather_stock=add(s.weather_stock, card, -1))
        else:
            card = CARDS.index(kind)
            s = s._replace(action_stock=add(s.action_stock, card, -1))
            s = s._replace(hand=add(s.hand, card)) if s.step == "deal hand" else s._replace(supply=add(s.supply, card))
        if s.step == "refill supply":
            return self.close_round(s)
        if s.step == "refill forecast":
            return self.check_ending(s)
        if sum(s.hand) < self.rules.hand_size:
            return s._replace(step="deal hand")
        if sum(s.supply) < self.rules.supply_size:
            return s._replace(step="deal supply")
        if sum(s.forecast) < self.rules.forecast_size:
            return s._replace(step="deal forecast")
        return s._replace(step="scout")

    def close_round(self, s):
        s = s._replace(weather=None, weather_discards=add(s.weather_discards, WEATHERS.index(s.weather)))
        return s._replace(step="refill forecast") if any(s.weather_stock) else self.check_ending(s)

    def check_ending(self, s):
        if s.carrying and s.position == 0:
            return s._replace(step=None, outcome="won")
        if s.round == self.rules.rounds:
            return s._replace(step=None, outcome="lost")
        return s._replace(step="scout", round=s.round + 1)

    def time(self, s):
        """What a win in this state counts as its finish."""
        return s.round

    def essence(self, s):
        """The state without what the future does not depend on: the discards, and weather that has had its effect."""
        weather = s.weather if s.step == "navigator" else None
        return s._replace(weather=weather, action_discards=EMPTY, weather_discards=EMPTY)

    def public_state(self, s):
        public = {
            "outcome": s.outcome,
            "seat": self.seat(s),
            "role": s.step if s.step in ROLES else None,
            "round": s.round,
            "position": s.position,
            "carrying": s.carrying,
            "preparation": s.preparation,
            "weather": s.weather,
            "forecast": dict(zip(WEATHERS, s.forecast, strict=True)),
            "hand": dict(zip(CARDS, s.hand, strict=True)),
            "supply": dict(zip(CARDS, s.supply, strict=True)),
            "action_discards": dict(zip(CARDS, s.action_discards, strict=True)),
            "weather_discards": dict(zip(WEATHERS, s.weather_discards, strict=True)),
        }
        if self.is_chance(s):
            public["drawing"] = s.step.split()[1]
        return public
