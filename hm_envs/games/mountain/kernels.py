"""The rules of Healing Mountain, over int8 rows. Piles are counts of each kind, so no concealed order exists."""

import numpy as np

from hm_envs.games.core import (
    DEAL,
    FIRST_DECK,
    LOST,
    NOBODY,
    OUTCOME,
    PHASE,
    PLAYING,
    PROGRESS,
    REFUSED,
    RESULT,
    SEAT,
    SECOND_DECK,
    TURN,
    WAIT,
    WON,
    Array,
    below,
    copy_numbers,
    inner,
    kernel,
    reseed,
    write_mask,
)

# The row. TURN is the round, from 0. Each pile takes three fields. Discards are whatever is in no pile.
CARRYING, EDGES_LEFT, PREPARATION = 3, 4, 5  # edges to the next endpoint
WIND = 6  # this round's weather, marked like a pile, for as long as it can still change a cost
FORECAST, HAND, SUPPLY, ACTION_STOCK, WEATHER_STOCK = 9, 12, 15, 18, 21
KEY_FIELDS = 24
CHOSEN = 24  # history: 1 + the Scout's choice, until the round closes
ROW = 32

SCOUT, NAVIGATOR, STEWARD, REFILL_SUPPLY, REFILL_FORECAST, SETUP = range(6)
STRIDE, DASH, REST = range(3)
CALM, GUST, TAILWIND = range(3)
CHOOSE, PLAY, PAUSE, TAKE = 0, 3, 6, 7  # where each kind of action starts

# The packed rules: the player count, then the rule keys in their declared order.
PLAYERS, ROUNDS, DISTANCE, STARTING_PREPARATION, PREPARATION_CAP = range(5)
ACTION_DECK, WEATHER_DECK = 5, 8
HAND_SIZE, SUPPLY_SIZE, FORECAST_SIZE, OUTWARD_COST, RETURN_COST = range(11, 16)
DASH_COST, REST_GAIN, PAUSE_GAIN, GUST_COST, TAILWIND_SAVING = range(16, 21)

# The observation: players, rounds left, the three roles, then the row from CARRYING to KEY_FIELDS.
SEEN_ROLE, SEEN_ROW = 2, 5


@inner
def _size(row: Array, pile: int) -> int:
    return int(row[pile]) + int(row[pile + 1]) + int(row[pile + 2])


@inner
def _kinds(row: Array, pile: int) -> int:
    return int(row[pile] > 0) | int(row[pile + 1] > 0) << 1 | int(row[pile + 2] > 0) << 2


@inner
def edges(row: Array, card: int) -> int:
    return min(2 if card == DASH else 1, int(row[EDGES_LEFT]))


@inner
def cost(rules: Array, row: Array, card: int) -> int:
    """What a Stride or a Dash costs in this round's weather."""
    edge = rules[RETURN_COST] if row[CARRYING] else rules[OUTWARD_COST]
    first = max(0, edge + row[WIND + GUST] * rules[GUST_COST] - row[WIND + TAILWIND] * rules[TAILWIND_SAVING])
    return int(first + (edges(row, card) - 1) * edge + (rules[DASH_COST] if card == DASH else 0))


@inner
def _legal(rules: Array, row: Array) -> int:
    if row[OUTCOME] != PLAYING:
        return 1 << PAUSE
    if row[PHASE] == SCOUT:
        return _kinds(row, FORECAST) << CHOOSE
    if row[PHASE] == NAVIGATOR:
        affordable = 1 << REST
        for card in (STRIDE, DASH):
            affordable |= int(cost(rules, row, card) <= row[PREPARATION]) << card
        return (_kinds(row, HAND) & affordable) << PLAY | 1 << PAUSE
    if row[PHASE] == STEWARD:
        return _kinds(row, SUPPLY) << TAKE
    return 0


@inner
def _seat(rules: Array, row: Array) -> int:
    if row[OUTCOME] != PLAYING or row[PHASE] > STEWARD:
        return NOBODY
    # The lead is Navigator, and passes clockwise each round.
    after_lead = 0 if row[PHASE] == NAVIGATOR else 2 if row[PHASE] == STEWARD and rules[PLAYERS] == 3 else 1
    return int(np.uint8(int(row[TURN]) + after_lead) % np.uint8(rules[PLAYERS]))


