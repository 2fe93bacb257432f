"""The compiled loops that play every game from its table. They know nothing of any one game.

A table is one array of uint32. After its header it holds a decision tree for each question that a rulebook answers. A
branch is the field that the method read next, followed by a child for each value of that field. A leaf is LEAF plus the
place of its answer, and LEAF alone is an answer that is still missing.

A kernel copies a block of games into `work`, and goes over the block pass by pass, so that one game's loads overlap
with the next one's. If a pass meets missing answers, the kernel lists them and returns where the block starts, with
nothing changed. Python then asks the rulebook, and calls the kernel again from there. Otherwise it returns DONE.

They stay in one file, since Numba's cache doesn't notice an edit to a function that is called from another.
"""

from typing import cast

import numpy as np

from hm_envs.engine.core import (
    DEAL,
    DEALT,
    LOST,
    MOST_PLAYERS,
    NOBODY,
    OUTCOME,
    PHASE,
    PLAYING,
    PROGRESS,
    REFUSED,
    RESULT,
    SEAT,
    TURN,
    WAIT,
    Array,
    below,
    kernel,
    pasted,
    private,
    reseed,
    uniform,
)

DONE = -1
LEAF = 1 << 31
BLOCK = 256  # games
CHUNK = np.dtype([("numbers", np.uint8, 32)])  # of a row; the processor copies it as one

# An effect has a byte for each field: the number that it sets, or ADD plus an amount from -64 to 63. Before it
# stands a branch that leads back to it, so that a walk down a tree may go on past its leaf. A table starts likewise.
ADD = 192
LOOP_SLOTS = 8

# The header of a table. First come counts, then fields of a row, then questions, and then places in the table.
WIDTH, TURNS, PHASES, MOST_DEALT, ALL_MOVES_LOW, ALL_MOVES_HIGH, IDLE, GROUPS, PIECES, INVERSES = range(8, 18)
FORECAST, FORECAST_END, FIRST_MOVE, FIRST_DRAW, FIRST_CARD = range(18, 23)
FIRST_ROW, HIGHEST_AT, GROUPS_AT, PIECES_AT, WEIGHTS_AT, INVERSES_AT, SPREAD_AT, SEATS_AT = range(23, 31)
ROOTS = SEATS_AT + MOST_PLAYERS + 1  # of each question's tree. The seats have a grid by turn and phase for each count

# The questions that every rulebook is asked. Its rules, styles, moves and draws follow.
NOTHING, FOLLOW_UP, ENDING, PROGRESS_MADE, CHANCES = range(5)
SEAT_AMONG = 4  # plus the player count
FIRST_RULE = SEAT_AMONG + MOST_PLAYERS + 1
SMALL = 2  # added to an answer that is kept in its leaf, so that NOBODY is not a missing one

# The words of an answer about chance. A deck has a first field, and other draws have their questions, then their
# chances, and then those added up.
DECK, OUTCOMES, STREAM, FIRST_OUTCOME = range(4)
# Rules that read few fields between them form a group, whose verdicts are kept in a grid over those fields.
GRID_FIELDS = 4
GRID, GROUP_RULES, GROUP_END, GRID_FIELD, GRID_STRIDE, GROUP_SLOTS = 0, 1, 2, 3, 3 + GRID_FIELDS, 3 + 2 * GRID_FIELDS
PIECE_SLOTS = 5  # its place, its count, its source, and where its look-up starts for games in play and finished ones

# What a kernel can find wrong. It is listed as a missing answer is, with one of these above the question's number.
OUT_OF_RANGE, TIME_STOOD_STILL, TOO_MANY_CARDS, NO_MOVE, EMPTY_DECK = (fault << 24 for fault in range(1, 6))

# `work` has a line of BLOCK numbers for each of these. A miss is the place of its row in `work`, and its question.
MISSES, MISSED_ROWS, MISSED_QUESTIONS = range(0, 3 * BLOCK, BLOCK)
_GAME, _ORIGIN, _ASKED, _SECOND, _NODE, _WALKING, _TIME, _SEAT, _SEATS, _PROGRESS = range(3 * BLOCK, 13 * BLOCK, BLOCK)
_LEGAL = 13 * BLOCK  # two lines, as words
# Then come three blocks of rows: the games, those of them that are drawing, and their effects. Last are the streams.
BLOCKS = 15 * BLOCK
_PLAYED, _DRAWING, _EFFECTS, _STREAMS = range(4)

