"""The manual's table of agents, from benchmark reports on one game.

    python benchmarks/leaderboard.py REPORT_FOLDER...

Training seeds of one agent get one row: their interquartile mean, and its interval.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import hm_envs


def percent(value):
    """Only a certain win shows as 100, and only a certain loss as 0."""
    if 0 < value < 0.001 or 0.999 < value < 1 - 1e-9:
        return "<0.1" if value < 0.5 else ">99.9"
    return f"{100 * value:.1f}".replace("100.0", "100")


def figure(value, interval):
    low, high = map(percent, interval or (value, value))
    return percent(value) + f" <sub>{low} to {high}</sub>" * (low != high)


def cells(report):
    """Each agent, column and figure. In every seat, only the default player count is shown."""
    players = hm_envs.make_game(report["game"]).players
    seeds = {seed for family in report["training_seeds"].values() for seed in family}
    rows = [
        *(row | {"value": row["win_probability"]} for row in report["results"] if row["group"] == "self"),
        *(row | {"value": row["mean_share"], "interval": row["mean_interval"]} for row in report["summaries"]),
        *(row | {"value": row["interquartile_mean"]} for row in report["seed_summaries"]),
    ]
    for row in rows:
        if row["agent"] in seeds:
            continue
        if row["group"] != "self":
            yield row["agent"], f"{row['group']}, {row['players']}p", figure(row["value"], row["interval"])
        elif row["players"] == players:
            column = ", ".join(["alone", *(f"{value} {key}" for key, value in row["rules"].items())])
            yield row["agent"], column, figure(row["value"], row["interval"])


def main(folders):
    table, columns = defaultdict(dict), {}
    for folder in folders:
        for agent, column, text in cells(json.loads(Path(folder, "report.json").read_text(encoding="utf-8"))):
            table[agent][column] = columns[column] = text
    print("| agent |", " | ".join(columns), "|")
    print("| --- |" + " ---: |" * len(columns))
    for agent, row in table.items():
        print(f"| `{agent}` |", " | ".join(row.get(column, "") for column in columns), "|")


if __name__ == "__main__":
    main(sys.argv[1:])
