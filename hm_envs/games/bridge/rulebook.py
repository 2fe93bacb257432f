"""The rules of Bridge to Lanka, by Game Night Labs: its rules 0.3.0, with our rulings where the guide is silent."""

import itertools
import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from hm_envs._settings import plain_name, unknown
from hm_envs.engine.layout import Choice, Forecast, History
from hm_envs.engine.position import Pile, Position
from hm_envs.engine.rule_keys import Key, NewCards
from hm_envs.engine.rulebook import Rulebook, rule

DAYS = 5
MATERIALS = ("stone", "timber")
TEACHING = ("quarry", "grove", "carrying", "measuring", "open_road")  # the published windows, in the teaching order
MOST_SPANS, MOST_PIECES, MOST_ROOM, MOST_ORDERS = 12, 60, 30, 1000
MOST_COLLECT, MOST_DELIVER, MOST_REACH = 6, 7, 6  # together these allow 62 moves, and a game may have 63

Order = tuple[str, ...]


class Limits(NamedTuple):
    """The most that one action may collect of each material, deliver, check or supply."""

    stone: int
    timber: int
    deliver: int
    check: int
    supply: int


class Action(NamedTuple):
    verb: str
    pieces: Mapping[str, int] = {}  # that it collects or delivers, or that it costs at the front
    size: int = 0
    limit: str = ""  # the entry of `Limits` that bounds its size


PASS = Action("pass")
PUBLISHED_LIMITS = Limits(stone=4, timber=4, deliver=5, check=3, supply=3)  # the highest under any window


def _read_windows(value: Any) -> str | Order | tuple[Order, ...]:
    if isinstance(value, str):
        if plain_name(value) not in ("shuffled", "teaching"):
            raise ValueError(unknown("order", value, ("shuffled", "teaching", "a list of five windows")))
        return plain_name(value)
    if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple):
        if len(value) > MOST_ORDERS:
            raise ValueError(f"{len(value)} orders are more than the limit of {MOST_ORDERS}")
        return tuple(map(read_order, value))
    return read_order(value)


def read_order(value: Any) -> Order:
    if not isinstance(value, list | tuple) or len(value) != DAYS or not all(isinstance(name, str) for name in value):
        raise ValueError(f"an order is a list of {DAYS} window names, not {reprlib.repr(value)}")
    return tuple(map(plain_name, value))


