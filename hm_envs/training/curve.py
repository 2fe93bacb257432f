"""The learning curve as a picture."""

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from hm_envs._files import replacing
from hm_envs.engine.registry import game_type
from hm_envs.reporting.wording import percent
from hm_envs.training.measure import companion
from hm_envs.training.run import Point, Run, unless_held


def draw_curve(run: Run, curve: list[Point]) -> None:
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    label = f"policy ({curve[-1].method}): {percent(curve[-1].win_rate)}"
    axes.plot([point.steps for point in curve], [point.win_rate for point in curve], marker=".", label=label)
    if (optimum := curve[-1].optimum) is not None:
        axes.axhline(optimum, color="0.3", linestyle="--", linewidth=1, label=f"best possible: {percent(optimum)}")
    if reached := [(point.steps, point.progress) for point in curve if point.progress is not None]:
        axes.plot(*zip(*reached, strict=True), linewidth=1, label=f"how far it gets: {percent(reached[-1][1], 1)}")
    title = f"{game_type(run.settings.game).title}, seed {run.settings.seed}"
    if partner := companion(run.settings):
        title += f", beside {partner}".replace("$", r"\$")
    measured = "win probability" + " and progress" * bool(reached)
    axes.set(title=title, xlabel="training steps", ylabel=measured, xlim=(0, None), ylim=(-0.03, 1.03))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    with unless_held(), replacing(run.folder / "curve.png") as file:
        figure.savefig(file, format="png")
