"""The command line that the training scripts share."""

import argparse
import itertools
import json
from pathlib import Path

import gymnasium as gym

import hm_envs
from hm_envs.engine.registry import gymnasium_id


def make_parser(description, game="mountain", partners=None):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--game", default=game, help=f"by default {game}")
    parser.add_argument("--options", type=json.loads, default={}, help='JSON with the "players" and "rules"')
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--partners", default=partners, help=f"who holds the other seats: by default {partners or 'itself'}"
    )
    parser.add_argument("--out", type=Path, help="a new or empty folder: by default the next free one in runs/")
    return parser


def prepare(parser, asked):
    """Check the arguments before any training, and make the folder. It adds `table`, `env_id` and `env_options`."""
    if not isinstance(asked.options, dict) or asked.options.keys() - {"players", "rules"}:
        parser.error('--options takes JSON such as {"players": 2, "rules": {"rounds": 8}}')
    try:
        asked.table = hm_envs.make_game(asked.game, **asked.options)
        asked.env_id = f"hm_envs:{gymnasium_id(asked.table.name)}"
        # Random play all but never wins Bridge, so it needs the reward for progress.
        asked.env_options = asked.options | {"shaping": asked.table.training_defaults.get("shaping", False)}
        if asked.partners:
            asked.env_options["partners"] = asked.partners
            gym.make(asked.env_id, **asked.env_options).close()
        if asked.out is None:
            folders = (Path("runs", f"{Path(parser.prog).stem}-{number}") for number in itertools.count(1))
            asked.out = next(folder for folder in folders if not folder.exists())
        asked.out = Path(asked.out)
        asked.out.mkdir(parents=True, exist_ok=True)
    except (hm_envs.HmEnvsError, OSError) as error:
        parser.error(str(error))
    if any(asked.out.iterdir()):
        parser.error(f"{asked.out} is not empty")
    return asked


def linear_layers(network):
    """The weights and biases of a PyTorch network, in order."""
    parameters = [each.detach().cpu().numpy() for each in network.parameters()]
    return list(zip(parameters[::2], parameters[1::2], strict=True))


def save(asked, layers, **more):
    """With a policy file of this name in it, the folder is an agent spec."""
    hm_envs.save_policy(asked.table, layers, asked.out / "policy.safetensors", seed=asked.seed, **more)
    print(f"The agent is {asked.out}")
