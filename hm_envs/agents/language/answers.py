"""Finding the move that a language model settled on. docs/text-agents.md lists what is read, and what is refused."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from hm_envs.engine.questions import letters
from hm_envs.engine.state import State
from hm_envs.errors import UnknownMoveError

READER = "reader-v3"  # any change to what is read gets a new version

# How models' templates fence their reasoning. Many put the opening mark in the prompt, so an answer may lack it.
_TAGS = r"(?:\w+:)?(?:think|thinking|thought|reasoning|reflection|scratchpad)"
_FENCES = re.compile(
    rf"(?P<opens><{_TAGS}>|\[THINK\]|◁think▷|<\|(?:start_thinking|begin_of_thought)\|>|<\|channel(?:\|>analysis|>thought))"
    rf"|</{_TAGS}>|\[/THINK\]|◁/think▷|<\|(?:end_thinking|end_of_thought)\|>|<\|channel\|>final|<channel\|>"
    r"|assistantfinal|here(?: is|'s) my response:",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"<\|\w+\|>|</?(?:answer|response|s)>|```\w*|\\(?:text|math)\w*|\\[][()]|[*`${}\\]", re.IGNORECASE)
_DECORATION = " \t_#'\".,!<>[]\u2018\u2019\u201c\u201d"
_BULLET = re.compile(r"(?:[-+*•]|\d+[.)])\s+")
_LABEL = re.compile(
    r"(?:^[\W_]*|(?<=[.!,] ))(?:(?:so|thus|therefore),? )?(?:my |the )?(?P<final>final |corrected |revised )?"
    r"(?:chosen |selected )?(?:(?P<asked>move)|answer|choice|decision)(?: is)?[\s_\"']*(?:[:\uff1a]|$)",
    re.IGNORECASE,
)
_REMARK = re.compile(r" \(| [-\u2013\u2014] |\u2014|[.;] |,? (?:because|since|which)\b")
_WITHDRAWS = re.compile(
    r"(?:^|[.!?(] ?)\W*(?:(?:but|oh|ah),? )?(?:wait[,.!:\u2014 ](?!for|until)|wait$|actually|hm+\b"
    r"|no[,.!]|nope|oops|sorry|correction|hold on|instead[,:]|(?:up)?on (?:second thought|reflection))"
    r"|\b(?:scratch|strike|ignore|forget|cancel|disregard) (?:that|this|the above)|\bnever ?mind"
    r"|\b(?:take (?:that|it) back|withdraw|retract|reconsider|rethink|changed? my (?:mind|move|answer))"
    r"|\b(?:that|this|it)(?: move)?(?:['\u2019]s| is| was| would be) (?:wrong|a mistake|illegal|not legal|worse)",
    re.IGNORECASE | re.MULTILINE,
)
_OFFERS_ANOTHER = re.compile(
    r"\W*(?:or|else|otherwise|if|option)\b|.*\b(?:alternativ|runner.up|second.best|other (?:option|move)|fallback)",
    re.IGNORECASE,
)
_RULES_OUT = re.compile(r".*(?:\bnot\b|n['\u2019]t\b|\bnever\b|\bavoid|\bworst\b)[^.,;]*:$", re.IGNORECASE)
_OBJECT = re.compile(r"^[ \t]*(?:```\w*|`|<answer>)?[ \t]*(?=\{\s*\")", re.MULTILINE)
_LONGEST_OBJECT = 20_000  # characters
_TOKEN = "\ue000"  # with a move's number after it, this stands for a name whose marks must not be read as markup
_NONE, _SEVERAL = 'it does not end with "Move: " and the name of one move', "it gives more than one move"


class _Statement(NamedTuple):
    """A line that gives a move, or claims to."""

    first: int  # its lines: a label may stand above the name
    last: int
    move: int | None
    labelled: bool
    final: bool = False
    listed: bool = False


def read_move(state: State, answer: str) -> int:
    """Raises UnknownMoveError if the answer settles on no move, and IllegalMoveError if the rules forbid it."""
    text = _without_json(_after_reasoning(answer))
    text = re.sub(r"\\boxed\s*\{\s*(?![^\n]{0,12}move)", "\nAnswer: ", text, flags=re.IGNORECASE)
    # Plain text is matched by the line, and no move's line is long.
    lines = [_with_token(state, line.strip()[-2000:]) for line in text.replace("\\boxed", "").splitlines()]
    lines = [line for line in lines if re.search(r"\w", _bare(line))]
    move = _settled(list(_statements(state, lines)), [_bare(line) for line in lines])
    if move is None:
        raise UnknownMoveError(_NONE)
    state.copy().apply((state.game.action_names + state.game.chance_names)[move])
    return move


def _bare(line: str) -> str:
    return _MARKUP.sub("", line).strip()


def _after_reasoning(answer: str) -> str:
    """Nothing, if the reasoning never ends."""
    kept, start, reasoning = "", 0, False
    for fence in _FENCES.finditer(answer):
        if not reasoning:
            kept = f"{kept}{answer[start : fence.start()]}\n" if fence["opens"] else ""
        start, reasoning = fence.end(), bool(fence["opens"])
    return "" if reasoning else kept + answer[start:]


def _without_json(text: str) -> str:
    """Each JSON object that begins a line and has a key such as `move` gives way to a line for each such key."""
    parts, done = [], 0
    for start in _OBJECT.finditer(text):
        if start.start() < done:
            continue
        with suppress(ValueError, RecursionError):
            data, length = json.JSONDecoder(strict=False).raw_decode(text[start.end() : start.end() + _LONGEST_OBJECT])
            said = {f"{key.replace('_', ' ')}:": value for key, value in data.items() if isinstance(value, str)}
            if lines := [f"{key} {' '.join(value.split())}" for key, value in said.items() if _LABEL.fullmatch(key)]:
                parts += [text[done : start.start()], *lines]
                done = start.end() + length
    return "\n".join([*parts, text[done:]])


@lru_cache(maxsize=32)
def _spellings(names: tuple[str, ...]) -> re.Pattern[str]:
    """Each name in a group of its own, the longest first. Markdown may put a backslash before a mark."""

    def spelt(name: str) -> str:
        return r"[\s_,]{0,3}".join(rf"\\?{re.escape(letter)}" for letter in name if letters(letter))

    longest_first = sorted(range(len(names)), key=lambda move: -len(letters(names[move])))
    return re.compile("|".join(f"(?P<m{move}>{spelt(names[move])})" for move in longest_first), re.IGNORECASE)


def _with_token(state: State, line: str) -> str:
    """The line with a token for the move that it gives, so that `pay $2` and `rest (long)` are read as written."""
    for name in reversed(list(_spellings(state.game.action_names).finditer(line))[-8:]):
        move = int(str(name.lastgroup)[1:])
        marked = f"{line[: name.start()]}{_TOKEN}{move}{_TOKEN}{line[name.end() :]}"
        bare = _bare(rest := marked[bullet.end() :] if (bullet := _BULLET.match(marked)) else marked)
        after_label = bare[max((label.end() for label in _LABEL.finditer(bare)), default=0) :]
        # In `**Move: go**`, the stars are emphasis, even if there is a move `go*`.
        splits_a_pair = any(mark in (name[0][0], name[0][-1]) and rest.count(mark) % 2 for mark in "*`$\"'")
        if _TOKEN in after_label and not splits_a_pair and _named(state, after_label, remarks=True) == move:
            return marked
    return line


def _statements(state: State, lines: list[str]) -> Iterator[_Statement]:
    place = 0
    while place < len(lines):
        bullet = _BULLET.match(lines[place])
        first, line = place, _bare(lines[place][bullet.end() if bullet else 0 :])
        if labels := list(_LABEL.finditer(line)):
            name = line[labels[-1].end() :]
            if not name.strip(_DECORATION) and place + 1 < len(lines) and not _LABEL.search(_bare(lines[place + 1])):
                place += 1
                name = _BULLET.sub("", _bare(lines[place]), count=1)
            move = _named(state, name, remarks=True)
            if move is not None or (labels[-1]["asked"] and name.strip(_DECORATION)):
                yield _Statement(first, place, move, True, any(label["final"] for label in labels))
        elif (move := _named(state, line, remarks=False)) is not None:
            yield _Statement(place, place, move, False, listed=bool(bullet))
        place += 1


def _named(state: State, text: str, remarks: bool) -> int | None:
    name, *remark = _REMARK.split(text.strip(), maxsplit=1) if remarks else [text]
    if remark and (_WITHDRAWS.search(remark[0]) or re.search(r"^(?:or|if|unless|maybe)\b|\?", remark[0], re.I)):
        return None
    if token := re.fullmatch(rf"{_TOKEN}(\d{{1,9}}){_TOKEN}", name := name.strip(_DECORATION)):
        return int(token[1]) if int(token[1]) < len(state.game.action_names) else None
    try:
        move = state._read(name)
    except UnknownMoveError:
        return None
    # What looks like a remark may be the rest of a longer name.
    longest = _spellings(state.game.action_names).match(text.strip().lstrip(_DECORATION)) if remark else None
    return None if longest and longest.lastgroup != f"m{move}" else move


def _settled(statements: list[_Statement], lines: list[str]) -> int | None:
    labelled = [each for each in statements if each.labelled]
    last = statements[-1] if statements and statements[-1].last == len(lines) - 1 else None
    if last and not last.labelled and labelled and last.move != labelled[-1].move:
        between = lines[labelled[-1].last + 1 : last.first]
        if not _WITHDRAWS.search("\n".join(between)):
            if not (between and (last.listed or _OFFERS_ANOTHER.match(between[-1]) or _RULES_OUT.match(between[-1]))):
                raise UnknownMoveError(_SEVERAL)
            last = None  # only a remark on the move above
    if (last := last or next(reversed(labelled), None)) is None:
        return None
    lead = lines[last.first - 1] if last.first else ""
    if _WITHDRAWS.search("\n".join(lines[last.last + 1 :])) or (not last.labelled and _RULES_OUT.match(lead)):
        return None
    rivals = [each for each in (labelled if last.labelled else statements) if each.first < last.first]
    if rivals and rivals[-1].move not in (None, last.move) and not last.final:
        side_by_side = rivals[-1].last + 1 == last.first and not _WITHDRAWS.search(lines[last.first])
        offered = _OFFERS_ANOTHER.match(lead) or _OFFERS_ANOTHER.match(lines[last.first])
        trailing = last.last < len(lines) - 1 and not _WITHDRAWS.search("\n".join(lines[rivals[-1].last + 1 :]))
        if side_by_side or offered or trailing:
            raise UnknownMoveError(_SEVERAL)
    return last.move
