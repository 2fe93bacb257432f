"""A position of Healing Mountain to and from what people see on the table."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from hm_envs.engine.core import OUTCOMES
from hm_envs.engine.position import Position
from hm_envs.engine.state import counts, one_of, whole
from hm_envs.games.mountain.rulebook import DEALS, ROLES, HealingMountain, title
from hm_envs.reporting.wording import counted

_SET_UP = {"hand": "deal hand", "supply": "deal supply", "forecast": "deal forecast"}


def shown(book: HealingMountain, position: Position) -> dict[str, Any]:
    """Discards are whatever is in no pile."""

    def discards(deck: dict[str, int], *piles: Mapping[str, int]) -> dict[str, int]:
        return {card: count - sum(pile.get(card, 0) for pile in piles) for card, count in deck.items()}

    weather = position.weather_shown
    table = {
        "role": position.phase if position.phase in ROLES else None,
        "round": min(position.turn + 1, book.turns()),
        "position": position.edges_left if position.carrying else book.distance(position) - position.edges_left,
        "carrying": bool(position.carrying),
        "preparation": position.preparation,
        "weather": weather,
        **{pile: dict(getattr(position, pile)) for pile in ("forecast", "hand", "supply")},
        "action_discards": discards(book.action_deck, position.hand, position.supply, position.action_stock),
        "weather_discards": discards(book.weather_deck, position.forecast, position.weather_stock, {weather: 1}),
    }
    return table | ({"drawing": DEALS[position.phase][1]} if position.phase in DEALS else {})


def position_from(book: HealingMountain, table: Mapping[str, Any]) -> Position:
    rules, weathers = book.rules, (None, *book.weathers)
    one_of(table["outcome"], "outcome", OUTCOMES)
    carrying = one_of(table["carrying"], "carrying", (False, True))
    weather = weathers[one_of(table["weather"], "weather", weathers)]
    position = Position(
        turn=whole(table["round"], "round", book.turns(), 1) - 1,
        carrying=carrying,
        preparation=whole(table["preparation"], "preparation", rules.preparation_cap),
        forecast=counts(table, "forecast", book.weather_deck),
        hand=counts(table, "hand", book.action_deck),
        supply=counts(table, "supply", book.action_deck),
        weather_shown=weather,
    )
    position.action_stock = _stock(book.action_deck, table, "action_discards", position.hand, position.supply)
    position.weather_stock = _stock(book.weather_deck, table, "weather_discards", position.forecast, {weather: 1})
    position.phase = _phase(table)
    position.weather = weather if position.phase == "navigator" else None
    position.dealt = sum(table[table["drawing"]].values()) if position.phase in _SET_UP.values() else 0
    # In a subclass, the distance may depend on the parts of the position that it adds.
    distance = book.distance(Position(**{**vars(position), **table.get("more", {})}))
    space = whole(table["position"], "position", distance)
    if space == distance and not carrying:
        raise ValueError(f"position is {space}, which is the Mountain, so carrying should be yes")
    position.edges_left = space if carrying else distance - space
    return position


def _stock(deck: dict[str, int], table: Mapping[str, Any], discards: str, *piles: Mapping[Any, int]) -> dict[str, int]:
    gone = (counts(table, discards, deck), *piles)
    left = {card: count - sum(pile.get(card, 0) for pile in gone) for card, count in deck.items()}
    if left[card := min(left, key=left.__getitem__)] < 0:
        raise ValueError(f"the piles hold more than the deck's {counted(deck[card], f'{title(card)} card')}")
    return left


def _phase(table: Mapping[str, Any]) -> str:
    if table["outcome"] is not None:
        return "ending"
    if "drawing" not in table:
        return ROLES[one_of(table["role"] or "scout", "role", ROLES)]  # a subclass's own phase has no role
    if table["weather"] is not None:
        return "refill supply"
    if any(table["weather_discards"].values()):
        return "refill forecast"
    one_of(table["drawing"], "drawing", tuple(_SET_UP))
    return _SET_UP[table["drawing"]]


def check(book: HealingMountain, table: Mapping[str, Any], position: Position) -> None:
    """Raise ValueError if no play could have left the table so."""
    _check_piles(book, table, position)
    home, phase = position.edges_left == 0, position.phase
    if phase in ("scout", "navigator", "ending") and home != (table["outcome"] == "won"):
        raise ValueError("a round that ends at Camp with the mountain is won, and no other is")
    if table["outcome"] == "lost" and position.turn + 1 < book.turns():
        raise ValueError(f"a game is lost only at the end of round {book.turns()}")


def _check_piles(book: HealingMountain, table: Mapping[str, Any], position: Position) -> None:
    rules, phase = book.rules, position.phase
    size = SimpleNamespace(
        **{key: sum(table[key].values()) for key in (*_SET_UP, "action_discards", "weather_discards")}
    )
    weather_in_play = phase in ("navigator", "steward", "refill supply")
    if (table["weather"] is not None) != weather_in_play:
        raise ValueError("weather is set from the Scout's choice until the round closes, and only then")
    closed = position.turn + (phase in ("refill forecast", "ending"))
    played = closed + (phase in ("steward", "refill supply"))
    if size.action_discards > played:
        raise ValueError(
            f"action_discards should hold at most {counted(played, 'card')} by now, not {size.action_discards}"
        )

    if phase in _SET_UP.values():
        dealt = size.hand + size.supply + size.forecast
        wanted = {
            "hand": min(dealt, rules.hand_size),
            "supply": min(max(0, dealt - rules.hand_size), rules.supply_size),
            "forecast": min(max(0, dealt - rules.hand_size - rules.supply_size), rules.forecast_size - 1),
        }
        if (
            due := next(
                (pile for pile in ("hand", "supply") if wanted[pile] < getattr(rules, f"{pile}_size")), "forecast"
            )
        ) != table["drawing"]:
            raise ValueError(f"the next card should go to the {due}")
    else:
        cards = sum(book.action_deck.values()) - size.action_discards
        hand = min(rules.hand_size - size.action_discards * (rules.supply_size == 0), cards + (phase == "steward"))
        weathers = sum(book.weather_deck.values()) - closed
        wanted = {
            "hand": hand - (phase == "steward" and rules.supply_size > 0),
            "supply": min(rules.supply_size - (phase == "refill supply"), cards - size.hand),
            "forecast": min(rules.forecast_size - (phase == "refill forecast"), weathers) - weather_in_play,
        }
    for key, count in {**wanted, "weather_discards": closed}.items():
        if getattr(size, key) != count:
            raise ValueError(f"{key} should hold {counted(count, 'card')} at this point, not {getattr(size, key)}")
    needed = "supply" if phase == "steward" else DEALS[phase][0] if phase in DEALS else None
    if needed and not any(getattr(position, needed).values()):
        raise ValueError("the pile that the next card should come from is empty")
