"""The sections of a balance report that compare variants."""

from collections.abc import Sequence

from hm_envs.balancing.data import Change, VariantRow
from hm_envs.balancing.players import SKILLS, TYPICAL, title_of
from hm_envs.engine.game import Game
from hm_envs.evaluation.outcomes import has_progress
from hm_envs.evaluation.scores import Interval
from hm_envs.reporting.blocks import Block, Cell, Dot, DotChart, Grid, More, Note, Section
from hm_envs.reporting.wording import between, decimal, percent

_CHARTED = 40  # variants
_COMPARED = ("perfect", TYPICAL)


def any_sampled(rows: Sequence[VariantRow]) -> bool:
    return any(row["method"] == "sampled" for row in rows)


def title_among(rows: Sequence[VariantRow], spec: str, game: Game) -> str:
    """Search is never passed off as perfect play."""
    if spec != "perfect" or not any_sampled(rows):
        return title_of(spec, game)
    return "Search" if all(row["method"] == "sampled" for row in rows) else "Perfect or search"


def interval_of(row: VariantRow, spec: str, of_progress: bool = False) -> Interval | None:
    intervals = row["progress_interval"] if of_progress else row["interval"]
    return (intervals[spec][0], intervals[spec][1]) if intervals else None


def wins_cell(row: VariantRow, spec: str) -> Cell:
    wins, interval = row["win_probability"][spec], interval_of(row, spec)
    return Cell(percent(wins, 1), between(interval, 0), wins) if interval else Cell.chance(wins)


def progress_cell(row: VariantRow, spec: str) -> Cell:
    progress = row["progress"][spec]
    return Cell(percent(progress, 1), between(interval_of(row, spec, of_progress=True), 0), progress)


def change_cell(value: float | None, interval: Sequence[float] | None) -> Cell:
    """In points."""
    ends = f"[{', '.join(f'{100 * end:+z.1f}' for end in interval)}]" if interval else ""
    return Cell("" if value is None else f"{100 * value:+z.1f}", ends)


def wins_grid(game: Game, rows: Sequence[VariantRow], specs: Sequence[str] = SKILLS) -> Grid:
    mixed = len({row["method"] for row in rows}) > 1

    def line(row: VariantRow) -> list[str | Cell]:
        finish = f"{game.finish_unit} {decimal(row['finish_when_won'], 2)}"
        if row["method"] == "sampled" and row["finish_when_won"] is None:
            finish = "no game won"
        elif not row["winnable"]:
            finish = "can't be won"
        figures = (wins_cell(row, spec) for spec in specs)
        return [row["name"], *figures, finish * (specs == SKILLS), row["method"] * mixed]

    titles = (">" + title_among(rows, spec, game) for spec in specs)
    best = title_among(rows, "perfect", game) if any_sampled(rows) else "Perfect play"
    return Grid(("Variant", *titles, f">{best} wins in", "Method"), list(map(line, rows)))


def _progress_grid(game: Game, rows: Sequence[VariantRow], specs: Sequence[str]) -> Grid:
    titles = (">" + title_among(rows, spec, game) for spec in specs)
    return Grid(("Variant", *titles), [[row["name"], *(progress_cell(row, spec) for spec in specs)] for row in rows])


def _others(rows: Sequence[VariantRow], own: Sequence[str]) -> list[str]:
    return [spec for spec in rows[0]["win_probability"] if spec not in (*SKILLS, *own)]


def wins(game: Game, rows: Sequence[VariantRow], own: Sequence[str]) -> Section:
    series = {
        title_among(rows, spec, game): [
            Dot("", row["name"], row["win_probability"][spec], interval_of(row, spec)) for row in rows
        ]
        for spec in SKILLS
    }
    others = _others(rows, own)
    files = Grid(("Variant", "Rules file"), [[row["name"], row["rules_file"]] for row in rows])
    use = Note("These files are beside this report. Give one to serve, play, balance, train or bench with --rules.")
    blocks: list[Block] = [
        *[DotChart("Games won", series)] * (len(rows) <= _CHARTED),
        wins_grid(game, rows),
        More("Tables that play by a rule of thumb", [wins_grid(game, rows, others)] if others else []),
        More("Play a variant, or look at it closely", [use, files]),
    ]
    explanation = (
        "Each table has one kind of player in every seat. The winning time is an average over the games that the best "
        "table wins."
    )
    return Section("How often each table wins", blocks, explanation)


def progress(game: Game, rows: Sequence[VariantRow], own: Sequence[str]) -> Section:
    if not (rows and has_progress(game)):
        return Section("", [])
    others = _others(rows, own)
    blocks: list[Block] = [
        _progress_grid(game, rows, SKILLS),
        More("Tables that play by a rule of thumb", [_progress_grid(game, rows, others)] if others else []),
    ]
    explanation = "The game's own measure of progress, at the end of the average game. A win counts as 100%."
    return Section("How far each table gets", blocks, explanation)


def changes_grid(game: Game, best: str, subject: str, rows: Sequence[tuple[str, dict[str, Change]]]) -> Grid:
    """`best` is what the table that never slips is called."""

    def cells(change: Change) -> list[Cell]:
        got_on = change_cell(change["progress"], change["progress_interval"]) if has_progress(game) else Cell("")
        return [change_cell(change["win_probability"], change["interval"]), got_on]

    titles = [f">{title}: {figure}" for title in (best, title_of(TYPICAL, game)) for figure in ("wins", "progress")]
    lines: list[list[str | Cell]] = [
        [name, *(cell for spec in _COMPARED for cell in cells(changes[spec]))] for name, changes in rows
    ]
    return Grid((subject, *titles), lines)


def differences(game: Game, rows: Sequence[VariantRow]) -> Section:
    """Exact figures can be compared at a glance, so only a report with sampled ones has this."""
    compared = [(row["name"], row["difference"]) for row in rows if row["difference"]]
    grid = changes_grid(game, title_among(rows, "perfect", game), "Variant", compared)
    explanation = (
        "Each variant less the starting rules. Both play the same deals, so much of the luck cancels. A change whose "
        "95% interval leaves out 0 is beyond chance."
    )
    return Section("What each variant changes, in points", [grid] * (any_sampled(rows) and bool(compared)), explanation)
