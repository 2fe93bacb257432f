"""What a report shows, and in which order. The terminal and the page both follow it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hm_envs.benchmark.data import notes
from hm_envs.benchmark.findings import Findings
from hm_envs.benchmark.layout.answer import answer
from hm_envs.benchmark.layout.mistakes import Seen, mistake_sections
from hm_envs.benchmark.layout.overview import overview
from hm_envs.benchmark.layout.statistics import differences, performance, verdict
from hm_envs.benchmark.layout.talk import advice_section, together_section
from hm_envs.benchmark.results import POSITIONS, UNLOADED, Row
from hm_envs.benchmark.suite import CROSS_PLAY, SELF
from hm_envs.benchmark.summaries import latest
from hm_envs.evaluation.scores import Interval, Score
from hm_envs.reporting.blocks import Block, Cell, Document, Dot, DotChart, Exhibit, Grid, More, Note, Section
from hm_envs.reporting.wording import NONE, between, changes, counted, listed, percent

_UNSOLVED = (
    "These rules are too large to solve, so there is no ceiling and no share. The agent search shows what good play "
    "can win. Progress is how far the average game gets, with a win as 100%."
)


def document(findings: Findings) -> Document:
    game, together = findings.game, together_section(findings)
    comparisons, profiles = findings.comparisons, findings.profiles if findings.compares else []
    findings = replace(findings, rows=latest(findings.rows))
    about = [changes(game.changed_rules) or "published rules", f"suite {findings.suite}" if findings.suite else ""]
    about += [findings.prompt or "", findings.reader or ""]
    for row in findings.rows[:1]:
        about += [f"{counted(row.advice, 'piece')} of advice, heeded {row.heed:.0%} of the time" * bool(row.advice)]
        about += [f"after {counted(row.together, 'game')} together" * bool(row.together)]
    footnotes = notes(findings)
    if any(row.score.method == "sampled" for row in findings.rows):
        footnotes.insert(
            0, f"Sampled rows are estimates from the games of seed {findings.seed}, with 95% intervals in brackets."
        )
    if any(row.score.ceiling == 0 for row in findings.rows):
        footnotes.insert(0, "Where the ceiling is 0, no play can win, so there is no share.")
    if findings.unsolved:
        footnotes.insert(0, _UNSOLVED)
    elif any(row.score.ceiling is None for row in findings.rows):
        footnotes.insert(0, "Beside a partner that can't be scored exactly, there is no ceiling and no share.")
    sections = [section(findings) for section in (_failures, _pending, overview, _positions, _alone, _partnered)]
    sections += [advice_section(findings), together, _seeds(findings), differences(comparisons), performance(profiles)]
    sections += [_cross_play(findings), _tokens(findings)]
    sections += mistake_sections(_mistakes(findings))
    asked = [
        *_agents(findings),
        *(each.agent for each in findings.failures),
        *(each.agent for each in findings.pending),
    ]
    title = f"{listed(list(dict.fromkeys(asked)), 'agent')}, scored at {game.title}"
    told = [each for each in comparisons if each.other == comparisons[0].other and each.rules == game.changed_rules][
        -1:
    ]
    subtitle = ", ".join(filter(None, about))
    return Document(title, subtitle, sections, footnotes, " ".join([answer(findings), *map(verdict, told)]))


def _figure(value: float | None, interval: Interval | None) -> Cell:
    return Cell(percent(value), between(interval))


def _progress(score: Score) -> Cell:
    return Cell("") if score.progress is None else Cell(percent(score.progress, 1), between(score.progress_interval, 1))


def _solved_only(findings: Findings, *figures: float | None) -> list[str]:
    """Empty cells, which a grid leaves out, if the rules could not be solved."""
    return [percent(figure) * (not findings.unsolved) for figure in figures]


def _method(score: Score) -> str:
    forfeits = f", {score.forfeits} forfeited" if score.forfeits else ""
    return f"{score.method}, {score.games:,} games{forfeits}" if score.games else score.method


def _table(players: int, variant: str = "") -> str:
    return counted(players, "player") + (f", {variant}" if variant else "")


def _where(partner: str, players: int, variant: str = "") -> str:
    if partner == UNLOADED:
        return "to load"
    if partner == POSITIONS:
        return "on the set of positions"
    return f"{'in every seat' if partner == SELF else f'beside {partner}'}, {_table(players, variant)}"


def _agents(findings: Findings) -> list[str]:
    return list(dict.fromkeys([*(row.agent for row in findings.rows), *(score.agent for score in findings.positions)]))


def _series(findings: Findings, dots: Iterable[tuple[str, Dot]]) -> dict[str, list[Dot]]:
    """Every agent gets a series, so that it keeps its colour from chart to chart."""
    series: dict[str, list[Dot]] = {agent: [] for agent in _agents(findings)}
    for agent, dot in dots:
        series[agent].append(dot)
    return series


def _failures(findings: Findings) -> Section:
    blocks = [
        Exhibit(f"{failure.agent} failed {_where(failure.partner, failure.players)}", "", failure.message)
        for failure in findings.failures
    ]
    explanation = "An agent that fails keeps its earlier scores, and plays no more. None of its moves was replaced."
    return Section("Failures", blocks, explanation, alarming=True)


def _pending(findings: Findings) -> Section:
    rows = [
        [
            each.agent,
            each.partner,
            str(each.players),
            findings.variant_of(each.rules),
            f"{each.pending} of {each.total}",
        ]
        for each in findings.pending
    ]
    errors = dict.fromkeys(each.message for each in findings.pending)
    blocks: list[Block] = [
        Note("A service error left these unfinished. They have no score until a resumed run completes them."),
        Grid(("Agent", "Partner", ">Players", "Rules", ">Pending"), rows),
        *(Exhibit("The service's error", "", message) for message in list(errors)[:3]),
    ]
    return Section("Pending", blocks if rows else [], alarming=True)


def _tokens(findings: Findings) -> Section:
    rows = [[each.agent, f"{each.calls:,}", f"{each.prompt:,}", f"{each.completion:,}"] for each in findings.tokens]
    grid = Grid(("Agent", ">Calls", ">Prompt tokens", ">Completion tokens"), rows)
    explanation = "As the service counted them. They include cut-off answers, and the calls made before a resume."
    return Section("Tokens used", [grid] if rows else [], explanation)


def _positions(findings: Findings) -> Section:
    scores = findings.positions
    if not scores:
        return Section("", [])
    rows = [
        [score.agent, percent(score.value_lost), percent(score.best_moves), str(score.illegal), score.method]
        for score in scores
    ]
    line, guessing = counted(scores[0].positions, "position"), scores[0].random_value_lost
    series = {score.agent: [Dot("", line, score.value_lost)] for score in scores}
    blocks: list[Block] = [
        Grid(("Agent", ">Mean value lost", ">Best moves", ">Illegal answers", "Method"), rows),
        Note(f"Over these {line}, perfect play loses 0% and random play {percent(guessing)}."),
        DotChart("mean win probability lost (less is better)", series, "random play", [Dot("", line, guessing)]),
    ]
    explanation = "Each move is scored by the win probability that it gives away, with perfect play after it."
    return Section("Positions where the choice matters", blocks, explanation)


def _alone(findings: Findings) -> Section:
    rows = [row for row in findings.rows if row.group == SELF]
    unit = findings.game.finish_unit
    cells: list[list[str | Cell]] = []
    dots, best = [], []
    for row in rows:
        score, variant = row.score, findings.variant_of(row.rules)
        wins = _figure(score.win_probability, score.interval)
        figures: list[str | Cell] = [
            _progress(score),
            *_solved_only(findings, score.ceiling, score.share),
            f"{score.pace:.2f}",
        ]
        cells.append([row.agent, str(row.players), variant, wins, *figures, _method(score)])
        dots.append((row.agent, Dot("", _table(row.players, variant), score.win_probability, score.interval)))
        if score.ceiling is not None:
            best.append(Dot("", _table(row.players, variant), score.ceiling))
    blocks: list[Block] = [
        DotChart("win probability", _series(findings, dots), "best possible", best),
        Grid(
            ("Agent", ">Players", "Rules", ">Wins", ">Progress", ">Ceiling", ">Share", f">Pace ({unit})", "Method"),
            cells,
        ),
    ]
    explanation = f"The agent decides for the whole table. Pace is the expected {unit} of the win; a loss counts as "
    return Section("In every seat", blocks if rows else [], explanation + "one past the deadline.")


def _partnered(findings: Findings) -> Section:
    rows = [row for row in findings.rows if row.group not in (SELF, CROSS_PLAY)]
    dots, marks = [], []
    for row in rows:
        if row.score.share is not None and row.perfect_share is not None:
            place = _table(row.players), row.partner.removeprefix("pool:")
            dots.append((row.agent, Dot(*place, row.score.share, row.score.share_interval)))
            if not row.advice:  # with it, the two are shares of different ceilings
                marks.append(Dot(*place, row.perfect_share))
    summaries = [summary for summary in findings.summaries if summary.partners > 1]
    cells: list[list[str | Cell]] = [
        [
            *(each.agent, f"{each.group} ({each.partners})", str(each.players)),
            *(_figure(each.mean_share, each.mean_interval), percent(each.perfect_mean_share)),
            *(percent(each.worst_share), percent(each.perfect_share_beside_worst)),
            each.worst_partner.removeprefix(f"pool:{each.group}:"),
            each.method,
        ]
        for each in summaries
    ]
    columns = (
        ">Mean share",
        _perfects(rows, "mean"),
        ">Worst share",
        _perfects(rows, "there"),
        "Worst partner",
        "Method",
    )
    # A suite's many rows fold away behind their summaries. Rows asked for by name, or in no summary, stay in view.
    summed = {(each.agent, each.group, each.players) for each in summaries if findings.suite}
    loose = [row for row in rows if (row.agent, row.group, row.players) not in summed or row.score.share is None]
    blocks: list[Block] = [
        Grid(("Agent", "Partners", ">Players", *columns), cells),
        DotChart("share of the ceiling", _series(findings, dots), "perfect, in the same seat", marks),
        _each_partner(findings, loose),
        More(f"All {len(rows)} rows", [_each_partner(findings, rows)] if len(loose) < len(rows) else []),
    ]
    explanation = (
        "The ceiling is the best win rate that any agent could have beside that partner. The share is the agent's win "
        "rate divided by the ceiling. Perfect play assumes that partners never slip, so it can be beaten."
    )
    return Section("In one seat, beside partners", blocks if rows else [], explanation * (not findings.unsolved))


def _perfects(rows: Sequence[Row], figure: str = "share") -> str:
    return f">Perfect's {figure}" + ", with no advice" * any(row.advice for row in rows)


def _each_partner(findings: Findings, rows: Sequence[Row]) -> Grid:
    cells: list[list[str | Cell]] = [
        [
            *(row.agent, row.partner, str(row.players), _figure(row.score.win_probability, row.score.interval)),
            _progress(row.score),
            *_solved_only(findings, row.score.ceiling, row.score.share, row.perfect_share),
            _method(row.score),
        ]
        for row in rows
    ]
    return Grid(
        ("Agent", "Partner", ">Players", ">Wins", ">Progress", ">Ceiling", ">Share", _perfects(rows), "Method"), cells
    )


def _seeds(findings: Findings) -> Section:
    cells: list[list[str | Cell]] = [
        [
            *(each.agent, str(each.seeds), each.group, str(each.players), findings.variant_of(each.rules)),
            *(each.measure.replace("_", " "), _figure(each.interquartile_mean, each.interval)),
        ]
        for each in findings.seed_summaries
    ]
    grid = Grid(("Agent", ">Seeds", "Partners", ">Players", "Rules", "Measure", ">Interquartile mean"), cells)
    blocks: list[Block] = [grid]
    names = [[name, findings.specs.get(name, "")] for seeds in findings.families.values() for name in seeds]
    blocks.append(More("Which seed is which", [Grid(("Name", "Agent"), names)]))
    explanation = "The mean of the middle half of all the seeds' scores, with a 95% interval for these partners."
    return Section("Over training seeds", blocks if cells else [], explanation)


def _cross_play(findings: Findings) -> Section:
    scores = {(row.agent, row.partner): row.score for row in findings.rows if row.group == CROSS_PLAY}
    agents = list(dict.fromkeys(name for pair in scores for name in pair))

    # Shaded from the lowest to the highest, unless they hardly differ.
    wins = [score.win_probability for score in scores.values()] or [0.0]
    low, spread = min(wins), max(max(wins) - min(wins), 0.05)

    def cell(score: Score | None) -> Cell:
        if score is None:
            return Cell(NONE)
        return Cell(percent(score.win_probability), between(score.interval), (score.win_probability - low) / spread)

    # Columns go by number, since names can be long.
    cells: list[list[str | Cell]] = [
        [f"{i}. {agent}", *(cell(scores.get((agent, partner))) for partner in agents)]
        for i, agent in enumerate(agents, 1)
    ]
    blocks: list[Block] = [
        Grid(("Agent", *(f">beside {i + 1}" for i in range(len(agents)))), cells),
        Note("A figure with an interval is sampled, and the others are exact."),
    ]
    explanation = "The row's agent holds one seat, and the column's holds the others."
    title = f"Cross-play: win probability with {_table(findings.game.players)}"
    return Section(title, blocks if scores else [], explanation)


def _mistakes(findings: Findings) -> dict[str, list[Seen]]:
    seen: dict[str, list[Seen]] = {agent: [] for agent in _agents(findings)}
    for row in findings.rows:
        where = _where(row.partner, row.players, findings.variant_of(row.rules))
        seen[row.agent] += [Seen(where, kind) for kind in row.score.mistake_kinds]
    for score in findings.positions:
        seen[score.agent] += [Seen("", kind) for kind in score.mistake_kinds]
    return seen
