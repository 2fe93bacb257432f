"""A balance report in a designer's words: a short summary, and the whole page."""

from pathlib import Path

from hm_envs.balancing.data import BalanceData, TargetData, VariantRow
from hm_envs.balancing.grid import NEAR
from hm_envs.balancing.players import SKILLS, SimulatedPlayer
from hm_envs.balancing.study_layout import StudyLayout, chance
from hm_envs.games.game import Game
from hm_envs.jobs.report import problems
from hm_envs.reporting.blocks import Block, Cell, Document, Dot, DotChart, Grid, More, Note, Section
from hm_envs.reporting.wording import changes, counted, percent

_SIMULATED = (
    "Every figure is exact, and every player is simulated. A perfect table never errs. One that slips 1 in 4 plays "
    "perfectly, except that one move in four is any legal move, drawn at random. Real tables will differ."
)
_CHARTED, _SUMMARISED = 40, 25  # variants


def documents(game: Game, data: BalanceData, folder: Path) -> tuple[Document, Document]:
    summary, page = problems(data), problems(data)
    if data["study"]:
        study = StudyLayout(game, data["variants"][0], data["study"])
        summary += study.summary()
        page += study.page()
    elif data["variants"]:
        target = data["target"]
        shown = data["variants"][: 0 if target and len(data["variants"]) > _SUMMARISED else _SUMMARISED]
        rest = [Note(f"The report lists all {len(data['variants'])}.")] * (len(shown) < len(data["variants"]))
        if any(0 < row["win_probability"]["perfect"] < 0.999 for row in shown):
            rest.append(Note("In the last column, a loss counts as one past the deadline."))
        summary += [Section("How often each table wins", [_wins(game, shown), *rest]), *_target(game, target, folder)]
        page += [*_target(game, target, Path()), _variants(game, data["variants"])]
    title = f"Balance of {game.title}"
    rules = changes(game.changed_rules) or "published rules"
    subtitle = f"{rules}, {counted(game.players, 'player')}" if data["study"] else f"variants of {rules}"
    notes = [_SIMULATED, *[game.caveat] * bool(game.caveat)]
    author = game.presenter.author
    credit = [f"The game is by {author}, who have not endorsed this report."] if author else []
    return Document(title, subtitle, summary, notes), Document(title, subtitle, page, notes + credit)


def _wins(game: Game, rows: list[VariantRow], specs: tuple[str, ...] = SKILLS) -> Grid:
    finish = specs == SKILLS

    def line(row: VariantRow) -> list[str | Cell]:
        last = f"{game.finish_unit} {row['expected_finish']:.2f}" if row["winnable"] else "can't be won"
        return [row["name"], *(chance(row["win_probability"][spec]) for spec in specs), last * finish]

    titles = (">" + SimulatedPlayer.of(spec, game).title for spec in specs)
    return Grid(("Variant", *titles, ">Perfect play ends in"), list(map(line, rows)))


def _variants(game: Game, rows: list[VariantRow]) -> Section:
    series = {
        SimulatedPlayer.of(spec, game).title: [Dot("", row["name"], row["win_probability"][spec]) for row in rows]
        for spec in SKILLS
    }
    others = tuple(spec for spec in rows[0]["win_probability"] if spec not in SKILLS)
    files = Grid(("Variant", "Rules file"), [[row["name"], row["rules_file"]] for row in rows])
    blocks: list[Block] = [
        *[DotChart("Games won", series)] * (len(rows) <= _CHARTED),
        _wins(game, rows),
        More("Tables that play by a rule of thumb", [_wins(game, rows, others)]),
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
        "Each table has one kind of player in every seat. The last column is the average over all games, in which a "
        "loss counts as one past the deadline."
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
    player = SimulatedPlayer.of(target["table"], game)
    title = f"Closest to the target: {player.title} wins {100 * target['win_probability']:g}%"
    explanation = (
        f"Variants within {100 * NEAR:g} points come first, by how few rules they change; then the closest of the rest."
    )
    return [Section(title, blocks, explanation)]
