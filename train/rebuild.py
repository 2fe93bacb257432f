"""Train a shipped policy again from its recipe, and put it in the package.

python train/rebuild.py bridge teammate
"""

import argparse
from pathlib import Path

import hm_envs
from hm_envs._files import check_output, write_file
from hm_envs.agents.networks import policy_file
from hm_envs.reporting.progress import reporting
from hm_envs.reporting.progress_bar import progress_bar

CONFIGS = Path(__file__).resolve().parents[1] / "configs"
# Each stage starts from the one before it.
RECIPES = {"ppo": ["{game}.toml"], "teammate": ["{game}-teammate.toml", "{game}-teammate-advice.toml"]}
SHRINKING = {"mountain": {"width": 192, "batches": 0}, "bridge": {"width": 304, "batches": 5500}}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=hm_envs.list_games())
    parser.add_argument("policy", choices=RECIPES)
    parser.add_argument("--steps", type=int, help="fewer than the recipe's, for a trial")
    parser.add_argument("--into", "--out", type=Path, help="another folder than the package's")
    parser.add_argument("--seed", type=int, help="another than the recipe's")
    parser.add_argument("--partners", help="others than the recipe's")
    asked = parser.parse_args()

    game = hm_envs.make_game(asked.game)
    shipped = (asked.into or game.folder / "data") / f"{asked.game}-{asked.policy}.safetensors"
    try:
        check_output(shipped, f"a policy for {asked.game}", lambda path: bool(hm_envs.load_agent(path, game)))
    except hm_envs.SettingsError as error:
        parser.error(str(error))
    trained, seconds = [], 0
    for recipe in RECIPES[asked.policy]:
        with progress_bar() as show, reporting(show):
            result = hm_envs.train(
                CONFIGS / recipe.format(game=asked.game),
                start_from=str(trained[-1]) if trained else None,
                steps=asked.steps,
                seed=asked.seed,
                partners=asked.partners,
                on_progress=lambda done, total, _: show("training", done / total),
            )
        trained.append(result.policy)
        seconds += result.seconds
    if asked.policy == "teammate":
        from shrink import shrunk

        policy_file.save(shrunk(*(policy_file.load(path, game) for path in trained), **SHRINKING[asked.game]), shipped)
    else:
        write_file(shipped, trained[-1].read_bytes())
    print(f"Wrote {shipped} after {seconds:.0f} s. Score it with: hm-envs bench {asked.game} --agent {shipped}")


if __name__ == "__main__":
    main()
