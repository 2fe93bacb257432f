"""Bridge to Lanka."""

from collections import Counter
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

DAYS = 5
TEACHING = ("quarry", "grove", "carrying", "measuring", "open_road")
ACTION_NAMES = (
    *(f"collect {n} {material}" for material in ("stone", "timber") for n in range(1, 5)),
    *(f"deliver {load - timber} stone {timber} timber" for load in range(1, 6) for timber in range(load + 1)),
    "build stone",
    "build timber",
    *(f"{verb} {n}" for verb in ("check", "supply") for n in range(1, 4)),
    "pass",
)
# In the teaching order, a day to a line.
SHORTEST_WIN = (
    *("deliver 0 stone 2 timber", "collect 4 stone", "deliver 3 stone 1 timber", "build stone", "build timber"),
    *("collect 4 timber", "deliver 0 stone 4 timber", "collect 4 timber", "check 2", "supply 2"),
    *("deliver 2 stone 1 timber", "collect 3 timber", "build timber", "build timber", "deliver 1 stone 3 timber"),
    *("build timber", "deliver 1 stone 3 timber", "build timber", "check 2", "supply 2"),
    *("check 2", "supply 2"),
)


@dataclass(frozen=True)
class Rules:
    windows: str | list | tuple = "shuffled"
    commitments: list | tuple = (0, 2, 0, 4, 6)
    spans: int = 6
    actions_per_day: int = 5
    stone: int = 16
    timber: int = 16
    depot_stone: int = 3
    depot_timber: int = 3
    depot_capacity: int = 8
    front_capacity: int = 6
    collect_limit: int = 3
    deliver_limit: int = 4
    check_limit: int = 2
    supply_limit: int = 2
    quarry_stone: int = 4
    quarry_timber: int = 2
    grove_stone: int = 2
    grove_timber: int = 4
    carrying_limit: int = 5
    measuring_limit: int = 3
    open_road_limit: int = 3
    stone_span_stone: int = 2
    stone_span_timber: int = 1
    timber_span_stone: int = 1
    timber_span_timber: int = 2
    supply_cost: int = 1


class Pile(NamedTuple):
    stone: int
    timber: int

    def plus(self, stone, timber):
        return Pile(self.stone + stone, self.timber + timber)

    def minus(self, stone, timber):
        return Pile(self.stone - stone, self.timber - timber)


class State(NamedTuple):
    reserve: Pile
    depot: Pile
    front: Pile = Pile(0, 0)
    windows: tuple | None = None
    day: int = 1
    actions_taken: int = 0
    spans: tuple = ()
    checked: int = 0
    convoy: int = 0
    provisions_used: int = 0
    outcome: str | None = None


