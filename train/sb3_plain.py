"""Stock MaskablePPO on `gym.make`, with no wrapper: python train/sb3_plain.py mountain 100000"""

import argparse

import gymnasium as gym
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

IDS = {"mountain": "hm_envs:hm_envs/HealingMountain-v0", "bridge": "hm_envs:hm_envs/BridgeToLanka-v0"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", choices=IDS)
parser.add_argument("steps", type=int)
asked = parser.parse_args()

# Random play all but never wins Bridge, so it needs the reward for progress.
env = gym.make(IDS[asked.game], shaping=asked.game == "bridge")
model = MaskablePPO("MlpPolicy", env, seed=0, device="cpu", verbose=1).learn(asked.steps)

returns, _ = evaluate_policy(model, model.get_env(), n_eval_episodes=200, return_episode_rewards=True)
# Progress alone pays less than 1.
print(f"Won {sum(total >= 1 for total in returns)} of {len(returns)} games.")
