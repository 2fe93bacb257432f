"""A balance report in a designer's words: a short summary, and the whole page."""

from pathlib import Path

from hm_envs.balancing.added_layout import advice, own_tables
from hm_envs.balancing.data import BalanceData, TargetData, VariantRow
from hm_envs.balancing.grid import NEAR
from hm_envs.balancing.players import SKILLS, TYPICAL, title_of
from hm_envs.balancing.study_layout import StudyLayout
from hm_envs.engine.game import Game
from hm_envs.jobs.report import problems
from hm_envs.reporting.blocks import Block, Cell, Document, Dot, DotChart, Grid, More, Note, Section
from hm_envs.reporting.wording import changes, counted, decimal, percent, round_percent

_SIMULATED = (
    "Every figure is exact, and every player is simulated. A perfect table never errs. One that slips 1 in 4 plays "
    "perfectly, except that one move in four is any legal move, drawn at random. Real tables will differ."
)
_CHARTED, _SUMMARISED = 40, 25  # variants


def summary(game: Game, data: BalanceData, folder: Path) -> Document:
    sections, rows, target = [], data["variants"], data["target"]
    if data["study"]:
        sections = StudyLayout(game, rows[0], data["study"]).summary()
    elif rows:
        shown = rows[: 0 if target and len(rows) > _SUMMARISED else _SUMMARISED]
        rest = [Note(f"The report lists all {len(rows)}.")] * (len(shown) < len(rows))
        sections = [Section("How often each table wins", [_wins(game, shown), *rest]), *_target(game, target, folder)]
    return _document(game, data, sections, [])


def page(game: Game, data: BalanceData) -> Document:
    sections, author = [], game.presenter.author
    if data["study"]:
        sections = StudyLayout(game, data["variants"][0], data["study"]).page()
    elif data["variants"]:
        sections = [*_target(game, data["target"], Path()), _variants(game, data["variants"], data["tables"])]
    credit = [f"The game is by {author}, who have not endorsed this report."] if author else []
    return _document(game, data, sections, credit)


def _document(game: Game, data: BalanceData, sections: list[Section], credit: list[str]) -> Document:
    rules = changes(game.changed_rules) or "published rules"
    subtitle = f"{rules}, {counted(game.players, 'player')}" if data["study"] else f"variants of {rules}"
    notes = [_SIMULATED, *[game.caveat] * bool(game.caveat), *credit]
    return Document(
        f"Balance of {game.title}",
        subtitle,
        [*problems(data), own_tables(data), advice(game, data), *sections],
        notes,
        _answer(game, data),
    )


def _answer(game: Game, data: BalanceData) -> str:
    if not (rows := data["variants"]):
        return "Nothing could be solved: see why below."
    if target := data["target"]:
        best, title = target["closest"][0], title_of(target["table"], game)
        wins = f"{best['name']}, where the table “{title}” wins {percent(best['win_probability'])}"
        aim = round_percent(target["win_probability"])
        if abs(best["off_by"]) <= NEAR:
            return f"The fewest changes that come near {aim}: {wins}."
        return f"No variant comes near {aim}. The closest is {wins}."
    if not any(row["winnable"] for row in rows):
        return "Under these rules the game can't be won, by any play and from any deal."
    for spec in data["tables"][:1]:
        if own := sorted((row["win_probability"][spec], row["name"]) for row in rows if spec in row["win_probability"]):
            least, most = (f"{percent(wins)} ({name})" for wins, name in (own[0], own[-1]))
            return f"The table {spec} wins " + (f"from {least} to {most}." if len(own) > 1 else f"{least}.")
    if len(rows) == 1:
        perfect, slips, random = (percent(rows[0]["win_probability"][spec]) for spec in ("perfect", TYPICAL, "random"))
        a = "A" if data["study"] else f"With {rows[0]['name']}, a"
        return f"{a} perfect table wins {perfect}, one that slips 1 move in 4 wins {slips}, and random play {random}."

    def told(row: VariantRow) -> str:
        return f"{percent(row['win_probability'][TYPICAL])} ({row['name']})"

    hardest, *_, easiest = sorted(rows, key=lambda row: row["win_probability"][TYPICAL])
    return f"Players who make 1 move in 4 at random win from {told(hardest)} to {told(easiest)}."


def _wins(game: Game, rows: list[VariantRow], specs: tuple[str, ...] = SKILLS) -> Grid:
    finish = specs == SKILLS

    def line(row: VariantRow) -> list[str | Cell]:
        last = f"{game.finish_unit} {decimal(row['finish_when_won'], 2)}" if row["winnable"] else "can't be won"
        return [row["name"], *(Cell.chance(row["win_probability"][spec]) for spec in specs), last * finish]

    titles = (">" + title_of(spec, game) for spec in specs)
    return Grid(("Variant", *titles, ">Perfect play wins in"), list(map(line, rows)))


def _variants(game: Game, rows: list[VariantRow], own: list[str]) -> Section:
    series = {
        title_of(spec, game): [Dot("", row["name"], row["win_probability"][spec]) for row in rows] for spec in SKILLS
    }
    others = tuple(spec for spec in rows[0]["win_probability"] if spec not in (*SKILLS, *own))
    files = Grid(("Variant", "Rules file"), [[row["name"], row["rules_file"]] for row in rows])
    blocks: list[Block] = [
        *[DotChart("Games won", series)] * (len(rows) <= _CHARTED),
        _wins(game, rows),
        More("Tables that play by a rule of thumb", [_wins(game, rows, others)] if others else []),
        More(
            "Play a variant, or look at it closely",
            [
                Note(
                    "These files are beside this report. Give one to serve, play, balance, train or bench with --rules."
                ),
                files,
            ],
        ),
    ]
    explanation = (
        "Each table has one kind of player in every seat. The last column is the average over the games that perfect "
        "play wins."
    )
    return Section("How often each table wins", blocks, explanation)


def _target(game: Game, target: TargetData | None, folder: Path) -> list[Section]:
    if target is None:
        return []
    rows = [
        [
            row["name"],
            str(row["changes"]),
            percent(row["win_probability"]),
            f"{100 * row['off_by']:+z.1f}",
            str(folder / row["rules_file"]),
        ]
        for row in target["closest"]
    ]
    blocks: list[Block] = [Grid(("Variant", ">Changes", ">Wins", ">Points off", "Rules file"), rows)]
    if abs(target["closest"][0]["off_by"]) > NEAR:
        blocks.append(Note(f"No variant in this grid comes within {100 * NEAR:g} points: try a wider one."))
    title = f"Closest to the target: {title_of(target['table'], game)} wins {round_percent(target['win_probability'])}"
    explanation = (
        f"Variants within {100 * NEAR:g} points come first, by how few rules they change; then the closest of the rest."
    )
    return [Section(title, blocks, explanation)]