class Bridge:
    def __init__(self, players=2, rules=None):
        self.players = players
        self.rules = r = Rules(**(rules or {}))
        self.deadline = DAYS * r.actions_per_day
        self.span_costs = {
            "stone": Pile(r.stone_span_stone, r.stone_span_timber),
            "timber": Pile(r.timber_span_stone, r.timber_span_timber),
        }

    def initial_state(self):
        r = self.rules
        depot = Pile(r.depot_stone, r.depot_timber)
        return State(reserve=Pile(r.stone, r.timber).minus(*depot), depot=depot)

    def is_chance(self, s):
        return s.windows is None

    def seat(self, s):
        if s.outcome or self.is_chance(s):
            return None
        return (s.day - 1 + s.actions_taken % self.rules.actions_per_day) % self.players

    def chance_outcomes(self, s):
        if not self.is_chance(s):
            return {}
        windows = self.rules.windows
        if windows == "shuffled":
            orders = list(permutations(TEACHING))
        elif windows == "teaching":
            orders = [TEACHING]
        else:
            orders = [windows] if isinstance(windows[0], str) else windows
        counts = Counter("windows " + " ".join(order) for order in orders)
        return {name: count / len(orders) for name, count in counts.items()}

    def legal_moves(self, s):
        """Grouped by verb, which is action order under the published limits."""
        if s.outcome or self.is_chance(s):
            return []
        r = self.rules
        window = s.windows[s.day - 1]
        collect = Pile(r.collect_limit, r.collect_limit)
        if window == "quarry":
            collect = Pile(r.quarry_stone, r.quarry_timber)
        elif window == "grove":
            collect = Pile(r.grove_stone, r.grove_timber)
        deliver = r.carrying_limit if window == "carrying" else r.deliver_limit
        check = r.measuring_limit if window == "measuring" else r.check_limit
        supply = r.open_road_limit if window == "open_road" else r.supply_limit

        depot_room = r.depot_capacity - sum(s.depot)
        moves = [f"collect {n} stone" for n in range(1, min(collect.stone, s.reserve.stone, depot_room) + 1)]
        moves += [f"collect {n} timber" for n in range(1, min(collect.timber, s.reserve.timber, depot_room) + 1)]
        for load in range(1, min(deliver, r.front_capacity - sum(s.front)) + 1):
            for timber in range(load + 1):
                if load - timber <= s.depot.stone and timber <= s.depot.timber:
                    moves.append(f"deliver {load - timber} stone {timber} timber")
        for method, cost in self.span_costs.items():
            if len(s.spans) < r.spans and cost.stone <= s.front.stone and cost.timber <= s.front.timber:
                moves.append(f"build {method}")
        moves += [f"check {n}" for n in range(1, min(check, len(s.spans) - s.checked) + 1)]
        if s.front.timber >= r.supply_cost:
            moves += [f"supply {n}" for n in range(1, min(supply, s.checked - s.convoy) + 1)]
        return [*moves, "pass"]

    def apply(self, s, name):
        """The state after a legal move or a possible deal."""
        verb, *words = name.split()
        if verb == "windows":
            return s._replace(windows=tuple(words))
        if verb == "collect":
            load = (int(words[0]), 0) if words[1] == "stone" else (0, int(words[0]))
            s = s._replace(reserve=s.reserve.minus(*load), depot=s.depot.plus(*load))
        elif verb == "deliver":
            load = (int(words[0]), int(words[2]))
            s = s._replace(depot=s.depot.minus(*load), front=s.front.plus(*load))
        elif verb == "build":
            s = s._replace(front=s.front.minus(*self.span_costs[words[0]]), spans=(*s.spans, words[0]))
        elif verb == "check":
            s = s._replace(checked=s.checked + int(words[0]))
        elif verb == "supply":
            cost = self.rules.supply_cost
            s = s._replace(
                front=s.front.minus(0, cost), provisions_used=s.provisions_used + cost, convoy=s.convoy + int(words[0])
            )
        return self.close_action(s)

    def close_action(self, s):
        r = self.rules
        s = s._replace(actions_taken=s.actions_taken + 1)
        if s.convoy == r.spans:
            return s._replace(outcome="won")
        if s.actions_taken % r.actions_per_day:
            return s
        due = r.spans if s.day == DAYS else min(r.spans, r.commitments[s.day - 1])
        return s._replace(outcome="lost") if s.convoy < due else s._replace(day=s.day + 1)

    def time(self, s):
        """What a win in this state counts as its finish."""
        return s.actions_taken

    def essence(self, s):
        """The state without what the future does not depend on: spent windows, building methods and provisions."""
        return s._replace(windows=s.windows and s.windows[s.day - 1 :], spans=len(s.spans), provisions_used=0)

    def public_state(self, s):
        return {
            "outcome": s.outcome,
            "seat": self.seat(s),
            "day": s.day,
            "actions_taken": s.actions_taken,
            "windows": s.windows and list(s.windows),
            "reserve": s.reserve._asdict(),
            "depot": s.depot._asdict(),
            "front": s.front._asdict(),
            "spans": list(s.spans),
            "checked": s.checked,
            "convoy": s.convoy,
            "provisions_used": s.provisions_used,
        }
