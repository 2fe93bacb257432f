"""Train a shipped policy again from its recipe, and put it in the package.

python train/rebuild.py bridge teammate
"""

import argparse
from pathlib import Path

import hm_envs
from hm_envs._files import write_file
from hm_envs.agents.specs import SHIPPED
from hm_envs.games import GAMES
from hm_envs.reporting.progress import progress_bar
from hm_envs.solver.solved import reporting

CONFIGS = Path(__file__).resolve().parents[1] / "configs"
RECIPES = {"ppo": "{game}.toml", "teammate": "{game}-teammate.toml"}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("policy", choices=RECIPES)
    parser.add_argument("--steps", type=int, help="fewer than the recipe's, for a trial")
    parser.add_argument("--into", type=Path, default=SHIPPED, help="another folder than the package's")
    asked = parser.parse_args()

    recipe = CONFIGS / RECIPES[asked.policy].format(game=asked.game)
    with progress_bar() as show, reporting(show):
        result = hm_envs.train(
            recipe, steps=asked.steps, on_progress=lambda done, total, _: show("training", done / total)
        )
    shipped = asked.into / f"{asked.game}-{asked.policy}.safetensors"
    write_file(shipped, result.policy.read_bytes())
    print(f"Wrote {shipped} after {result.seconds:.0f} s. Score it with: hm-envs bench {asked.game} --agent {shipped}")


if __name__ == "__main__":
    main()
