"""One table of agents by partners, small enough for a paper."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from hm_envs.benchmark.findings import Findings
from hm_envs.benchmark.suite import SELF
from hm_envs.evaluation.scores import Interval
from hm_envs.reporting.blocks import Cell, Grid, Section
from hm_envs.reporting.wording import NONE, between, percent

_Entry = tuple[str, str, int, dict[str, Any], float, Interval | None]  # agent, group, players, rules and the figure


def overview(findings: Findings) -> Section:
    """A recipe's training seeds have one row. Every seat is shown at one player count, which seldom matters there."""
    game, table, columns = findings.game, defaultdict[str, dict[str, Cell]](dict), dict[str, bool]()
    for agent, group, players, rules, figure, interval in _entries(findings):
        variant = findings.variant_of(rules)
        if group != SELF or players == game.players:
            column = f"alone, {variant}".removesuffix(", ") if group == SELF else f"{group}, {players}p"
            table[agent][column], columns[column] = Cell(percent(figure, 1), between(interval, 1)), group == SELF
    shown = sorted(columns, key=lambda column: not columns[column])
    rows = [[Cell(agent), *(own.get(column, Cell(NONE)) for column in shown)] for agent, own in table.items()]
    explanation = (
        "Alone, the figure is the win rate in every seat. Beside partners, it is the mean share of the ceiling, and 2p "
        "means two players. Training seeds have their interquartile mean."
    )
    grid = Grid(("Agent", *(f">{column}" for column in shown)), rows)
    return Section("Agents by partners", [grid] if len(shown) > 1 else [], explanation)


def _entries(findings: Findings) -> Iterator[_Entry]:
    summed = {seed for each in findings.seed_summaries for seed in findings.families[each.agent]}
    for row in findings.rows:
        if row.group == SELF and row.agent not in summed:
            yield row.agent, SELF, row.players, row.rules, row.score.win_probability, row.score.interval
    for each in findings.summaries:
        if each.agent not in summed:
            yield each.agent, each.group, each.players, {}, each.mean_share, each.mean_interval
    for seeds in findings.seed_summaries:
        yield seeds.agent, seeds.group, seeds.players, seeds.rules, seeds.interquartile_mean, seeds.interval