@inner
def _gain(rules: Array, row: Array, amount: int) -> None:
    row[PREPARATION] = min(rules[PREPARATION_CAP], row[PREPARATION] + amount)


@inner
def _fly(rules: Array, row: Array, card: int) -> None:
    row[PREPARATION] -= cost(rules, row, card)
    row[EDGES_LEFT] -= edges(row, card)
    if row[EDGES_LEFT] == 0 and not row[CARRYING]:
        row[CARRYING] = 1
        row[EDGES_LEFT] = rules[DISTANCE]


@inner
def _check_ending(rules: Array, row: Array) -> None:
    row[PHASE] = SCOUT
    if row[EDGES_LEFT] == 0:
        row[OUTCOME] = WON
    elif row[TURN] + 1 == rules[ROUNDS]:
        row[OUTCOME] = LOST
    else:
        row[TURN] += 1


@inner
def _close_round(rules: Array, row: Array) -> None:
    row[CHOSEN] = 0
    if _size(row, WEATHER_STOCK):
        row[PHASE] = REFILL_FORECAST
    else:
        _check_ending(rules, row)


@inner
def _navigate(rules: Array, row: Array, action: int) -> None:
    if action == PAUSE:
        _gain(rules, row, rules[PAUSE_GAIN])
    else:
        card = action - PLAY
        row[HAND + card] -= 1
        if card == REST:
            _gain(rules, row, rules[REST_GAIN])
        else:
            _fly(rules, row, card)
    for weather in range(3):
        row[WIND + weather] = 0
    if action != PAUSE and _size(row, SUPPLY):
        row[PHASE] = STEWARD
    else:
        _close_round(rules, row)


@inner
def _decide(rules: Array, row: Array, action: int) -> None:
    if row[PHASE] == SCOUT:
        row[FORECAST + action] -= 1
        row[WIND + action] = 1
        row[CHOSEN] = 1 + action
        row[PHASE] = NAVIGATOR
    elif row[PHASE] == NAVIGATOR:
        _navigate(rules, row, action)
    else:
        row[SUPPLY + action - TAKE] -= 1
        row[HAND + action - TAKE] += 1
        if _size(row, ACTION_STOCK):
            row[PHASE] = REFILL_SUPPLY
        else:
            _close_round(rules, row)


@inner
def drawing_to(rules: Array, row: Array) -> int:
    """The pile that the next card goes to."""
    if row[PHASE] == SETUP and _size(row, HAND) < rules[HAND_SIZE]:
        return HAND
    if row[PHASE] == REFILL_SUPPLY or (row[PHASE] == SETUP and _size(row, SUPPLY) < rules[SUPPLY_SIZE]):
        return SUPPLY
    return FORECAST


@inner
def _stock_of(pile: int) -> int:
    return WEATHER_STOCK if pile == FORECAST else ACTION_STOCK


@inner
def _draw(rules: Array, row: Array, pile: int, kind: int) -> None:
    row[_stock_of(pile) + kind] -= 1
    row[pile + kind] += 1
    if row[PHASE] == REFILL_SUPPLY:
        _close_round(rules, row)
    elif row[PHASE] == REFILL_FORECAST:
        _check_ending(rules, row)
    elif _size(row, FORECAST) == rules[FORECAST_SIZE]:
        row[PHASE] = SCOUT


@inner
def _dealt(row: Array, pile: int, streams: Array) -> int:
    """The kind of the next card for that pile. Each deck has its own stream."""
    stock = _stock_of(pile)
    card = below(streams, SECOND_DECK if pile == FORECAST else FIRST_DECK, _size(row, stock))
    return int(card >= row[stock]) + int(card >= row[stock] + row[stock + 1])


