"""How often the paired interval of a sampled run covers the exact difference: python benchmarks/paired_coverage.py"""

import argparse

import hm_envs

BRIDGE = {"windows": "teaching"}
CASES = [
    ("mountain", {}, ["noisy:0.3", "noisy:0.5"], ["self"]),
    ("mountain", {}, ["teammate", "perfect"], ["noisy:0.25", "noisy:0.5"]),
    ("bridge", BRIDGE, ["teammate", "noisy:0.1"], ["noisy:0.25"]),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=100)
parser.add_argument("--games", type=int, default=120)
asked = parser.parse_args()

for name, rules, agents, partners in CASES:
    game = hm_envs.make_game(name, 2, rules)
    exact = hm_envs.bench(game, agents, partners, method="exact").compare(*agents).difference
    covered = 0
    for seed in range(asked.runs):
        report = hm_envs.bench(game, agents, partners, method="sampled", games=asked.games, seed=seed)
        low, high = report.compare(*agents).interval
        covered += low <= exact <= high
    print(f"{name}, {' less '.join(agents)}, beside {', '.join(partners)}: {exact:+.4f}, in {covered} of {asked.runs}")
