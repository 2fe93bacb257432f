"""Steps a second in JAX on the CPU, beside pgx's tic-tac-toe and JaxMARL's Hanabi, in one run on the same cores.

    pip install "hm-envs[jaxmarl]"
    python benchmarks/jax_speed.py

As in env_speed.py, the clock covers steps alone, with their observations, masks and resets.
"""

import time

import jax
import jaxmarl
import numpy as np
import pgx
from env_speed import IDS, compare, pgx_batch, random_legal

import hm_envs

SIZE, STEPS = 4096, 100


def hanabi(size, steps):
    env = jaxmarl.make("hanabi")

    @jax.jit
    @jax.vmap
    def step(key, state, actions):
        seen, state, *_ = env.step(key, state, actions)
        return state, seen, env.get_legal_moves(state)

    first = state = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.PRNGKey(0), size))[1]
    legal, script = jax.vmap(env.get_legal_moves)(state), []
    for i in range(steps):
        actions = {agent: jax.numpy.asarray(random_legal(np.asarray(mask))) for agent, mask in legal.items()}
        script.append((jax.random.split(jax.random.PRNGKey(i + 1), size), actions))
        state, _, legal = step(script[-1][0], state, actions)

    def run():
        state, start = first, time.perf_counter()
        for keys, actions in script:
            state, *shown = step(keys, state, actions)
        jax.block_until_ready((state, shown))
        return size * steps / (time.perf_counter() - start)

    return run


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    ours = {name: pgx_batch(hm_envs.make_jax(name), SIZE, STEPS) for name in IDS}
    sides = ours | {"JaxMARL Hanabi": hanabi(SIZE, STEPS // 10)}
    compare(f"Batch of {SIZE:,}", "pgx tic-tac-toe", pgx_batch(pgx.make("tic_tac_toe"), SIZE, STEPS), sides)
