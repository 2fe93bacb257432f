"""What advice costs in time, and what it adds to PPO.

python benchmarks/advice.py speed
python benchmarks/advice.py ppo [GAME]    # the recipe in configs/ with and without its advice, on three seeds
"""

import sys
import tempfile
import time
import timeit
from pathlib import Path

import gymnasium as gym
import numpy as np

import hm_envs

IDS = {"mountain": "hm_envs/HealingMountain-v0", "bridge": "hm_envs/BridgeToLanka-v0"}
BATCH, STEPS = 4096, 200


def steps_a_second(name, advice):
    """The agent's own time is left out."""
    envs, rng, spent = (
        gym.make_vec(IDS[name], BATCH, partners="noisy:0.25", advice=advice),
        np.random.default_rng(0),
        [],
    )
    _, info = envs.reset(seed=0)
    for _ in range(STEPS):
        actions = np.argmax(rng.random(info["action_mask"].shape) + info["action_mask"], axis=1)
        if advice:  # silent nine times in ten
            actions = np.where((info["proposal"] >= 0) & (rng.random(BATCH) < 0.9), info["proposal"], actions)
        began = time.perf_counter()
        *_, info = envs.step(actions)
        spent.append(time.perf_counter() - began)
    return BATCH / np.mean(spent[STEPS // 10 :])


def speed():
    for name, env_id in IDS.items():
        rates = [steps_a_second(name, advice) / 1e6 for advice in (0, 2)]
        print(f"{name}: {rates[1]:.2f} million agent steps a second with advice, and {rates[0]:.2f} without")
        env = gym.make(env_id, partners="noisy:0.25", seat=1, advice=2)
        agent, (observation, info) = hm_envs.load_agent("teammate", env.unwrapped.game), env.reset(seed=0)
        answer = timeit.Timer(lambda: agent.act(observation, info["action_mask"]))  # noqa: B023
        print(f"{name}: an answer takes {min(answer.repeat(5, 200)) * 5:.2f} ms")
        for advice in (0, 2):  # compiles
            hm_envs.solve(name, rules={"rounds": 6} if name == "mountain" else {"windows": "teaching"}).score(
                "ppo" if advice == 0 else "teammate", "noisy:0.25", advice=advice
            )
        solution = hm_envs.solve(name)
        silent, advising = (
            timeit.timeit(lambda advice=advice: solution.score("teammate", "noisy:0.25", advice=advice), number=1)  # noqa: B023
            for advice in (0, 2)
        )
        print(f"{name}: an exact score with two pieces takes {advising:.1f} s, {advising / silent:.1f} times as long")


def ppo(name="bridge"):
    recipe = Path(__file__).parents[1] / "configs" / f"{name}-population-advice.toml"
    solution = hm_envs.solve(name, 3, {"windows": "teaching"} if name == "bridge" else {})
    for seed in range(3):
        wins = []
        for advice in (0, 2):
            with tempfile.TemporaryDirectory() as folder:
                policy = hm_envs.train(recipe, folder, seed=seed, advice=advice, exact=False).policy
                wins.append(solution.score(policy, "noisy:0.25", advice=advice).win_probability)
        print(
            f"{name}, seed {seed}, beside noisy:0.25: wins {wins[1]:.1%} with advice, and {wins[0]:.1%} without",
            flush=True,
        )


if __name__ == "__main__":
    {"speed": speed, "ppo": ppo}[sys.argv[1]](*sys.argv[2:])
