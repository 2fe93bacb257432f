"""By how much taking out the luck narrows the 95% interval of a sampled score, on the same games.

    python benchmarks/luck.py [--games 600]

Each agent here can also be scored exactly, so the table shows the truth beside both estimates.
"""

import argparse
import warnings

import hm_envs

TABLES = [
    ("mountain", {"rounds": 7}, "self", ("ppo", "noisy:0.05")),
    ("mountain", {"rounds": 6}, "self", ("ppo", "noisy:0.05")),
    ("mountain", {}, "noisy:0.5", ("ppo", "perfect", "random")),
    ("bridge", {"windows": "teaching"}, "self", ("noisy:0.05",)),
    ("bridge", {"windows": "teaching"}, "noisy:0.25", ("ppo", "perfect", "noisy:0.25")),
    ("bridge", {"windows": "teaching"}, "noisy:0.5", ("ppo", "perfect")),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=600)
    games = parser.parse_args().games
    warnings.simplefilter("ignore", hm_envs.RulesWarning)
    print("| game | partner | agent | exact | counting wins | luck taken out | narrower by |")
    print("| --- " * 7 + "|")
    for name, rules, partner, agents in TABLES:
        exact = hm_envs.bench(name, list(agents), partner, rules=rules)
        sampled = hm_envs.bench(name, list(agents), partner, rules=rules, method="sampled", games=games)
        title = ", ".join([name, *(f"{key}={value}" for key, value in rules.items())])
        for truth, row in zip(exact.rows, sampled.rows, strict=True):
            score = row.score
            plain, narrow = ((high - low) / 2 for low, high in (score.plain_interval, score.interval))
            print(
                f"| {title} | `{partner}` | `{row.agent}` | {truth.score.win_probability:.1%} "
                f"| {score.plain_win_rate:.1%} ± {100 * plain:.1f} | {score.win_probability:.1%} ± {100 * narrow:.1f} "
                f"| {plain / narrow:.1f}x |",
                flush=True,
            )


if __name__ == "__main__":
    main()
