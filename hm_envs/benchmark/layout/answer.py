"""What a benchmark found, in the sentences that open its report."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from hm_envs.benchmark.findings import Findings
from hm_envs.benchmark.results import Row
from hm_envs.benchmark.suite import CROSS_PLAY, SELF
from hm_envs.reporting.wording import between, changes, counted, listed, percent


def answer(findings: Findings) -> str:
    partnered = [row for row in findings.rows if row.group not in (SELF, CROSS_PLAY)]
    found = [*_positions(findings), *_alone(findings), *_partnered(partnered)]
    if findings.failures or findings.pending:
        found.append("Some scores are missing: see why below." if found else "No agent has a score: see why below.")
    return " ".join(found)


def _leaders(scores: Mapping[str, float], verb: str) -> tuple[str, str]:
    """One of the agents with the highest score, and the subject and verb of a sentence about all of those."""
    best = [agent for agent, score in scores.items() if score >= max(scores.values()) * (1 - 1e-9)]
    names = listed(best, "agent")
    if len(best) > 1:
        return best[0], f"{names} each {verb}"
    return best[0], f"{names} {'scores highest: it ' * (len(scores) > 1)}{verb}s"


def _positions(findings: Findings) -> Iterator[str]:
    if scores := {score.agent: score for score in findings.positions}:
        agent, lose = _leaders({agent: 1 - score.value_lost for agent, score in scores.items()}, "lose")
        best = scores[agent]
        yield (
            f"Over {counted(best.positions, 'position')}, {lose} {percent(best.value_lost)} of win probability a move, "
            f"where random play loses {percent(best.random_value_lost)}."
        )


def _alone(findings: Findings) -> Iterator[str]:
    if not (rows := [row for row in findings.rows if row.group == SELF]):
        return
    first = rows[0]
    scores = {row.agent: row.score for row in rows if (row.players, row.rules) == (first.players, first.rules)}
    if first.score.progress is not None and not any(score.win_probability for score in scores.values()):
        agent, get = _leaders({agent: score.progress or 0 for agent, score in scores.items()}, "get")
        yield f"In every seat, no game was won, and {get} {percent(scores[agent].progress, 1)} of the way."
        return
    agent, win = _leaders({agent: score.win_probability for agent, score in scores.items()}, "win")
    best, rules = scores[agent], "" if first.rules == findings.game.changed_rules else f" with {changes(first.rules)}"
    wins = f"{percent(best.win_probability)} {between(best.interval)}".strip()
    ceiling = "" if best.ceiling is None else f", and the best possible is {percent(best.ceiling)}"
    yield f"In every seat{rules}, {win} {wins} of games{ceiling}."


def _partnered(rows: Sequence[Row]) -> Iterator[str]:
    """Only agents that met every partner are compared."""
    if not (rows := [row for row in rows if row.score.share is not None] or rows):
        return
    met = {(row.partner, row.players) for row in rows}
    own = {agent: [row for row in rows if row.agent == agent] for agent in dict.fromkeys(row.agent for row in rows)}
    means = {
        agent: fmean(row.score.win_probability if row.score.share is None else row.score.share for row in played)
        for agent, played in own.items()
        if len(played) >= len(met)
    }
    if means:
        agent, win = _leaders(means, "win")
        about = "about " * any(row.score.interval is not None for row in own[agent])
        games = "games" if rows[0].score.share is None else "the games that can be won (its share)"
        partners = listed(list(dict.fromkeys(row.partner for row in rows)), "simulated partner")
        yield f"Beside {partners}, {win} {about}{percent(means[agent])} of {games}{', on average' * (len(met) > 1)}."
