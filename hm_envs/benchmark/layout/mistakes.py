"""Each agent's mistakes by kind, over all of its rows, with a position for each of the costliest kinds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hm_envs.evaluation.scores import FORFEIT, Mistake, MistakeKind
from hm_envs.reporting.blocks import Block, Exhibit, Grid, More, Section
from hm_envs.reporting.wording import counted, percent

_SHOWN = 5  # kinds, for each agent
_TITLES = {"move": "Costliest mistakes", "silence": "Costliest silences", "objection": "Costliest objections"}
_EXPLANATION = (
    "A mistake costs how often play gets there, times the win probability given away. The shares are of all that the "
    "agent gives away in this report, and are good to a few points."
)


class Seen(NamedTuple):
    """A kind of mistake in one row."""

    where: str  # empty on the set of positions
    kind: MistakeKind


def mistake_sections(seen: Mapping[str, Sequence[Seen]]) -> list[Section]:
    """`seen` is by agent."""
    return [_section(seen, decision) for decision in _TITLES]


def _loss(seen: Sequence[Seen]) -> float:
    return sum(each.kind.loss for each in seen)


def _section(seen: Mapping[str, Sequence[Seen]], decision: str) -> Section:
    blocks: list[Block] = []
    for agent, own in seen.items():
        kinds: dict[str, list[Seen]] = defaultdict(list)
        for each in own:
            if each.kind.kind == decision:
                kinds[_named(each.kind)].append(each)
        ranked = sorted(kinds, key=lambda name: -_loss(kinds[name]))
        losses = {name: _loss(kinds[name]) for name in ranked[:_SHOWN]}
        if rest := ranked[_SHOWN:]:
            losses[counted(len(rest), "other kind")] = sum(_loss(kinds[name]) for name in rest)
        rows = [[name, _share(loss / _loss(own))] for name, loss in losses.items()]
        exhibits = [exhibit for name in ranked[:_SHOWN] for exhibit in _example(agent, kinds[name])]
        blocks += [Grid((f"What {agent} does", ">Share of its loss"), rows)] if rows else []
        blocks += [*exhibits[:1], More("A position for each of its next kinds", exhibits[1:])] if exhibits else []
    return Section(_TITLES[decision], blocks, _EXPLANATION)


def _share(share: float) -> str:
    return "under 1%" if share < 0.01 else percent(share, 0)


def _named(kind: MistakeKind) -> str:
    better = f"{'another ' * (kind.move == kind.better)}'{kind.better}'"
    if kind.move == FORFEIT:
        return f"no legal answer where {better} is better"
    did = {"move": "'{}'", "silence": "lets '{}' pass", "objection": "advises '{}'"}[kind.kind].format(kind.move)
    return f"{did} where {better} is better"


def _example(agent: str, seen: Sequence[Seen]) -> list[Exhibit]:
    examples = [(where, kind.example) for where, kind in seen if kind.example]
    return [_exhibit(agent, *max(examples, key=lambda each: each[1].loss))] if examples else []


def _exhibit(agent: str, where: str, mistake: Mistake) -> Exhibit:
    played = "gives no legal move" if mistake.move == FORFEIT else f"plays '{mistake.move}'"
    better = f"'{mistake.better}'"
    if mistake.proposal is not None and mistake.move != FORFEIT:
        played = "lets" if mistake.kind == "silence" else f"advises '{mistake.move}' against"
        played += f" '{mistake.proposal}'" + " pass" * (mistake.kind == "silence")
        played += f" with {counted(mistake.advice_left, 'piece')} of advice left"
        better = "silence" if mistake.better == mistake.proposal else f"advising {better}"
    title = (
        f"{agent} {played} (best chance {percent(mistake.move_value)}); "
        f"{better} is better ({percent(mistake.better_value)})"
    )
    caption = f"One such position, met while playing {where}."
    return Exhibit(title, caption if where else "", str(mistake.state))
