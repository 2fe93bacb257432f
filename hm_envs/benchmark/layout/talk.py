"""The parts of a report on advice and on games together."""

from collections import defaultdict

import numpy as np

from hm_envs.benchmark.findings import Findings
from hm_envs.benchmark.results import Row
from hm_envs.benchmark.suite import CROSS_PLAY
from hm_envs.reporting.blocks import Block, Cell, Curve, Curves, Grid, Section
from hm_envs.reporting.wording import NONE, between, counted, percent


def advice_section(findings: Findings) -> Section:
    groups: dict[tuple[str, str, int], list[Row]] = defaultdict(list)
    for row in findings.rows:
        if row.score.by_advice and row.group != CROSS_PLAY and (row.agent, row.group, row.players) not in findings.gaps:
            pooled = row.partner.startswith(f"pool:{row.group}")
            groups[row.agent, f"the {row.group} pool" if pooled else row.partner, row.players].append(row)
    cells: list[list[str | Cell]] = []
    for (agent, partners, players), rows in groups.items():
        figures = [[(each.ceiling, each.win_probability) for each in row.score.by_advice] for row in rows]
        ceilings, wins = np.array(figures, float).mean(axis=0).T  # a figure that sampling doesn't give becomes NaN
        wins[-1] = np.mean([row.score.win_probability for row in rows])
        spent = f"{np.mean([row.score.advice_spent for row in rows]):.2f}"
        for pieces in range(len(wins)):
            last = spent if pieces == len(wins) - 1 else ""
            names = [agent, partners, str(players)] if pieces == 0 else ["", "", ""]
            cells.append([*names, str(pieces), *_with_gain(wins, pieces), *_with_gain(ceilings, pieces), last])
    columns = ("Agent", "Partners", ">Players", ">Pieces", ">Wins", ">Gain", ">Ceiling", ">Ceiling's gain", ">Spent")
    explanation = (
        "A gain is what that piece adds, in points of win probability. Spent is the pieces used in an average game, "
        "while it can still be won."
    )
    return Section("What each piece of advice is worth", [Grid(columns, cells)] if cells else [], explanation)


def _with_gain(figures: np.typing.NDArray[np.float64], pieces: int) -> list[str]:
    gain = figures[pieces] - figures[pieces - 1] if pieces else np.nan
    shown = NONE if np.isnan(figures[pieces]) else percent(float(figures[pieces]))
    return [shown, "" if np.isnan(gain) else f"{100 * gain:+.1f}"]


def together_section(findings: Findings) -> Section:
    counts = sorted({row.together for row in findings.rows})
    lines: dict[tuple[str, str, int], list[tuple[float, float, float, float]]] = defaultdict(list)
    for each in sorted(findings.summaries, key=lambda each: each.together) if len(counts) > 1 else ():
        partners = each.worst_partner if each.partners == 1 else f"{each.partners} {each.group} partners"
        low, high = each.mean_interval or (each.mean_share, each.mean_share)
        lines[each.agent, partners, each.players].append((each.together, each.mean_share, low, high))
    curves = [
        Curve(name=agent, panel=f"beside {partners}, {counted(players, 'player')}", points=points)
        for (agent, partners, players), points in lines.items()
    ]
    cells: list[list[str | Cell]] = [
        [
            *(agent, partners, str(players)),
            *(Cell(percent(share), between((low, high) if low < high else None)) for _, share, low, high in points),
        ]
        for (agent, partners, players), points in lines.items()
    ]
    blocks: list[Block] = [
        Curves(axis="share of the ceiling", x_axis="games already played together", curves=curves),
        Grid(("Agent", "Partners", ">Players", *(f">After {count}" for count in counts)), cells),
    ]
    explanation = "The agent keeps its seat, its partners and its memory from one game to the next."
    return Section("As it gets to know its partners", blocks if cells else [], explanation)
