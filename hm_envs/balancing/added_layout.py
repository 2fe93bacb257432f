"""The sections of a balance report on a designer's own tables, and on advice."""

from hm_envs.balancing.data import BalanceData
from hm_envs.balancing.players import title_of
from hm_envs.balancing.variants_layout import interval_of
from hm_envs.engine.game import Game
from hm_envs.reporting.blocks import Block, Cell, Dot, DotChart, Grid, Section
from hm_envs.reporting.wording import between, counted, percent

_CHARTED = 40  # variants


def own_tables(data: BalanceData) -> Section:
    cells: list[list[str | Cell]] = []
    series: dict[str, list[Dot]] = {}
    for spec in data["tables"]:
        for row in (row for row in data["variants"] if spec in row["win_probability"]):
            wins, known = row["win_probability"][spec], row.get("predictions", {}).get(spec)
            interval = (known["low"], known["high"]) if known else interval_of(row, spec)
            games, won = (known["observed_games"], known["observed_wins"]) if known else (0, 0)
            observed = f"{won / games:.0%} ({won} of {games})" if games else ""
            cells.append([spec, row["name"], Cell(percent(wins), between(interval)), observed])
            series.setdefault(spec, []).append(Dot("", row["name"], wins, interval))
    blocks: list[Block] = [Grid(("Table", "Variant", ">Wins", ">Observed"), cells)]
    blocks += [DotChart("Games won", series)] * (1 < len(data["variants"]) <= _CHARTED)
    explanation = (
        "Each plays every seat. For a fitted model, the figure is a prediction for the people it was fitted to, with a "
        "90% interval. Observed are their own games under those very rules, with no AI, hint or take-back."
    )
    return Section("How often your tables win", blocks if cells else [], explanation)


def advice(game: Game, data: BalanceData) -> Section:
    cells: list[list[str | Cell]] = [
        [
            *(row["name"], title_of(spec, game), *map(percent, (row["win_probability"][spec], wins[0], wins[-1]))),
            f"{100 * (wins[-1] - wins[0]):+z.1f}",
        ]
        for row in data["variants"]
        for spec, wins in row.get("with_advice", {}).items()
    ]
    pieces = counted(data["advice"], "piece")
    columns = (
        "Variant",
        "Table",
        ">By itself",
        ">With a silent expert",
        f">Who gives {pieces} of advice",
        ">Points gained",
    )
    explanation = (
        f"One of the {game.players} seats goes to an expert who knows how the others play. The last column is what its "
        f"advice adds, if that is taken {data['heed']:.0%} of the time: an assumption, until a playtest measures it."
    )
    return Section("With one player who advises", [Grid(columns, cells)] if cells else [], explanation)