@inner
def set_up(rules: Array, row: Array) -> None:
    for field in range(ROW):
        row[field] = 0
    row[PHASE] = SETUP
    row[EDGES_LEFT] = rules[DISTANCE]
    row[PREPARATION] = rules[STARTING_PREPARATION]
    for kind in range(3):
        row[ACTION_STOCK + kind] = rules[ACTION_DECK + kind]
        row[WEATHER_STOCK + kind] = rules[WEATHER_DECK + kind]


@inner
def _observe(rules: Array, row: Array, seen: Array) -> None:
    playing = row[OUTCOME] == PLAYING
    seen[0] = rules[PLAYERS]
    seen[1] = rules[ROUNDS] - row[TURN] if playing else 0
    for role in range(3):
        seen[SEEN_ROLE + role] = playing and row[PHASE] == role
    copy_numbers(row, CARRYING, seen, SEEN_ROW, KEY_FIELDS - CARRYING)


@inner
def _report(rules: Array, row: Array, report: Array, i: int) -> None:
    report[SEAT, i] = _seat(rules, row)
    report[RESULT, i] = row[OUTCOME]
    report[PROGRESS, i] = (1 + row[CARRYING]) * rules[DISTANCE] - row[EDGES_LEFT]


@kernel
def legal(rules: Array, rows: Array, bits: Array) -> None:
    for i in range(len(rows)):
        bits[i] = _legal(rules, rows[i])


@kernel
def apply(rules: Array, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        if rows[i, PHASE] <= STEWARD:
            _decide(rules, rows[i], moves[i])
        else:
            _draw(rules, rows[i], drawing_to(rules, rows[i]), moves[i] % 3)


@kernel
def chance(rules: Array, rows: Array, chances: Array) -> None:
    """The outcomes are the action cards, then the weather cards, as the two stocks lie in the row."""
    for i in range(len(rows)):
        stock = _stock_of(drawing_to(rules, rows[i]))
        for kind in range(3):
            chances[i, stock - ACTION_STOCK + kind] = rows[i, stock + kind] / _size(rows[i], stock)


@kernel
def draw(rules: Array, rows: Array, streams: Array, outcomes: Array) -> None:
    for i in range(len(rows)):
        pile = drawing_to(rules, rows[i])
        outcomes[i] = _stock_of(pile) - ACTION_STOCK + _dealt(rows[i], pile, streams[i])


@kernel
def observe(rules: Array, rows: Array, observations: Array) -> None:
    for i in range(len(rows)):
        _observe(rules, rows[i], observations[i])


@kernel
def recall(rules: Array, observations: Array, rows: Array) -> None:
    for i in range(len(rows)):
        seen, row = observations[i], rows[i]
        for field in range(KEY_FIELDS - CARRYING):
            row[CARRYING + field] = seen[SEEN_ROW + field]
        row[TURN] = rules[ROUNDS] - max(1, seen[1])
        row[PHASE] = NAVIGATOR * seen[SEEN_ROLE + NAVIGATOR] + STEWARD * seen[SEEN_ROLE + STEWARD]
        for weather in range(3):
            row[CHOSEN] += (1 + weather) * row[WIND + weather]
        if seen[1] == 0:
            _check_ending(rules, row)


@kernel
def status(rules: Array, rows: Array, report: Array) -> None:
    for i in range(len(rows)):
        _report(rules, rows[i], report, i)


@kernel
def step(
    rules: Array, rows: Array, streams: Array, actions: Array, observations: Array, masks: Array, report: Array
) -> None:
    """Play each game's action and the draws after it, and show the result. An illegal action changes nothing."""
    for i in range(len(rows)):
        row, action = rows[i], actions[i]
        if action == WAIT:
            continue
        report[REFUSED, i] = 0
        if action == DEAL:
            reseed(streams[i])
            set_up(rules, row)
        elif not _legal(rules, row) >> action & 1:
            report[REFUSED, i] = 1
        elif row[OUTCOME] == PLAYING:
            _decide(rules, row, action)
        while row[PHASE] > STEWARD:
            pile = drawing_to(rules, row)
            _draw(rules, row, pile, _dealt(row, pile, streams[i]))
        _observe(rules, row, observations[i])
        write_mask(_legal(rules, row), masks[i])
        _report(rules, row, report, i)
