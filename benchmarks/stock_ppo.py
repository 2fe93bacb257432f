"""How many steps stock MaskablePPO needs to win 95% of games on `gym.make`, with no wrapper and no network of ours.

    python benchmarks/stock_ppo.py mountain
    python benchmarks/stock_ppo.py bridge

Mountain has the plain reward and Bridge has shaping. The policy plays its likeliest legal action, on 2,000 Mountain
deals or on each of Bridge's 120 window orders. `--set n_epochs=4` gives MaskablePPO a keyword, as JSON.
"""

import argparse
import json
import sys
import time

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO

import hm_envs

TARGET = 0.95
STEPS_BETWEEN_TESTS = 8192
ENVS = {
    "mountain": ("hm_envs/HealingMountain-v0", {}),
    "bridge": ("hm_envs/BridgeToLanka-v0", {"shaping": True}),
}


def deal_seeds(name):
    if name == "mountain":
        return list(range(10**6, 10**6 + 2000))
    game = hm_envs.make_game(name)
    seeds = {tuple(game.deal(seed).public_state()["windows"]): seed for seed in range(2000)}
    assert len(seeds) == 120
    return list(seeds.values())


def win_rate(model, env_id, seeds):
    envs = gym.make_vec(env_id, num_envs=len(seeds))
    observations, _ = envs.reset(seed=seeds)
    playing, wins = np.ones(len(seeds), bool), 0.0
    while playing.any():
        actions, _ = model.predict(observations, action_masks=envs.action_masks(), deterministic=True)
        observations, rewards, ended, _, _ = envs.step(actions)
        wins += rewards[playing].sum()
        playing &= ~ended
    return wins / len(seeds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game", choices=ENVS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=int, default=2_000_000, help="give up after this many steps")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    asked = parser.parse_args()
    keywords = {key: json.loads(value) for key, value in (change.split("=", 1) for change in asked.set)}

    torch.set_num_threads(1)
    env_id, options = ENVS[asked.game]
    model = MaskablePPO("MlpPolicy", gym.make(env_id, **options), seed=asked.seed, device="cpu", **keywords)
    seeds, began = deal_seeds(asked.game), time.process_time()
    print(f"{env_id} {options}, MaskablePPO with {keywords or 'its defaults'}")
    while model.num_timesteps < asked.limit:
        model.learn(STEPS_BETWEEN_TESTS, reset_num_timesteps=False)
        rate = win_rate(model, env_id, seeds)
        print(f"{model.num_timesteps:>9,} steps {time.process_time() - began:5.0f} s of CPU {rate:7.1%}", flush=True)
        if rate >= TARGET:
            return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())
