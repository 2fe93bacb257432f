"""The sections of a balance report on targets: the closest variants of a grid, or a ladder that was searched for."""

from pathlib import Path

from hm_envs.balancing.data import BalanceData, RungRow, TargetData
from hm_envs.balancing.grid import NEAR
from hm_envs.balancing.players import title_of
from hm_envs.balancing.variants_layout import title_among, wins_cell
from hm_envs.engine.game import Game
from hm_envs.reporting.blocks import Block, Cell, Grid, Note, Section
from hm_envs.reporting.wording import changes, percent, round_percent


def answer(game: Game, data: BalanceData) -> str:
    if data["ladder"]:
        return " ".join(_rung_answer(game, data, rung) for rung in data["ladder"])
    return " ".join(_target_answer(game, target) for target in data["targets"])


def _target_answer(game: Game, target: TargetData) -> str:
    best, title = target["closest"][0], title_of(target["table"], game)
    wins = f"{best['name']}, where the table “{title}” wins {percent(best['win_probability'])}"
    aim = round_percent(target["win_probability"])
    if abs(best["off_by"]) <= NEAR:
        return f"The fewest changes that come near {aim}: {wins}."
    return f"No variant comes near {aim}. The closest is {wins}."


def _rung_answer(game: Game, data: BalanceData, rung: RungRow) -> str:
    title = title_among(data["variants"], rung["table"], game)
    missed = f", the closest found to {round_percent(rung['target'])}" * _is_missed(data, rung)
    wins = percent(rung["win_probability"], 1)
    return f"{rung['name'].capitalize()}: {rung['variant']}, where “{title}” wins {wins}{missed}."


def _is_missed(data: BalanceData, rung: RungRow) -> bool:
    (row,) = (row for row in data["variants"] if row["name"] == rung["variant"])
    low, high = row["interval"][rung["table"]] if row["interval"] else [rung["win_probability"]] * 2
    return not low - NEAR <= rung["target"] <= high + NEAR


def sections(game: Game, data: BalanceData, folder: Path) -> list[Section]:
    if data["ladder"]:
        return [_ladder(game, data, folder)]
    return [_closest(game, target, folder) for target in data["targets"]]


def _ladder(game: Game, data: BalanceData, folder: Path) -> Section:
    rows = {row["name"]: row for row in data["variants"]}
    lines: list[list[str | Cell]] = [
        [
            rung["name"].capitalize(),
            rung["variant"],
            "" if rung is data["ladder"][0] else changes(rung["step"]) or "none",
            f"{title_among(data['variants'], rung['table'], game)}: {round_percent(rung['target'])}",
            wins_cell(rows[rung["variant"]], rung["table"]),
            wins_cell(rows[rung["variant"]], "perfect"),
        ]
        for rung in data["ladder"]
    ]
    best = title_among(data["variants"], "perfect", game)
    files = [[rung["name"].capitalize(), str(folder / rung["rules_file"])] for rung in data["ladder"]]
    blocks: list[Block] = [
        Grid(("Rung", "Rules", "Change from the rung above", "Target", ">Wins", f">{best} wins"), lines),
        Grid(("Rung", "File for hm-envs serve --rules"), files),
    ]
    if any(_is_missed(data, rung) for rung in data["ladder"]):
        blocks.append(Note("Not every target was met. Start from other rules with --set, or name some with --vary."))
    explanation = (
        "The search turns the numbers in the rules a step at a time, from the starting rules to the nearest target and "
        f"then from rung to rung. It stops within {100 * NEAR:g} points of a target."
    )
    return Section("The ladder", blocks, explanation)


def _closest(game: Game, target: TargetData, folder: Path) -> Section:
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
    return Section(title, blocks, explanation)