# An index that might be negative costs a check. These tell the compiler that it isn't, as does a mask such as & 0xFFFF.
_i, _u = cast(type[int], np.int64), cast(type[int], np.uint64)


@pasted
def _width(table: Array) -> int:
    return _i(table[WIDTH]) & 0xFFFF


@pasted
def _block(table: Array, which: int) -> int:
    """Where a block of rows starts in `work`, in bytes."""
    return 4 * BLOCKS + (which & 3) * BLOCK * _width(table)


@pasted
def _answer(table: Array, question: int, numbers: Array, row: int) -> int:
    """The answer for the row that starts there, or 0."""
    node = _i(table[ROOTS + question])
    while node < LEAF:
        node = _i(table[node + 1 + _i(numbers[row + _i(table[node])])])
    return node & (LEAF - 1)


@pasted
def _one_down(table: Array, node: int, numbers: Array, row: int) -> int:
    place = node & (LEAF - 1)
    return _i(table[place + 1 + _i(numbers[row + _i(table[place])])])


@pasted
def _miss(work: Array, row: int, question: int) -> None:
    count = _i(work[MISSES])
    if count < BLOCK:
        work[MISSED_ROWS + count], work[MISSED_QUESTIONS + count], work[MISSES] = row, question, count + 1


@pasted
def _copy(source: Array, start: int, target: Array, place: int, count: int) -> None:
    """Up to eight numbers. They go as one word only if all are read first, since the arrays might overlap."""
    if count == 8:
        first, second = _four(source, start), _four(source, start + 4)
        for j in range(8):
            target[_u(place + j)] = (first + second)[j]
    elif count >= 4:
        first, second = _four(source, start), _four(source, start + count - 4)
        for j in range(4):
            target[_u(place + j)] = first[j]
        for j in range(4):
            target[_u(place + count - 4 + j)] = second[j]
    else:
        for j in range(3):
            if j < count:
                target[_u(place + j)] = source[_u(start + j)]


@pasted
def _four(source: Array, start: int) -> tuple[int, int, int, int]:
    return source[_u(start)], source[_u(start + 1)], source[_u(start + 2)], source[_u(start + 3)]


# The passes. Each takes the first `count` rows of a block in `work`.


@private
def _find_effects(table: Array, work: Array, block: int, count: int, questions: int) -> None:
    """Copy out the effect that each game's question has. `questions` is the line of `work` that lists those."""
    numbers, width, rows, questions = work.view(np.uint8), _width(table), _block(table, block), questions & 0xFFFF
    # The games take different ways down. A level at a time for all of them, that costs no wrongly guessed branch.
    walking = 0
    for game in range(count):
        row, node = rows + game * width, _i(table[ROOTS + _i(work[questions + game])])
        work[_NODE + game] = node = _one_down(table, _one_down(table, node, numbers, row), numbers, row)
        work[_u(_WALKING + walking)], walking = game, walking + 1 - (node >> 31)
    while walking:
        left = 0
        for k in range(walking):
            game = _i(work[_WALKING + k])
            row, node = rows + game * width, _i(work[_NODE + game])
            work[_NODE + game] = node = _one_down(table, _one_down(table, node, numbers, row), numbers, row)
            work[_u(_WALKING + left)], left = game, left + 1 - (node >> 31)
        walking = left

    stored, copies, parts, least = table.view(CHUNK), work.view(CHUNK), width >> 5, np.uint32(LEAF + 1)
    for part in range(parts):
        effects, target = stored[1 + part :], (_block(table, _EFFECTS) >> 5) + part
        for game in range(count):
            copies[_u(target + game * parts)] = effects[(work[_NODE + game] & np.uint32(LEAF - 1)) >> np.uint32(3)]
    for game in range(count):
        least = min(least, work[_NODE + game])
    for game in range(count if least == LEAF else 0):
        if work[_NODE + game] == LEAF:
            _miss(work, rows + game * width, _i(work[questions + game]))


