"""Bridge to Lanka's rule keys, with their published values and their limits."""

import itertools
import reprlib
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from hm_envs._settings import Settings, Whole, plain_name, unknown

DAYS = 5
MATERIALS = ("stone", "timber")
WINDOWS = ("none", "quarry", "grove", "carrying", "measuring", "open_road")
TEACHING = WINDOWS[1:]

MAX_SPANS, MAX_ACTIONS, MAX_MATERIAL, MAX_CAPACITY, MAX_ORDERS = 12, 12, 60, 30, 1000
# Together these allow 62 actions, and a set of actions has to fit an int64.
MAX_COLLECT, MAX_DELIVER, MAX_REACH = 6, 7, 6

Order = tuple[str, ...]


class Limits(NamedTuple):
    """The most that one action may collect of each material, deliver, check or supply."""

    stone: int
    timber: int
    deliver: int
    check: int
    supply: int


class BridgeRules(Settings):
    windows: str | Order | tuple[Order, ...] = "shuffled"
    commitments: tuple[Annotated[Whole, Field(ge=0, le=MAX_SPANS)], ...] = (0, 2, 0, 4, 6)
    spans: Whole = Field(6, ge=1, le=MAX_SPANS)
    actions_per_day: Whole = Field(5, ge=1, le=MAX_ACTIONS)
    stone: Whole = Field(16, ge=0, le=MAX_MATERIAL)
    timber: Whole = Field(16, ge=0, le=MAX_MATERIAL)
    depot_stone: Whole = Field(3, ge=0, le=MAX_CAPACITY)
    depot_timber: Whole = Field(3, ge=0, le=MAX_CAPACITY)
    depot_capacity: Whole = Field(8, ge=1, le=MAX_CAPACITY)
    front_capacity: Whole = Field(6, ge=1, le=MAX_CAPACITY)
    collect_limit: Whole = Field(3, ge=0, le=MAX_COLLECT)
    deliver_limit: Whole = Field(4, ge=0, le=MAX_DELIVER)
    check_limit: Whole = Field(2, ge=0, le=MAX_REACH)
    supply_limit: Whole = Field(2, ge=0, le=MAX_REACH)
    quarry_stone: Whole = Field(4, ge=0, le=MAX_COLLECT)
    quarry_timber: Whole = Field(2, ge=0, le=MAX_COLLECT)
    grove_stone: Whole = Field(2, ge=0, le=MAX_COLLECT)
    grove_timber: Whole = Field(4, ge=0, le=MAX_COLLECT)
    carrying_limit: Whole = Field(5, ge=0, le=MAX_DELIVER)
    measuring_limit: Whole = Field(3, ge=0, le=MAX_REACH)
    open_road_limit: Whole = Field(3, ge=0, le=MAX_REACH)
    stone_span_stone: Whole = Field(2, ge=0, le=MAX_CAPACITY)
    stone_span_timber: Whole = Field(1, ge=0, le=MAX_CAPACITY)
    timber_span_stone: Whole = Field(1, ge=0, le=MAX_CAPACITY)
    timber_span_timber: Whole = Field(2, ge=0, le=MAX_CAPACITY)
    supply_cost: Whole = Field(1, ge=0, le=MAX_CAPACITY)

    @property
    def orders(self) -> tuple[Order, ...]:
        """The window orders that the deal draws from, each entry as likely as the next."""
        if isinstance(self.windows, str):
            return (TEACHING,) if self.windows == "teaching" else tuple(itertools.permutations(TEACHING))
        return (self.windows,) if isinstance(self.windows[0], str) else self.windows

    @property
    def due(self) -> tuple[int, ...]:
        """The space that the convoy must have reached at the end of each day."""
        return (*(min(space, self.spans) for space in self.commitments[:-1]), self.spans)

    def limits(self, window: str) -> Limits:
        usual = Limits(self.collect_limit, self.collect_limit, self.deliver_limit, self.check_limit, self.supply_limit)
        changes = {
            "none": {},
            "quarry": {"stone": self.quarry_stone, "timber": self.quarry_timber},
            "grove": {"stone": self.grove_stone, "timber": self.grove_timber},
            "carrying": {"deliver": self.carrying_limit},
            "measuring": {"check": self.measuring_limit},
            "open_road": {"supply": self.open_road_limit},
        }
        return usual._replace(**changes[window])

    def span_cost(self, method: str) -> tuple[int, int]:
        """The stone and the timber in a span that is led by this material."""
        return getattr(self, f"{method}_span_stone"), getattr(self, f"{method}_span_timber")

    @field_validator("windows", mode="before")
    @classmethod
    def _read_windows(cls, value: Any) -> Any:
        if isinstance(value, str):
            if plain_name(value) not in ("shuffled", "teaching"):
                raise ValueError(unknown("order", value, ("shuffled", "teaching", "a list of five windows")))
            return plain_name(value)
        if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple):
            if len(value) > MAX_ORDERS:
                raise ValueError(f"{len(value)} orders are more than the limit of {MAX_ORDERS}")
            return tuple(read_order(order) for order in value)
        return read_order(value)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if len(self.commitments) != DAYS:
            raise ValueError(f"commitments needs a number for each of the {DAYS} days, not {len(self.commitments)}")
        for material in MATERIALS:
            depot, total = getattr(self, f"depot_{material}"), getattr(self, material)
            if depot > total:
                raise ValueError(f"depot_{material} is {depot}, but {material} is only {total}")
        if self.depot_stone + self.depot_timber > self.depot_capacity:
            raise ValueError(
                f"depot_stone {self.depot_stone} and depot_timber {self.depot_timber} "
                f"are more than depot_capacity {self.depot_capacity}"
            )
        return self


def read_order(value: Any) -> Order:
    if not isinstance(value, list | tuple) or len(value) != DAYS or not all(isinstance(name, str) for name in value):
        raise ValueError(f"an order is a list of {DAYS} window names, not {reprlib.repr(value)}")
    for name in value:
        if plain_name(name) not in WINDOWS:
            raise ValueError(unknown("window", name, WINDOWS))
    return tuple(plain_name(name) for name in value)
