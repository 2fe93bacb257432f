"""Steps a second, beside pgx's tic-tac-toe and Gymnasium's Taxi, in one run on the same cores.

    pip install "hm-envs[jax]"
    python benchmarks/env_speed.py

Each side plays random legal actions. They are chosen in a rehearsal and replayed from the same seed, so that the clock
covers steps alone, with their observations, masks and resets. Sides take turns, and each figure is a median.
"""

import statistics
import time

import gymnasium as gym
import jax
import numpy as np
import pgx
from pgx.experimental import auto_reset

IDS = {"mountain": "hm_envs:hm_envs/HealingMountain-v0", "bridge": "hm_envs:hm_envs/BridgeToLanka-v0"}
REPEATS = 9
RNG = np.random.default_rng(0)


def random_legal(masks):
    return np.argmax(RNG.random(masks.shape, dtype=np.float32) + masks, axis=-1)


def our_batch(env_id, size, steps, **options):
    envs = gym.make_vec(env_id, num_envs=size, **options)
    _, info = envs.reset(seed=0)
    script = []
    for _ in range(steps):
        script.append(random_legal(info["action_mask"]))
        *_, info = envs.step(script[-1])

    def run():
        envs.reset(seed=0)
        start = time.perf_counter()
        for actions in script:
            *_, info = envs.step(actions)
        seconds = time.perf_counter() - start
        assert not info["illegal"].any()
        return size * steps / seconds

    return run


def pgx_batch(env, size, steps):
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first = state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), size))
    script = []
    for i in range(steps):
        actions = jax.numpy.asarray(random_legal(np.asarray(state.legal_action_mask)))
        script.append((actions, jax.random.split(jax.random.PRNGKey(i + 1), size)))
        state = step(state, *script[-1])
    jax.block_until_ready(state)

    def run():
        state = first
        start = time.perf_counter()
        for actions, keys in script:
            state = step(state, actions, keys)
        jax.block_until_ready(state)
        return size * steps / (time.perf_counter() - start)

    return run


def single(env_id, steps):
    env = gym.make(env_id)
    _, info = env.reset(seed=0)
    script = []
    for _ in range(steps):
        script.append(int(random_legal(info["action_mask"])))
        _, _, terminated, truncated, info = env.step(script[-1])
        if terminated or truncated:
            _, info = env.reset()

    def run():
        env.reset(seed=0)
        start = time.perf_counter()
        for action in script:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps / (time.perf_counter() - start)

    return run


def compare(title, peer_name, peer, ours):
    runs = {peer_name: peer, **ours}
    rates = {name: [] for name in runs}
    for _ in range(REPEATS):
        for name, run in runs.items():
            rates[name].append(run())
    print(title)
    for name, measured in rates.items():
        rate = statistics.median(measured)
        print(f"  {name:<16} {rate / 1e6:7.3f}M steps/s  {rate / statistics.median(rates[peer_name]):5.2f}x")


def main():
    for size, steps in ((4096, 400), (65536, 60)):
        ours = {name: our_batch(env_id, size, steps) for name, env_id in IDS.items()}
        compare(f"Batch of {size:,}", "pgx tic-tac-toe", pgx_batch(pgx.make("tic_tac_toe"), size, steps), ours)
    taxi = max(name for name in gym.registry if name.startswith("Taxi-"))
    ours = {name: single(env_id, 30_000) for name, env_id in IDS.items()}
    compare("One game through gym.make", taxi, single(taxi, 30_000), ours)


if __name__ == "__main__":
    main()
