"""Healing Mountain in words: the table as it stands, and the rules of a variant."""

import textwrap
from collections.abc import Iterable
from typing import Any

from hm_envs.games.mountain.rulebook import Action, HealingMountain, title
from hm_envs.reporting.wording import counted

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


def describe(name: str, table: dict[str, Any], facts: dict[str, Any], book: HealingMountain, players: int) -> str:
    """Lay the table out as plain ASCII text."""
    spaces = range(facts["distance"] + 1)
    route = "--".join(f"[{space}]" if space == table["position"] else str(space) for space in spaces)
    leg = "carrying the mountain" if table["carrying"] else "outward bound"
    rows = {
        "Route": f"Camp {route} Mountain",
        "Position": f"{table['position']}, {leg}",
        "Preparation": f"{table['preparation']} (at most {book.rules.preparation_cap})",
        "Weather": table["weather"] or ("-" if table["outcome"] else "not chosen yet"),
        "Forecast": _cards(table["forecast"]),
        "Hand": _cards(table["hand"]),
        "Supply": _cards(table["supply"]),
        "Action deck": f"{facts['action_stock']} face down; discarded: {_cards(table['action_discards'])}",
        "Weather deck": f"{facts['weather_stock']} face down; discarded: {_cards(table['weather_discards'])}",
    }
    seats = "solo" if players == 1 else f"{players} players"
    heading = f"{name}, {seats}. Round {table['round']} of {book.turns()}."
    return "\n".join([heading, *(f"  {label:<14}{value}" for label, value in rows.items())])


def explain_rules(book: HealingMountain, players: int) -> str:
    """Write out the whole rules of this variant, for someone who has never played."""
    rules = book.rules
    new_weather = "".join(f" {_weather_rule(name, book.weathers[name].first_edge)}" for name in rules.new_weather)
    new_actions = "".join(f"- {_action_rule(name, book.actions[name])}\n" for name in rules.new_actions)
    seats = "one player" if players == 1 else f"{players} players, who win or lose together"
    paragraphs = [
        f"HEALING MOUNTAIN is a planning game by Game Night Labs, here for {seats}.",
        f"GOAL. The route runs from Camp at space 0 to the Mountain at space {rules.distance}; the step between two "
        "neighbouring spaces is an edge. One shared marker starts at Camp. Take it to the Mountain and back to Camp "
        f"before round {rules.rounds} is over. It picks the mountain up on arrival, at no cost, and from then on "
        "travels homeward. You never choose its direction.",
        f"PREPARATION is the table's planning margin, and pays for movement. You begin with {rules.preparation}. Any "
        f"gain beyond {rules.preparation_cap} is lost, and you may not make a move that you cannot pay for in full.",
        f"CARDS. The action deck has {_deck(book.action_deck)}. "
        f"From it, {rules.hand_size} go to a hand that all seats share and {rules.supply_size} to the supply. The "
        f"weather deck has {_deck(book.weather_deck)}, and "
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
        f"Tailwind makes it {rules.tailwind_saving} cheaper (never less than 0), and Calm leaves it alone."
        f"{new_weather}",
        "- Stride crosses one edge and pays for it.\n"
        f"- Dash crosses two edges and pays for both, plus {rules.dash_cost}. When only one edge is left before the "
        f"Mountain or Camp, it crosses just that one and pays for it, still plus {rules.dash_cost}. It cannot stop "
        "short otherwise.\n"
        f"- Rest stays put and gains {rules.rest_gain} preparation. You may play it even at the cap.\n"
        f"{new_actions}"
        f"- Pause needs no card and is always allowed. It stays put and gains {rules.pause_gain} preparation.",
        "MOVES are named as follows.\n"
        f"- Scout: {_moves('weather', book.weathers)}\n"
        f"- Navigator: {_moves('play', book.actions)}, 'pause'\n"
        f"- Steward: {_moves('take', book.actions)}",
    ]
    return "\n\n".join("\n".join(_wrap(line) for line in paragraph.split("\n")) for paragraph in paragraphs)


def _deck(counts: dict[str, int]) -> str:
    *others, last = (f"{count} {title(card)}" for card, count in counts.items())
    return f"{', '.join(others)} and {last}"


def _moves(verb: str, cards: Iterable[str]) -> str:
    return ", ".join(f"'{verb} {card}'" for card in cards)


def _weather_rule(name: str, first_edge: int) -> str:
    if first_edge < 0:
        return f"{title(name)} makes it {-first_edge} cheaper (never less than 0)."
    return f"{title(name)} makes it {first_edge} dearer." if first_edge else f"{title(name)} leaves it alone."


def _action_rule(name: str, card: Action) -> str:
    if card.edges:
        does = f"crosses {counted(card.edges, 'edge')}, or stops at the Mountain or Camp if that comes first, and pays "
        does += "for the edges crossed" + f", plus {card.cost}" * bool(card.cost)
    else:
        does = "stays put" + f" and costs {card.cost}, whatever the weather" * bool(card.cost)
    return f"{title(name)} {does}." + f" It then gains {card.gain} preparation." * bool(card.gain)


def _cards(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count) or "none"


def _wrap(line: str) -> str:
    indent = "  " if line.startswith("-") else "   " if line[0].isdigit() else ""
    return textwrap.fill(line, 80, subsequent_indent=indent)