class BridgeToLanka(Rulebook):
    """Bridge to Lanka: build six spans, check them and bring the convoy across, in five days of five actions."""

    name = "bridge"
    title = "Bridge to Lanka"
    player_counts = (2, 3, 4)
    turn_unit = "day"
    training_defaults: ClassVar = {"steps": 800_000, "shaping": True}

    defaults: ClassVar = {
        "windows": Key("shuffled", help="Order of the work windows", read=_read_windows),
        "commitments": Key((0, 2, 0, 4, 6), 0, MOST_SPANS, "Space that the convoy must reach by the end of each day"),
        "spans": Key(6, 1, MOST_SPANS, "Spans between the shore and Lanka"),
        "actions_per_day": Key(5, 1, 12, "Action counters for the whole team each day"),
        "stone": Key(16, 0, MOST_PIECES, "All the stone in the game"),
        "timber": Key(16, 0, MOST_PIECES, "All the timber in the game"),
        "depot_stone": Key(3, 0, MOST_ROOM, "Stone in the depot at the start"),
        "depot_timber": Key(3, 0, MOST_ROOM, "Timber in the depot at the start"),
        "depot_capacity": Key(8, 1, MOST_ROOM, "Materials that the depot holds"),
        "front_capacity": Key(6, 1, MOST_ROOM, "Materials that the front holds"),
        "collect_limit": Key(3, 0, MOST_COLLECT, "Largest Collect on a usual day"),
        "deliver_limit": Key(4, 0, MOST_DELIVER, "Largest Deliver on a usual day"),
        "check_limit": Key(2, 0, MOST_REACH, "Most spans in a Check on a usual day"),
        "supply_limit": Key(2, 0, MOST_REACH, "Most spaces in a Supply on a usual day"),
        "quarry_stone": Key(4, 0, MOST_COLLECT, "Largest Collect of stone on the Quarry day"),
        "quarry_timber": Key(2, 0, MOST_COLLECT, "Largest Collect of timber on the Quarry day"),
        "grove_stone": Key(2, 0, MOST_COLLECT, "Largest Collect of stone on the Grove day"),
        "grove_timber": Key(4, 0, MOST_COLLECT, "Largest Collect of timber on the Grove day"),
        "carrying_limit": Key(5, 0, MOST_DELIVER, "Largest Deliver on the Carrying day"),
        "measuring_limit": Key(3, 0, MOST_REACH, "Most spans in a Check on the Measuring day"),
        "open_road_limit": Key(3, 0, MOST_REACH, "Most spaces in a Supply on the Open road day"),
        "stone_span_stone": Key(2, 0, MOST_ROOM, "Stone in a stone-led span"),
        "stone_span_timber": Key(1, 0, MOST_ROOM, "Timber in a stone-led span"),
        "timber_span_stone": Key(1, 0, MOST_ROOM, "Stone in a timber-led span"),
        "timber_span_timber": Key(2, 0, MOST_ROOM, "Timber in a timber-led span"),
        "supply_cost": Key(1, 0, MOST_ROOM, "Timber spent by a Supply"),
        "new_windows": NewCards(
            {  # in the order of `Limits`. One that is not given stays the usual one
                "collect_stone": Key(None, 0, MOST_COLLECT, "Largest Collect of stone"),
                "collect_timber": Key(None, 0, MOST_COLLECT, "Largest Collect of timber"),
                "deliver": Key(None, 0, MOST_DELIVER, "Largest Deliver"),
                "check": Key(None, 0, MOST_REACH, "Most spans in a Check"),
                "supply": Key(None, 0, MOST_REACH, "Most spaces in a Supply"),
            },
            most=4,
            help="New windows",
        ),
    }

    def __init__(self, rules: Any) -> None:
        super().__init__(rules)
        usual = Limits(
            rules.collect_limit, rules.collect_limit, rules.deliver_limit, rules.check_limit, rules.supply_limit
        )
        self.limits = {
            "none": usual,
            "quarry": usual._replace(stone=rules.quarry_stone, timber=rules.quarry_timber),
            "grove": usual._replace(stone=rules.grove_stone, timber=rules.grove_timber),
            "carrying": usual._replace(deliver=rules.carrying_limit),
            "measuring": usual._replace(check=rules.measuring_limit),
            "open_road": usual._replace(supply=rules.open_road_limit),
        }
        for name, window in rules.new_windows.items():
            given = zip(dict(window).values(), usual, strict=True)
            self.limits[name] = Limits(*(otherwise if own is None else own for own, otherwise in given))
        self.span_costs = {
            "stone": {"stone": rules.stone_span_stone, "timber": rules.stone_span_timber},
            "timber": {"stone": rules.timber_span_stone, "timber": rules.timber_span_timber},
        }
        # The space that the convoy must have reached at the end of each day. The last day asks for the whole bridge.
        self.due = (*(min(space, rules.spans) for space in rules.commitments[:-1]), rules.spans)
        # Higher limits add moves after the published ones, which keep their numbers.
        highest = Limits(*map(max, *self.limits.values()))
        self.actions = dict(self._actions(PUBLISHED_LIMITS)) | dict(self._actions(highest))
        self._check_rule_keys()

    def _actions(self, most: Limits) -> Iterator[tuple[str, Action]]:
        for material in MATERIALS:
            for size in range(1, getattr(most, material) + 1):
                yield f"collect {size} {material}", Action("collect", {material: size}, size, material)
        for size in range(1, most.deliver + 1):
            for timber in range(size + 1):
                load = {"stone": size - timber, "timber": timber}
                yield f"deliver {size - timber} stone {timber} timber", Action("deliver", load, size, "deliver")
        for method, cost in self.span_costs.items():
            yield f"build {method}", Action("build", cost, 1)
        for size in range(1, most.check + 1):
            yield f"check {size}", Action("check", {}, size, "check")
        for size in range(1, most.supply + 1):  # the cost is for the action, however far the convoy goes
            yield f"supply {size}", Action("supply", {"timber": self.rules.supply_cost}, size, "supply")
        yield "pass", PASS

    @property
    def moves(self) -> list[str]:  # type: ignore[override]
        return list(self.actions)

    # The table.

    def turns(self) -> int:
        return DAYS

    @property
    def phases(self) -> int:  # type: ignore[override]
        """Phase 0 deals the windows, and the day's actions count from 1. A missed day stays at the last phase."""
        return int(self.rules.actions_per_day + 2)

    def layout(self) -> dict[str, Any]:
        rules = self.rules
        return {
            "reserve": {"stone": rules.stone, "timber": rules.timber},
            "depot": dict.fromkeys(MATERIALS, rules.depot_capacity),
            "front": dict.fromkeys(MATERIALS, rules.front_capacity),
            "built": rules.spans,
            "checked": rules.spans,
            "convoy": rules.spans,
            "windows": Forecast(Choice(*self.limits)),  # today's first
            "methods": History([Choice(*MATERIALS)] * rules.spans),  # of the spans that are built
            "provisions_used": History(rules.timber),
        }

    def set_up(self, position: Position) -> None:
        rules = self.rules
        position.depot = {"stone": rules.depot_stone, "timber": rules.depot_timber}
        position.reserve = {"stone": rules.stone - rules.depot_stone, "timber": rules.timber - rules.depot_timber}

    def seat(self, turn: int, phase: int, players: int) -> int | None:
        """The day's counters are dealt clockwise from its first seat, which moves on each day."""
        return None if phase == 0 else (turn + phase - 1) % players

    @cached_property
    def orders(self) -> tuple[Order, ...]:
        """The window orders that the deal draws from, each entry as likely as the next."""
        windows = self.rules.windows
        if windows == "shuffled":
            return tuple(itertools.permutations([*TEACHING, *self.rules.new_windows], DAYS))
        return (TEACHING,) if windows == "teaching" else (windows,) if isinstance(windows[0], str) else windows

    @property
    def draws(self) -> list[str]:  # type: ignore[override]
        return [" ".join(order) for order in dict.fromkeys(self.orders)]

    def chances(self, position: Position) -> Any:
        listed = Counter(" ".join(order) for order in self.orders)
        return [*listed, *(listed - Counter(set(listed))).elements()]  # each order once, and then the repeats

    # Which moves are legal. A quantity is exact, and is never trimmed to fit.

    @rule("day's limit")
    def within_todays_limit(self, position: Position, move: str) -> str | None:
        verb, _, size, limit = self.actions.get(move, PASS)
        if limit and size > (most := getattr(self.limits[position.windows[0]], limit)):
            amount = f"{size} {limit}" if verb == "collect" else size
            return f"that {verb.title()} is of {amount} and today's limit is {most}"
        return None

    @rule("reserve")
    def in_the_reserve(self, position: Position, move: str) -> str | None:
        action = self.actions.get(move, PASS)
        return _lacking(action, "needs", position.reserve, "reserve") if action.verb == "collect" else None

    @rule("depot materials")
    def in_the_depot(self, position: Position, move: str) -> str | None:
        action = self.actions.get(move, PASS)
        return _lacking(action, "needs", position.depot, "depot") if action.verb == "deliver" else None

    @rule("depot capacity")
    def room_in_the_depot(self, position: Position, move: str) -> str | None:
        action = self.actions.get(move, PASS)
        if action.verb == "collect" and action.size > (room := self.rules.depot_capacity - position.depot.total()):
            return f"that Collect needs room for {action.size} and the depot has room for {room}"
        return None

    @rule("front capacity")
    def room_at_the_front(self, position: Position, move: str) -> str | None:
        action = self.actions.get(move, PASS)
        if action.verb == "deliver" and action.size > (room := self.rules.front_capacity - position.front.total()):
            return f"that Deliver needs room for {action.size} and the front has room for {room}"
        return None

    @rule("empty sites")
    def an_empty_site(self, position: Position, move: str) -> str | None:
        if self.actions.get(move, PASS).verb == "build" and position.built == self.rules.spans:
            return "that Build needs an empty site and every span is built"
        return None

    @rule("built spans")
    def built_before_checked(self, position: Position, move: str) -> str | None:
        action = self.actions.get(move, PASS)
        if action.verb == "check" and action.size > (unchecked := position.built - position.checked):
            return f"that Check needs {action.size} built and unchecked, and the bridge has {unchecked}"
        return None

    @rule("checked spans")
    def checked_before_entered(self, position: Position, move: str) -> str | None:
        action = self.actions.get(move, PASS)
        if action.verb == "supply" and action.size > (ahead := position.checked - position.convoy):
            return f"that Supply needs {action.size} checked ahead of the convoy, and the bridge has {ahead}"
        return None

    @rule("front materials")
    def paid_from_the_front(self, position: Position, move: str) -> str | None:
        action = self.actions.get(move, PASS)
        return _lacking(action, "costs", position.front, "front") if action.verb in ("build", "supply") else None

    # What they do.

    def play(self, position: Position, move: str) -> None:
        if move not in self.actions:
            position.windows = move.split()
            return
        verb, pieces, size, _ = self.actions[move]
        for material, count in pieces.items():
            if verb == "collect":
                position.reserve.move(material, position.depot, count)
            elif verb == "deliver":
                position.depot.move(material, position.front, count)
            else:  # installed materials and used provisions never come back
                position.front.remove(material, count)
        if verb == "build":
            position.methods[position.built] = move.split()[1]
            position.built += 1
        elif verb == "check":
            position.checked += size
        elif verb == "supply":
            position.convoy += size
            position.provisions_used += pieces["timber"]

    def after_each_step(self, position: Position) -> None:
        """Spend a counter. After the day's last, play goes on only if the convoy has kept its commitment."""
        position.phase += 1
        day_is_over = position.phase > self.rules.actions_per_day
        if day_is_over and not self.won(position) and position.convoy >= self.due[position.turn]:
            self.start_day(position)

    def start_day(self, position: Position) -> None:
        position.turn, position.phase = position.turn + 1, 1

    # How it ends.

    def won(self, position: Position) -> bool:
        return bool(position.convoy == self.rules.spans)

    def lost(self, position: Position) -> bool:
        return bool(position.phase > self.rules.actions_per_day)

    def progress(self, position: Position) -> float:
        return float((position.built + position.checked + position.convoy) / (3 * self.rules.spans))

    def _check_rule_keys(self) -> None:
        rules = self.rules
        for name in rules.new_windows:
            if name in ("none", "windows", *TEACHING):
                raise ValueError(f"new_windows: the name {name} is taken")
        for name in set(itertools.chain(*self.orders)) - set(self.limits):
            raise ValueError(f"windows: {unknown('window', name, self.limits)}")
        if len(rules.commitments) != DAYS:
            raise ValueError(f"commitments needs a number for each of the {DAYS} days, not {len(rules.commitments)}")
        for material in MATERIALS:
            if (depot := getattr(rules, f"depot_{material}")) > (total := getattr(rules, material)):
                raise ValueError(f"depot_{material} is {depot}, but {material} is only {total}")
        if rules.depot_stone + rules.depot_timber > rules.depot_capacity:
            raise ValueError(
                f"depot_stone {rules.depot_stone} and depot_timber {rules.depot_timber} "
                f"are more than depot_capacity {rules.depot_capacity}"
            )


def _lacking(action: Action, wants: str, area: Pile, name: str) -> str | None:
    for material, count in action.pieces.items():
        if count > area[material]:
            return f"that {action.verb.title()} {wants} {count} {material} and the {name} has {area[material]}"
    return None


def title(window: str) -> str:
    return window.replace("_", " ").capitalize()
