"""Healing Mountain in words: the table as it stands, and the rules of a variant."""

import textwrap
from typing import Any

from hm_envs.games.mountain.rules import MountainRules

_TASKS = {"scout": "choose the weather", "navigator": "play a card or pause", "steward": "take a supply card"}
_DRAWS = {"hand": "Dealing the hand.", "supply": "Dealing to the supply.", "forecast": "Revealing the forecast."}
_ROLES = {
    1: "The one player makes all three decisions.",
    2: "Seat 1 leads round 1, and the lead alternates. The lead is Navigator; the other seat is Scout and Steward.",
    3: "Seat 1 leads round 1, seat 2 the next round, and so on around the table. The lead is Navigator, the seat after "
    "the lead is Scout, and the remaining seat is Steward.",
}


def headline(table: dict[str, Any]) -> str:
    """Say who decides what, or how the game ended."""
    if table["outcome"] == "won":
        return "Won: the mountain is at Camp."
    if table["outcome"] == "lost":
        return "Lost: this plan ran out of rounds."
    if table["seat"] is None:
        return _DRAWS[table["drawing"]]
    return f"Seat {table['seat'] + 1}, as {table['role'].title()}: {_TASKS[table['role']]}."


def stock_sizes(table: dict[str, Any], rules: MountainRules) -> tuple[int, int]:
    """Count the action cards and the weather cards that are still face down."""
    actions = sum(sum(table[pile].values()) for pile in ("hand", "supply", "action_discards"))
    weather = sum(sum(table[pile].values()) for pile in ("forecast", "weather_discards")) + bool(table["weather"])
    return (
        sum(rules.action_deck.values()) - actions,
        sum(rules.weather_deck.values()) - weather,
    )


def describe(table: dict[str, Any], rules: MountainRules, players: int) -> str:
    """Lay the table out as plain ASCII text."""
    action_stock, weather_stock = stock_sizes(table, rules)
    route = "--".join(f"[{space}]" if space == table["position"] else str(space) for space in range(rules.distance + 1))
    leg = "carrying the mountain" if table["carrying"] else "outward bound"
    rows = {
        "Route": f"Camp {route} Mountain",
        "Position": f"{table['position']}, {leg}",
        "Preparation": f"{table['preparation']} (at most {rules.preparation_cap})",
        "Weather": table["weather"] or ("-" if table["outcome"] else "not chosen yet"),
        "Forecast": _cards(table["forecast"]),
        "Hand": _cards(table["hand"]),
        "Supply": _cards(table["supply"]),
        "Action deck": f"{action_stock} face down; discarded: {_cards(table['action_discards'])}",
        "Weather deck": f"{weather_stock} face down; discarded: {_cards(table['weather_discards'])}",
    }
    seats = "solo" if players == 1 else f"{players} players"
    title = f"Healing Mountain, {seats}. Round {table['round']} of {rules.rounds}."
    return "\n".join([title, *(f"  {label:<14}{value}" for label, value in rows.items()), headline(table)])


def explain_rules(rules: MountainRules, players: int) -> str:
    """Write out the whole rules of this variant, for someone who has never played."""
    seats = "one player" if players == 1 else f"{players} players, who win or lose together"
    paragraphs = [
        f"HEALING MOUNTAIN is a planning game by Game Night Labs, here for {seats}.",
        f"GOAL. The route runs from Camp at space 0 to the Mountain at space {rules.distance}; the step between two "
        "neighbouring spaces is an edge. One shared marker starts at Camp. Take it to the Mountain and back to Camp "
        f"before round {rules.rounds} is over. It picks the mountain up on arrival, at no cost, and from then on "
        "travels homeward. You never choose its direction.",
        f"PREPARATION is the table's planning margin, and pays for movement. You begin with {rules.preparation}. Any "
        f"gain beyond {rules.preparation_cap} is lost, and you may not make a move that you cannot pay for in full.",
        f"CARDS. The action deck has {rules.stride_cards} Stride, {rules.dash_cards} Dash and {rules.rest_cards} Rest. "
        f"From it, {rules.hand_size} go to a hand that all seats share and {rules.supply_size} to the supply. The "
        f"weather deck has {rules.calm_cards} Calm, {rules.gust_cards} Gust and {rules.tailwind_cards} Tailwind, and "
        f"the forecast shows {rules.forecast_size} of them. Hand, supply, forecast and discards are open to everyone. "
        "The rest of each deck lies face down in random order, and discards never come back.",
        f"A ROUND has up to three decisions, each belonging to a role. {_ROLES[players]}",
        "1. The Scout picks one forecast card as the round's weather. Any others stay in the forecast.\n"
        "2. The Navigator plays one card from the hand, which is then discarded, or pauses.\n"
        "3. The Steward moves one supply card into the hand, and the action deck fills the gap while it lasts. There "
        "is no such step after a pause, or when the supply is empty.",
        "Then the weather is discarded, even if it had no effect, and the weather deck tops up the forecast while it "
        "lasts. If the mountain is now at Camp, you win. If not, and this was the last round, the plan has fallen "
        "short and you lose.",
        f"MOVING. An edge costs {rules.outward_cost} preparation on the way out and {rules.return_cost} on the way "
        f"home. Weather affects the first edge of a move and nothing else: Gust makes it {rules.gust_cost} dearer, "
        f"Tailwind makes it {rules.tailwind_saving} cheaper (never less than 0), and Calm leaves it alone.",
        "- Stride crosses one edge and pays for it.\n"
        f"- Dash crosses two edges and pays for both, plus {rules.dash_cost}. When only one edge is left before the "
        f"Mountain or Camp, it crosses just that one and pays for it, still plus {rules.dash_cost}. It cannot stop "
        "short otherwise.\n"
        f"- Rest stays put and gains {rules.rest_gain} preparation. You may play it even at the cap.\n"
        f"- Pause needs no card and is always allowed. It stays put and gains {rules.pause_gain} preparation.",
        "MOVES are named as follows.\n"
        "- Scout: 'weather calm', 'weather gust', 'weather tailwind'\n"
        "- Navigator: 'play stride', 'play dash', 'play rest', 'pause'\n"
        "- Steward: 'take stride', 'take dash', 'take rest'",
    ]
    return "\n\n".join("\n".join(_wrap(line) for line in paragraph.split("\n")) for paragraph in paragraphs)


def _cards(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count) or "none"


def _wrap(line: str) -> str:
    indent = "  " if line.startswith("-") else "   " if line[0].isdigit() else ""
    return textwrap.fill(line, 80, subsequent_indent=indent)
