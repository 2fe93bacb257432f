"""Stock MaskablePPO on `gym.make`, with no wrapper: python train/sb3_plain.py mountain 100000"""

import argparse

import common
import gymnasium as gym
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

import hm_envs

parser = common.make_parser(__doc__)
parser.add_argument("game", nargs="?", default=argparse.SUPPRESS, help="as --game")
parser.add_argument("steps", type=int)
asked = common.prepare(parser, parser.parse_args())

env = gym.make(asked.env_id, **asked.env_options)
model = MaskablePPO("MlpPolicy", env, seed=asked.seed, device="cpu", verbose=1).learn(asked.steps)

returns, _ = evaluate_policy(model, model.get_env(), n_eval_episodes=200, return_episode_rewards=True)
# Progress alone pays less than 1.
print(f"Won {sum(total >= 1 for total in returns)} of {len(returns)} games.")

model.save(asked.out / "model.zip")
# The zip is a pickle, so a policy file is the one to share.
hm_envs.convert(asked.table, asked.out / "model.zip", asked.out / "policy.safetensors", trust=True)
print(f"The agent is {asked.out}")
