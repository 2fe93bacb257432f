"""Bridge to Lanka in words: the table as it stands, and the rules of a variant."""

import textwrap
from typing import Any

from hm_envs.games.bridge.rulebook import BridgeToLanka, title
from hm_envs.reporting.wording import counted

# In the order of the fields of `Limits`.
_LIMITS = ("collect {} stone", "collect {} timber", "deliver {}", "check {}", "supply {}")


def headline(table: dict[str, Any], book: BridgeToLanka) -> str:
    """Say who decides, or how the game ended."""
    if table["outcome"] == "won":
        return "Won: the convoy has reached Lanka."
    if table["outcome"] == "lost":
        return f"Lost: this plan missed space {book.due[table['day'] - 1]} on day {table['day']}."
    if table["seat"] is None:
        return "Dealing the work windows."
    return f"Seat {table['seat'] + 1}: take action {actions_today(table, book) + 1} of {book.rules.actions_per_day}."


def actions_today(table: dict[str, Any], book: BridgeToLanka) -> int:
    """Count the actions already taken on the day shown."""
    return int(table["actions_taken"] - (table["day"] - 1) * book.rules.actions_per_day)


def window_title(window: str) -> str:
    """Name a work window as people read it."""
    return "No window" if window == "none" else title(window)


def window_effects(window: str, book: BridgeToLanka) -> list[str]:
    """List the limits in which a window's day differs from a plain one."""
    limits = zip(_LIMITS, book.limits[window], book.limits["none"], strict=True)
    return [phrase.format(limit) for phrase, limit, usual in limits if limit != usual]


def todays_limits(table: dict[str, Any], book: BridgeToLanka) -> str:
    """State the most that each action may move on the day shown."""
    today = book.limits[table["windows"][table["day"] - 1]]
    return (
        f"Today's limits: collect {today.stone} stone or {today.timber} timber, deliver {today.deliver}, "
        f"check {today.check}, supply {today.supply}."
    )


def describe(name: str, table: dict[str, Any], book: BridgeToLanka, players: int) -> str:
    """Lay the table out as plain ASCII text."""
    rules = book.rules
    lines = [
        f"{name}, {players} players. Day {table['day']} of {len(book.due)}.",
        f"  Spans    Shore {''.join(_span(table, index) for index in range(rules.spans))} Lanka",
        f"           {len(table['spans'])} of {rules.spans} built, {table['checked']} checked"
        " (S stone-led, T timber-led, + checked)",
        f"  Convoy   at space {table['convoy']} of {rules.spans}; {table['provisions_used']} timber used as provisions",
        f"  Reserve  {_materials(table['reserve'])}",
        f"  Depot    {_materials(table['depot'])} (holds {rules.depot_capacity} in all)",
        f"  Front    {_materials(table['front'])} (holds {rules.front_capacity} in all)",
        f"{'':<11}{'Window':<11}{'Sets these limits':<35}By the day's end",
        *(_day(table, book, day) for day in range(1, len(book.due) + 1)),
    ]
    if table["seat"] is not None:
        lines.append(todays_limits(table, book))
    return "\n".join(lines)


def explain_rules(book: BridgeToLanka, players: int) -> str:
    """Write out the whole rules of this variant, for someone who has never played."""
    rules = book.rules
    deadlines = [f"- space {space} by the end of day {day}" for day, space in enumerate(book.due, 1) if space]
    windows = [
        f"- {window_title(name)}: {', '.join(window_effects(name, book)) or 'no change'}"
        for name in list(book.limits)[1:]
    ]
    paragraphs = [
        f"BRIDGE TO LANKA is a planning game by Game Night Labs, here for {players} players, who win or lose together. "
        "Nothing is hidden, and nothing is left to chance once play begins.",
        f"GOAL. A convoy waits on the shore at space 0. Ahead lie the sites of the bridge's spans, spaces 1 to "
        f"{rules.spans}. The convoy may enter a space only when its span has been built and then checked. You win the "
        f"moment it reaches space {rules.spans}. The plan falls short, and you lose, as soon as the convoy misses one "
        "of these commitments:",
        "\n".join(deadlines),
        f"TURNS. There are {len(book.due)} days, and the whole team takes {counted(rules.actions_per_day, 'action')} "
        "a day, one a turn, in seat order around the table. Seat 1 opens day 1, seat 2 opens day 2, and so on around "
        "the table, whoever acted last.",
        "MATERIALS travel one way: from the reserve to the depot, then to the front, where they are spent for good. "
        f"The depot starts with {rules.depot_stone} stone and {rules.depot_timber} timber, the reserve with "
        f"{rules.stone - rules.depot_stone} stone and {rules.timber - rules.depot_timber} timber, and the front with "
        f"nothing. Counting both kinds together, the depot holds at most {rules.depot_capacity} and the front at most "
        f"{rules.front_capacity}. Nothing can be sent back or thrown away, so a front filled with the wrong mix stays "
        "blocked.",
        "ACTIONS. Choose one, with its exact amount of at least 1. The materials must be there and must fit where they "
        "go; an amount is never trimmed for you.",
        f"- Collect brings up to {rules.collect_limit} of a single material from the reserve to the depot. Named like "
        "'collect 1 stone' or 'collect 1 timber'.\n"
        f"- Deliver brings up to {rules.deliver_limit} in all, in any mix, from the depot to the front. Named with "
        "both amounts, like 'deliver 1 stone 0 timber'.\n"
        "- Build adds the next span, paid from the front. 'build stone' makes it stone-led, for "
        f"{rules.stone_span_stone} stone and {rules.stone_span_timber} timber; 'build timber' makes it timber-led, for "
        f"{rules.timber_span_stone} stone and {rules.timber_span_timber} timber. Only the price differs.\n"
        f"- Check approves up to {counted(rules.check_limit, 'span')}, built but not yet checked, nearest the shore "
        "first. It costs no material. Named like 'check 1'.\n"
        f"- Supply advances the convoy up to {counted(rules.supply_limit, 'space')} over checked spans. It costs "
        f"{rules.supply_cost} timber from the front, however far the convoy goes. Named like 'supply 1'.\n"
        "- Pass uses up the action and does nothing. It is always allowed. Named 'pass'.",
        "WORK WINDOWS. The table shows every day's window from the start. On its day, a window replaces the usual "
        "upper limits with these, and a day without one keeps them all:",
        "\n".join(windows),
    ]
    return "\n\n".join("\n".join(_wrap(line) for line in paragraph.split("\n")) for paragraph in paragraphs)


def _span(table: dict[str, Any], index: int) -> str:
    method = table["spans"][index][0].upper() if index < len(table["spans"]) else " "
    return f"[{method}{'+' if index < table['checked'] else ' '}]"


def _day(table: dict[str, Any], book: BridgeToLanka, day: int) -> str:
    window = table["windows"] and table["windows"][day - 1]
    name = window_title(window) if window else "?"
    effects = ", ".join(window_effects(window, book)) if window else ""
    due = f"convoy to {book.due[day - 1]}" if book.due[day - 1] else ""
    return f"{'>' if day == table['day'] else ' '} Day {day}    {name:<10} {effects:<34} {due}".rstrip()


def _materials(counts: dict[str, int]) -> str:
    return f"{counts['stone']:>2} stone, {counts['timber']:>2} timber"


def _wrap(line: str) -> str:
    return textwrap.fill(line, 80, subsequent_indent="  " if line.startswith("-") else "", break_on_hyphens=False)
