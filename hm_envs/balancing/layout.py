"""A balance report in a designer's words: a short summary, and the whole page."""

from pathlib import Path

from hm_envs.balancing import sampled_layout, targets_layout, variants_layout
from hm_envs.balancing.added_layout import advice, own_tables
from hm_envs.balancing.data import BalanceData, VariantRow
from hm_envs.balancing.players import TYPICAL
from hm_envs.balancing.study_layout import StudyLayout
from hm_envs.balancing.variants_layout import any_sampled
from hm_envs.engine.game import Game
from hm_envs.evaluation.outcomes import has_progress
from hm_envs.jobs.report import problems
from hm_envs.reporting.blocks import Document, Note, Section
from hm_envs.reporting.wording import changes, counted, percent

_EXACT = (
    "Every figure is exact, and every player is simulated. A perfect table never errs. One that slips 1 in 4 plays "
    "perfectly, except that one move in four is any legal move, drawn at random. Real tables will differ."
)
_SAMPLED = (
    "Figures with a 95% interval in brackets are estimates, from {games} of seed {seed}. There, search:{effort} "
    "stands in for perfect play, which may win more often than that interval says. Every player is simulated. One that "
    "slips 1 in 4 draws one move in four at random. Real tables will differ."
)
_SUMMARISED = 25  # variants
_HARDLY_EVER = 0.01  # with fewer wins than this, progress says more


def summary(game: Game, data: BalanceData, folder: Path) -> Document:
    sections, rows = [], data["variants"]
    if data["study"]:
        sections = StudyLayout(game, rows[0], data["study"]).summary()
    elif data["sampled_study"]:
        sections = sampled_layout.sections(game, rows[0], data["sampled_study"])
    elif rows:
        shown = rows[: 0 if data["targets"] and len(rows) > _SUMMARISED else _SUMMARISED]
        rest = [Note(f"The report lists all {len(rows)}.")] * (len(shown) < len(rows))
        sections = [Section("How often each table wins", [variants_layout.wins_grid(game, shown), *rest])]
        if any_sampled(rows) or _hardly_won(rows):
            sections += [
                variants_layout.progress(game, shown, data["tables"]),
                variants_layout.differences(game, shown),
            ]
        sections += targets_layout.sections(game, data, folder)
    return _document(game, data, sections, [])


def page(game: Game, data: BalanceData) -> Document:
    sections, rows, author = [], data["variants"], game.presenter.author
    if data["study"]:
        sections = StudyLayout(game, rows[0], data["study"]).page()
    elif data["sampled_study"]:
        sections = sampled_layout.sections(game, rows[0], data["sampled_study"])
    elif rows:
        sections = [
            *targets_layout.sections(game, data, Path()),
            variants_layout.wins(game, rows, data["tables"]),
            variants_layout.progress(game, rows, data["tables"]),
            variants_layout.differences(game, rows),
        ]
    credit = [f"The game is by {author}, who have not endorsed this report."] if author else []
    return _document(game, data, sections, credit)


def _document(game: Game, data: BalanceData, sections: list[Section], credit: list[str]) -> Document:
    rules = changes(game.changed_rules) or "published rules"
    closely = data["study"] or data["sampled_study"]
    subtitle = f"{rules}, {counted(game.players, 'player')}" if closely else f"variants of {rules}"
    sampled = _SAMPLED.format(games=counted(data["games"], "game"), seed=data["seed"], effort=data["effort"])
    notes = [sampled if any_sampled(data["variants"]) else _EXACT, *[game.caveat] * bool(game.caveat), *credit]
    return Document(
        f"Balance of {game.title}",
        subtitle,
        [*problems(data), own_tables(data), advice(game, data), *sections],
        notes,
        _answer(game, data),
    )


def _hardly_won(rows: list[VariantRow]) -> bool:
    return all(row["win_probability"][TYPICAL] < _HARDLY_EVER for row in rows)


def _answer(game: Game, data: BalanceData) -> str:
    if not (rows := data["variants"]):
        return "Nothing could be measured: see why below."
    if data["targets"]:
        return targets_layout.answer(game, data)
    if not (has_progress(game) and _hardly_won(rows)):
        return _who_wins(data)
    progress = _range([(row["progress"][TYPICAL], row) for row in rows])
    return f"{_who_wins(data)} The table that slips 1 in 4 gets {progress} of the way."


def _range(figures: list[tuple[float, VariantRow]]) -> str:
    def told(value: float, row: VariantRow) -> str:
        return f"{_about(value, row)} ({row['name']})"

    ordered = sorted(figures, key=lambda each: each[0])
    return f"from {told(*ordered[0])} to {told(*ordered[-1])}" if len(ordered) > 1 else told(*ordered[0])


def _about(value: float, row: VariantRow) -> str:
    return percent(value) if row["method"] == "exact" else f"about {percent(value, 1)}"


def _who_wins(data: BalanceData) -> str:
    rows = data["variants"]
    if all(row["winnable"] is False for row in rows):
        return "Under these rules the game can't be won, by any play and from any deal."
    if not any(row["winnable"] for row in rows):
        return "No table won any of its games."
    for spec in data["tables"][:1]:
        if own := [(row["win_probability"][spec], row) for row in rows if spec in row["win_probability"]]:
            return f"The table {spec} wins {_range(own)}."
    if len(rows) > 1:
        wins = _range([(row["win_probability"][TYPICAL], row) for row in rows])
        return f"Players who make 1 move in 4 at random win {wins}."
    (row,) = rows
    best, slips, random = (_about(row["win_probability"][spec], row) for spec in ("perfect", TYPICAL, "random"))
    a = "A" if data["study"] or data["sampled_study"] else f"With {row['name']}, a"
    table = "perfect table" if row["method"] == "exact" else "table that searches"
    return f"{a} {table} wins {best}, one that slips 1 move in 4 wins {slips}, and random play {random}."