@private
def _change(table: Array, work: Array, block: int, count: int, questions: int) -> None:
    """Apply to each game the effect that its question has."""
    _find_effects(table, work, block, count, questions)
    if work[MISSES]:
        return
    numbers, width, first = work.view(np.uint8), _width(table), _block(table, block)
    rows, effects = numbers[first : first + count * width], numbers[_block(table, _EFFECTS) :]
    highest, over = table.view(np.uint8)[_i(table[HIGHEST_AT]) :], np.uint8(0)
    for i in range(len(rows)):
        effect, added = effects[i], np.uint8(rows[i] + effects[i] - ADD)
        rows[i] = number = effect if effect < 128 else added
        over = np.uint8(over | (number > highest[i]))  # so is one below 0, without its sign
    for i in range(len(rows) if over else 0):
        if rows[i] > highest[i]:
            _miss(work, first + i // width * width, OUT_OF_RANGE + _i(work[questions + i // width]))


@pasted
def _pass_turns(table: Array, numbers: Array, row: int, turn: int) -> None:
    """Move the forecast's first entry into its past, for each turn since this one."""
    first, end = row + _i(table[FORECAST]), row + _i(table[FORECAST_END])
    for passed in range(turn, _i(numbers[row + TURN])):
        entry = np.uint8(0)
        for later in range(end - first):
            place = _u(end - 1 - later)
            entry, numbers[place] = numbers[place], entry
        numbers[_u(end + passed)] = entry


@private
def _advance(table: Array, work: Array, block: int, count: int) -> None:
    """Play each game's move or draw, whose question is in _ASKED, and what follows it. That may be NOTHING."""
    numbers, width, rows = work.view(np.uint8), _width(table), _block(table, block)
    first_card, moves = _i(table[FIRST_CARD]), 0
    for game in range(count):
        work[_TIME + game] = _i(numbers[rows + game * width + TURN]) << 8 | _i(numbers[rows + game * width + PHASE])
    for game in range(count):  # the effect of a deck's card takes in what follows it
        moved = _i(work[_ASKED + game] != NOTHING) & _i(work[_ASKED + game] < first_card)
        work[_SECOND + game], moves = FOLLOW_UP * moved, moves + moved
    _change(table, work, block, count, _i(_ASKED))
    if moves and not work[MISSES]:
        _change(table, work, block, count, _i(_SECOND))
    if work[MISSES]:
        return

    turns, most_dealt, new_turns = _i(table[TURNS]), _i(table[MOST_DEALT]), 0
    for game in range(count):
        row, asked, before = rows + game * width, _i(work[_ASKED + game]), _i(work[_TIME + game])
        turn = _i(numbers[row + TURN])
        now = turn << 8 | _i(numbers[row + PHASE])
        work[_u(_WALKING + new_turns)] = game
        new_turns += turn > before >> 8
        if turn == turns and numbers[row + OUTCOME] == PLAYING:
            numbers[row + OUTCOME] = LOST
        if now > before or numbers[row + OUTCOME] != PLAYING:
            numbers[row + DEALT] = 0
        elif asked == NOTHING:
            pass
        elif now < before or asked < first_card:
            _miss(work, row, TIME_STOOD_STILL + asked)
        elif numbers[row + DEALT] == most_dealt:
            _miss(work, row, TOO_MANY_CARDS + asked)
        else:
            numbers[row + DEALT] += 1
    for k in range(new_turns if table[FORECAST] != table[FORECAST_END] else 0):
        game = _i(work[_WALKING + k])
        _pass_turns(table, numbers, rows + game * width, _i(work[_TIME + game]) >> 8)


@private
def _find_seats(table: Array, work: Array, block: int, count: int, players: int, line: int) -> None:
    """Who decides in each game, plus SMALL. A finished game gets 0, and NOBODY means chance."""
    numbers, width, rows, line = work.view(np.uint8), _width(table), _block(table, block), line & 0xFFFF
    seats, phases = _i(table[SEATS_AT + players]), _i(table[PHASES]) & 0xFF
    for game in range(count):
        row = rows + game * width
        seat = _i(table[seats + _i(numbers[row + TURN]) * phases + _i(numbers[row + PHASE])]) & (LEAF - 1)
        playing = _i(numbers[row + OUTCOME] == PLAYING)
        work[line + game] = seat * playing
        if seat < playing:
            _miss(work, row, SEAT_AMONG + players)


@pasted
def _chances(table: Array, words: Array, work: Array, numbers: Array, row: int) -> tuple[int, int]:
    """Where the answer about chance lies, or 0 after a miss, and the count of cards if it is a deck."""
    chances, cards = _answer(table, CHANCES, numbers, row), _i(0)
    if chances == 0:
        _miss(work, row, CHANCES)
    elif words[chances + DECK]:
        field = row + (words[chances + DECK] & 0xFFFF)
        for kind in range(words[chances + OUTCOMES] & 0x7F):
            cards += _i(numbers[_u(field + kind)])
        if cards == 0:
            _miss(work, row, EMPTY_DECK + CHANCES)
            chances = _i(0)
    return chances, cards


@private
def _draw(table: Array, work: Array, count: int, streams: Array) -> None:
    """Draw for each of the games that are drawing. Each deck has a stream of its own."""
    numbers, words, fractions = work.view(np.uint8), table.view(np.int64), table.view(np.float64)
    width, rows = _width(table), _block(table, _DRAWING)
    for k in range(count):
        row, own = rows + k * width, streams[_i(work[_GAME + _i(work[_ORIGIN + k])])]
        chances, cards = _chances(table, words, work, numbers, row)
        if chances == 0:
            continue
        outcomes, stream = words[chances + OUTCOMES], words[chances + STREAM] & 0xFFFF
        if cards:
            field = row + (words[chances + DECK] & 0xFFFF)
            card, drawn = below(own, stream, cards), words[chances + FIRST_OUTCOME]
            for kind in range(outcomes & 0x7F):
                card -= _i(numbers[_u(field + kind)])
                drawn += card >= 0
        else:
            point, totals = uniform(own, stream), chances + FIRST_OUTCOME + 2 * outcomes
            place = int(point * outcomes)  # which is right if they are equally likely
            while place > 0 and point < fractions[totals + place - 1]:
                place -= 1
            while place < outcomes - 1 and point >= fractions[totals + place]:
                place += 1
            drawn = words[chances + FIRST_OUTCOME + place]
        work[_ASKED + k] = drawn


@private
def _make_draws(table: Array, work: Array, count: int, players: int, streams: Array) -> None:
    """Draw in each game until a seat decides or it is over, and note the seats."""
    _find_seats(table, work, _i(_PLAYED), count, players, _i(_SEAT))
    chunks, parts, drawing = work.view(CHUNK), _width(table) >> 5, 0
    played, drawn = _block(table, _PLAYED) >> 5, _block(table, _DRAWING) >> 5
    for game in range(count):
        work[_u(_ORIGIN + drawing)] = game
        drawing += work[_SEAT + game] == SMALL + NOBODY
    while drawing and not work[MISSES]:
        for part in range(parts):
            for k in range(drawing):
                chunks[_u(drawn + k * parts + part)] = chunks[_u(played + _i(work[_ORIGIN + k]) * parts + part)]
        _draw(table, work, drawing, streams)
        if not work[MISSES]:
            _advance(table, work, _i(_DRAWING), drawing)
        if work[MISSES]:
            return
        _find_seats(table, work, _i(_DRAWING), drawing, players, _i(_SEATS))
        for part in range(parts):
            for k in range(drawing):
                chunks[_u(played + _i(work[_ORIGIN + k]) * parts + part)] = chunks[_u(drawn + k * parts + part)]
        left = 0
        for k in range(drawing):
            work[_u(_ORIGIN + left)] = game = _i(work[_ORIGIN + k])
            work[_SEAT + game] = seat = work[_SEATS + k]
            left += seat == SMALL + NOBODY
        drawing = left


@pasted
def _grid_of(table: Array, group: int) -> tuple[int, ...]:
    fields, strides = _four(table, group + GRID_FIELD), _four(table, group + GRID_STRIDE)
    return (table[group + GRID], *fields, *strides)


@pasted
def _cell(grid: tuple[int, ...], numbers: Array, row: int) -> int:
    first, a, b, c, d, by_a, by_b, by_c, _ = grid
    own = numbers[_u(row + a)], numbers[_u(row + b)], numbers[_u(row + c)], numbers[_u(row + d)]
    return _u(_i(first) + _i(by_a) * own[0] + _i(by_b) * own[1] + _i(by_c) * own[2] + _i(own[3]))


@pasted
def _verdict(table: Array, words: Array, work: Array, numbers: Array, row: int, group: int) -> int:
    """The moves that all of a group's rules allow, by their trees. None after a miss."""
    allowed = _i(-1)
    for listed in range(_i(table[group + GROUP_RULES]), _i(table[group + GROUP_END])):
        answer = _answer(table, _i(table[listed]), numbers, row)
        allowed &= words[answer] if answer else 0
        if answer == 0:
            _miss(work, row, _i(table[listed]))
    return allowed


@private
def _find_legal(table: Array, work: Array, count: int) -> None:
    """Each game's legal moves, once its seat is known: none at a draw, and the idle move at the end."""
    numbers, words, legal = work.view(np.uint8), table.view(np.int64), work[_LEGAL:BLOCKS].view(np.int64)
    width, rows, first_group = _width(table), _block(table, _PLAYED), _i(table[GROUPS_AT])
    groups = range(first_group, first_group + GROUP_SLOTS * _i(table[GROUPS]), GROUP_SLOTS)
    every, idle = _i(table[ALL_MOVES_HIGH]) << 32 | _i(table[ALL_MOVES_LOW]), 1 << _i(table[IDLE])
    for game in range(count):
        legal[game] = every
    for group in groups:
        grid = _grid_of(table, group)
        for game in range(count if grid[0] else 0):
            legal[game] &= words[_cell(grid, numbers, rows + game * width)]
        for game in range(0 if grid[0] else count):
            if work[_SEAT + game] >= SMALL:
                legal[game] &= _verdict(table, words, work, numbers, rows + game * width, group)
    unknown = 0  # as where a cell has not been worked out yet
    for game in range(count):
        deciding, allowed = _i(work[_SEAT + game] >= SMALL), legal[game]
        unknown |= deciding & _i(allowed == 0)
        legal[game] = allowed & -deciding | idle & -_i(work[_SEAT + game] == 0)
    for game in range(count if unknown else 0):
        row = rows + game * width
        if legal[game] == 0 and work[_SEAT + game] >= SMALL:
            allowed = every
            for group in groups:
                grid, verdict = _grid_of(table, group), _verdict(table, words, work, numbers, row, group)
                allowed &= verdict
                if grid[0] and verdict:
                    words[_cell(grid, numbers, row)] = verdict
            legal[game] = allowed
            if allowed == 0 and not work[MISSES]:
                _miss(work, row, NO_MOVE + FIRST_RULE)


@private
def _find_progress(table: Array, work: Array, count: int) -> None:
    numbers, width, rows = work.view(np.uint8), _width(table), _block(table, _PLAYED)
    for game in range(count):
        work[_PROGRESS + game] = progress = _answer(table, PROGRESS_MADE, numbers, rows + game * width)
        if progress == 0:
            _miss(work, rows + game * width, PROGRESS_MADE)


# These write out what the passes have found. _GAME says which of the caller's games each row of the block is.


@private
def _write_statuses(table: Array, work: Array, count: int, statuses: Array) -> None:
    numbers, width, rows = work.view(np.uint8), _width(table), _block(table, _PLAYED)
    seats, results, progress = statuses[SEAT], statuses[RESULT], statuses[PROGRESS]
    for k in range(count):
        game = _i(work[_GAME + k])
        seats[game] = max(NOBODY, _i(work[_SEAT + k]) - SMALL)
        results[game], progress[game] = numbers[rows + k * width + OUTCOME], _i(work[_PROGRESS + k]) - SMALL


@private
def _observe(table: Array, work: Array, count: int, players: int, observations: Array) -> None:
    numbers, look_ups, seen = work.view(np.uint8), table.view(np.uint8), observations.view(np.uint8)
    width, rows = _width(table), _block(table, _PLAYED)
    for k in range(count):
        seen[work[_GAME + k], 0] = players
    for piece in range(_i(table[PIECES])):
        at = _i(table[PIECES_AT]) + PIECE_SLOTS * piece
        place, source, in_play, finished = _i(table[at]), _i(table[at + 2]), _i(table[at + 3]), _i(table[at + 4])
        if place + 8 > seen.shape[1]:
            for k in range(count):
                row = rows + k * width
                start = (finished if numbers[_u(row + OUTCOME)] else in_play) + 8 * _i(numbers[_u(row + source)])
                own, start = (look_ups, start) if in_play else (numbers, row + source)
                _copy(own, start, seen[work[_GAME + k]], place, _i(table[at + 1]))
        elif in_play:  # a short piece spills onto the next one's place
            for k in range(count):
                row = rows + k * width
                start = (finished if numbers[_u(row + OUTCOME)] else in_play) + 8 * _i(numbers[_u(row + source)])
                _copy(look_ups, start, seen[work[_GAME + k]], place, _i(8))
        else:
            for k in range(count):
                _copy(numbers, rows + k * width + source, seen[work[_GAME + k]], place, _i(8))


@private
def _write_masks(table: Array, work: Array, count: int, all_masks: Array) -> None:
    legal, masks, size = work[_LEGAL:BLOCKS].view(np.int64), all_masks.view(np.uint8), all_masks.shape[1]
    spread, spreads = _i(table[SPREAD_AT]), table.view(np.uint8)  # each byte's bits, as eight bytes
    for k in range(count if size < 8 else 0):
        _copy(spreads, spread + 8 * legal[k], masks[work[_GAME + k]], _i(0), size)
    for part in range(0, size if size >= 8 else 0, 8):
        first = min(part, size - 8)
        for k in range(count):
            _copy(spreads, spread + 8 * (legal[k] >> first & 255), masks[work[_GAME + k]], first, _i(8))


@private
def _copy_in(work: Array, count: int, rows: Array, block: int) -> None:
    chunks, parts = work.view(CHUNK), rows.shape[1]
    for part in range(parts):
        for k in range(count):
            chunks[_u((block >> 5) + k * parts + part)] = rows[work[_GAME + k], part]


@private
def _copy_out(work: Array, count: int, rows: Array, block: int) -> None:
    chunks, parts = work.view(CHUNK), rows.shape[1]
    for part in range(parts):
        for k in range(count):
            rows[work[_GAME + k], part] = chunks[_u((block >> 5) + k * parts + part)]


@private
def _take(table: Array, work: Array, rows: Array, first: int) -> int:
    """Copy a block of rows into `work`, from this one on. Returns how many they are."""
    count, work[MISSES] = min(BLOCK, len(rows) - first), 0
    for k in range(count):
        work[_GAME + k] = first + k
    _copy_in(work, count, rows.view(CHUNK), _block(table, _PLAYED))
    return count


# The kernels that Python calls. The arrays after the inputs are filled.


@kernel
def step(
    table: Array,
    work: Array,
    start: int,
    stop: int,
    players: int,
    all_rows: Array,
    streams: Array,
    legal: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    statuses: Array,
) -> int:
    """Play the action, WAIT or DEAL of each game before `stop`, and the draws after it, and show the result.

    `legal` has each game's legal moves, as the last call left them. An illegal action changes nothing.
    """
    chunks, stored, parts = work.view(CHUNK), table.view(CHUNK), _width(table) >> 5
    found, refusals, first_move = work[_LEGAL:BLOCKS].view(np.int64), statuses[REFUSED], _i(table[FIRST_MOVE])
    played, first_row = _block(table, _PLAYED) >> 5, _i(table[FIRST_ROW])
    end = start
    while end < stop:
        first, count = end, 0
        while count < BLOCK and end < stop:
            work[_u(_GAME + count)] = end
            count, end = count + (actions[_u(end)] != WAIT), end + 1
        _copy_in(work, count, all_rows.view(CHUNK), _block(table, _PLAYED))
        _copy_in(work, count, streams.view(CHUNK), _block(table, _STREAMS))
        work[MISSES] = dealing = 0
        for k in range(count):
            game = work[_GAME + k]
            action = actions[game]
            allowed = _i(action >= 0) & (legal[game] >> (action & 63))
            refusals[game] = _i(action >= 0) - allowed
            work[_ASKED + k] = (first_move + action) * (allowed & _i(all_rows[game, OUTCOME] == PLAYING))
            work[_u(_WALKING + dealing)] = k
            dealing += action == DEAL
        for dealt in range(dealing):
            k = _i(work[_WALKING + dealt])
            reseed(streams[_i(work[_GAME + k])])
            for part in range(parts):
                chunks[played + k * parts + part] = stored[first_row + part]

        _advance(table, work, _i(_PLAYED), count)
        if not work[MISSES]:
            _make_draws(table, work, count, players, streams)
        if not work[MISSES]:
            _find_legal(table, work, count)
            _find_progress(table, work, count)
        if work[MISSES]:
            _copy_out(work, count, streams.view(CHUNK), _block(table, _STREAMS))
            return first

        for k in range(count):
            legal[_i(work[_GAME + k])] = found[k]
        _copy_out(work, count, all_rows.view(CHUNK), _block(table, _PLAYED))
        _write_statuses(table, work, count, statuses)
        _observe(table, work, count, players, observations)
        _write_masks(table, work, count, masks)
    return DONE


@kernel
def apply(table: Array, work: Array, start: int, players: int, rows: Array, moves: Array) -> int:
    """Play an action, or where chance decides one of the draws, on each row that is in play."""
    first_move, first_draw = _i(table[FIRST_MOVE]), _i(table[FIRST_DRAW])
    for first in range(start, len(rows), BLOCK):
        count, own_moves = _take(table, work, rows, first), moves[first:]
        _find_seats(table, work, _i(_PLAYED), count, players, _i(_SEAT))
        for game in range(count):
            seat = work[_SEAT + game]
            work[_ASKED + game] = own_moves[game] + (first_move if seat >= SMALL else first_draw) if seat else NOTHING
        if not work[MISSES]:
            _advance(table, work, _i(_PLAYED), count)
        if work[MISSES]:
            return first
        _copy_out(work, count, rows.view(CHUNK), _block(table, _PLAYED))
    return DONE


@kernel
def successors(
    table: Array,
    work: Array,
    start: int,
    asked: int,
    rows: Array,
    parents: Array,
    moves: Array,
    places: Array,
    keys: Array,
) -> int:
    """For the solver: the key that each of `moves` leads to from its parent, whose question is `asked` plus the move.

    A key is the row's first numbers, weighted by `places`. A won game gets ~0 instead, and a lost one ~(1 + progress).
    """
    numbers, width, block = work.view(np.uint8), _width(table), _block(table, _PLAYED)
    for first in range(start, len(moves), BLOCK):
        count, work[MISSES] = min(BLOCK, len(moves) - first), 0
        own_parents, own_moves, own_keys = parents[first:], moves[first:], keys[first:]
        for k in range(count):
            work[_GAME + k], work[_ASKED + k] = own_parents[k], asked + own_moves[k]
        _copy_in(work, count, rows.view(CHUNK), block)
        _advance(table, work, _i(_PLAYED), count)
        for k in range(0 if work[MISSES] else count):
            row, key = block + k * width, 0
            if numbers[_u(row + OUTCOME)] == PLAYING:
                for field in range(TURN, len(places)):
                    key += places[field] * numbers[_u(row + field)]
            elif numbers[_u(row + OUTCOME)] == LOST:
                progress = _answer(table, PROGRESS_MADE, numbers, row)
                key = ~(1 + progress - SMALL)
                if progress == 0:
                    _miss(work, row, PROGRESS_MADE)
            else:
                key = ~0
            own_keys[k] = key
        if work[MISSES]:
            return first
    return DONE


@kernel
def legal(table: Array, work: Array, start: int, players: int, rows: Array, bits: Array) -> int:
    found = work[_LEGAL:BLOCKS].view(np.int64)
    for first in range(start, len(rows), BLOCK):
        count, own_bits = _take(table, work, rows, first), bits[first:]
        _find_seats(table, work, _i(_PLAYED), count, players, _i(_SEAT))
        _find_legal(table, work, count)
        if work[MISSES]:
            return first
        for game in range(count):
            own_bits[game] = found[game]
    return DONE


@kernel
def status(table: Array, work: Array, start: int, players: int, rows: Array, statuses: Array) -> int:
    """The SEAT, the RESULT and the PROGRESS."""
    for first in range(start, len(rows), BLOCK):
        count = _take(table, work, rows, first)
        _find_seats(table, work, _i(_PLAYED), count, players, _i(_SEAT))
        _find_progress(table, work, count)
        if work[MISSES]:
            return first
        _write_statuses(table, work, count, statuses)
    return DONE


@kernel
def observe(table: Array, work: Array, start: int, players: int, rows: Array, observations: Array) -> int:
    for first in range(start, len(rows), BLOCK):
        _observe(table, work, _take(table, work, rows, first), players, observations)
    return DONE


@kernel
def chance(table: Array, work: Array, start: int, rows: Array, all_weights: Array) -> int:
    """Each draw's probability, at rows where chance decides. The weights start as zeros."""
    numbers, words, fractions = work.view(np.uint8), table.view(np.int64), table.view(np.float64)
    for first in range(start, len(rows), BLOCK):
        for k in range(_take(table, work, rows, first)):
            row, weights = _block(table, _PLAYED) + k * _width(table), all_weights[first + k]
            chances, cards = _chances(table, words, work, numbers, row)
            if chances == 0:
                return first + k
            outcomes, listed = words[chances + OUTCOMES], chances + FIRST_OUTCOME
            for i in range(outcomes):
                if cards:
                    weights[words[listed] - table[FIRST_DRAW] + i] = numbers[row + words[chances + DECK] + i] / cards
                else:
                    weights[words[listed + i] - table[FIRST_DRAW]] += fractions[listed + outcomes + i]
    return DONE


@kernel
def draw(table: Array, work: Array, start: int, rows: Array, streams: Array, outcomes: Array) -> int:
    """What one game's streams give at each of these chance states in turn."""
    numbers = work.view(np.uint8)
    for i in range(start, len(rows)):
        work[MISSES] = work[_GAME] = work[_ORIGIN] = 0
        for field in range(rows.shape[1]):
            numbers[_block(table, _DRAWING) + field] = rows[i, field]
        _draw(table, work, _i(1), streams)
        if work[MISSES]:
            return i
        outcomes[i] = _i(work[_ASKED]) - _i(table[FIRST_DRAW])
    return DONE


@kernel
def answers(table: Array, work: Array, start: int, question: int, rows: Array, found: Array) -> int:
    """The answer to a question that a word holds: a style's moves, or the ENDING."""
    numbers, words = work.view(np.uint8), table.view(np.int64)
    for first in range(start, len(rows), BLOCK):
        for k in range(_take(table, work, rows, first)):
            row = _block(table, _PLAYED) + k * _width(table)
            answer = _answer(table, question, numbers, row)
            found[first + k] = words[answer]
            if answer == 0:
                _miss(work, row, question)
        if work[MISSES]:
            return first
    return DONE


@kernel
def recall(table: Array, observations: Array, rows: Array) -> None:
    """Fill blank rows from their observations. Their history stays blank, and so does an outcome that is not shown."""
    weights, inverses, look_ups = _i(table[WEIGHTS_AT]), _i(table[INVERSES_AT]), table.view(np.uint8)
    for i in range(len(rows)):
        row, seen = rows[i], observations[i]
        for j in range(len(seen) - 1):
            field = _i(table[weights + 2 * j])
            row[field] = min(127, _i(row[field]) + _i(table[weights + 2 * j + 1]) * _i(seen[j + 1]))
        for j in range(_i(table[INVERSES])):
            field = _i(table[inverses + 2 * j])
            row[field] = look_ups[_i(table[inverses + 2 * j + 1]) + _i(row[field])]


@kernel
def next_miss(table: Array, work: Array, start: int) -> int:
    """The first listed miss from `start` on that may still lack its answer, since one answer often serves many."""
    numbers = work.view(np.uint8)
    for miss in range(start, _i(work[MISSES])):
        question = _i(work[MISSED_QUESTIONS + miss])
        has_tree = question < OUT_OF_RANGE and not SEAT_AMONG < question < FIRST_RULE
        if not has_tree or _answer(table, question, numbers, _i(work[MISSED_ROWS + miss])) == 0:
            return miss
    return DONE
