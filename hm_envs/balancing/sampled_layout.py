"""The close look at one set of rules that is not solved."""

from hm_envs.balancing.data import SampledStudy, VariantRow
from hm_envs.balancing.players import SKILLS, built_in
from hm_envs.balancing.study_layout import endings_chart
from hm_envs.balancing.variants_layout import changes_grid, progress_cell, title_among, wins_cell
from hm_envs.engine.game import Game
from hm_envs.evaluation.outcomes import has_progress
from hm_envs.reporting.blocks import Cell, Grid, Note, Section
from hm_envs.reporting.wording import decimal

_LEFT_OUT = (
    "The hardest deals, the worth of each move, and whose decisions matter are shown only for rules that are solved. "
    "To see what a rule does, compare its values with --vary."
)


def sections(game: Game, own: VariantRow, study: SampledStudy) -> list[Section]:
    # The designer's own tables have a section to themselves.
    titles = {spec: title_among([own], spec, game) for spec in own["win_probability"] if built_in(spec, game)}
    others = sorted((spec for spec in titles if spec not in SKILLS), key=lambda spec: -own["win_probability"][spec])

    def line(spec: str) -> list[str | Cell]:
        endings, habit = study["tables"][spec], game.styles.get(spec.removeprefix("style:"), "")
        progress = progress_cell(own, spec) if has_progress(game) else ""
        lengths = decimal(endings["finish_when_won"], 2), decimal(endings["moves"])
        return [titles[spec], wins_cell(own, spec), progress, *lengths, habit]

    columns = ("Table", ">Wins", ">Progress", f">Winning {game.finish_unit}", ">Moves a game", "Habit")
    grids = [Grid(columns, list(map(line, specs))) for specs in (SKILLS, others)]
    chart = endings_chart(game, {titles[spec]: study["tables"][spec] for spec in (*SKILLS, *others)})
    parts = [(part["name"], part["difference"]) for part in study["parts"]]
    return [
        Section(
            "Who wins",
            [*grids, Note(_LEFT_OUT)],
            "Each table has one kind of player in every seat."
            + " Progress is how far the average game gets, with a win as 100%." * has_progress(game),
        ),
        Section("How games end", [chart], "When each table wins, and when it loses."),
        Section(
            "What each part adds, in points",
            [changes_grid(game, titles["perfect"], "", parts)] * bool(parts),
            "The game with one part taken out, less the whole game.",
        ),
    ]
