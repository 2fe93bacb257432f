"""Masked PPO in JAX, with the games and the learning all under one `jit`. It needs the `jax` extra.

python train/jax_ppo.py --out runs/jax
"""

import time
from itertools import pairwise

import common
import jax
import jax.numpy as jnp
import optax
from pgx.experimental import auto_reset

import hm_envs

GAMES, TURNS, EPOCHS, BATCHES, WIDTH = 256, 32, 2, 8, 64

parser = common.make_parser(__doc__)
parser.add_argument("--rounds", type=int, default=150, help=f"of {GAMES * TURNS:,} steps each")
asked = parser.parse_args()
if asked.partners:
    parser.error("in JAX, the policy plays every seat")
game, began = common.prepare(parser, asked).table, time.perf_counter()
env = hm_envs.make_jax(game, shaping=True)
step = jax.vmap(auto_reset(env.step, env.init))
# Each input says whether a number of the observation has reached some value, which learns faster than the number.
thresholds = [(i, n) for i, field in enumerate(game.fields) if i for n in range(1, field.most + 1)]
places, levels = jnp.array(thresholds).T
schedule = optax.linear_schedule(4e-3, 0, asked.rounds * EPOCHS * BATCHES)
optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adam(schedule))


def first_layers(key):
    """The last layer gives the value, and then each action's score."""
    sizes = pairwise([len(thresholds), WIDTH, WIDTH, 1 + env.num_actions])
    return [
        (jax.random.normal(own, (after, before)) * gain / before**0.5, jnp.zeros(after))
        for own, (before, after), gain in zip(jax.random.split(key, 3), sizes, (1.4, 1.4, 0.01), strict=True)
    ]


def think(layers, observations, masks):
    """Each action's log-probability, and the value."""
    numbers = (observations[:, places] >= levels).astype(float)
    for weight, bias in layers[:-1]:
        numbers = jax.nn.relu(numbers @ weight.T + bias)
    numbers = numbers @ layers[-1][0].T + layers[-1][1]
    return jax.nn.log_softmax(jnp.where(masks, numbers[:, 1:], -1e9)), numbers[:, 0]


def of_moves(policy, moves):
    return jnp.take_along_axis(policy, moves[:, None], axis=1)[:, 0]


def play(layers, state, key):
    """Some turns of every game, as one flat batch of steps."""

    def turn(state, key):
        choosing, dealing = jax.random.split(key)
        policy, values = think(layers, state.observation, state.legal_action_mask)
        moves = jax.random.categorical(choosing, policy)
        after = step(state, moves, jax.random.split(dealing, GAMES))
        seen = state.observation, state.legal_action_mask, moves, of_moves(policy, moves)
        return after, (seen, values, after.rewards[:, 0], after.terminated | after.truncated)

    def back(later, turn):
        value, reward, ended = turn
        total = reward + later * ~ended
        return 0.9 * total + 0.1 * value, total

    state, (seen, values, rewards, ended) = jax.lax.scan(turn, state, jax.random.split(key, TURNS))
    last = think(layers, state.observation, state.legal_action_mask)[1]
    returns = jax.lax.scan(back, last, (values, rewards, ended), reverse=True)[1]
    gains = (returns - values - (returns - values).mean()) / ((returns - values).std() + 1e-8)
    return state, jax.tree.map(jnp.concatenate, (*seen, returns, gains))


def loss(layers, observations, masks, moves, before, returns, gains):
    policy, values = think(layers, observations, masks)
    ratio = jnp.exp(of_moves(policy, moves) - before)
    gain = jnp.minimum(ratio * gains, ratio.clip(0.8, 1.2) * gains)
    entropy = -(jnp.exp(policy) * policy).sum(axis=1)
    return ((values - returns) ** 2 - gain - 0.01 * entropy).mean()


@jax.jit
def train(key):
    def one_round(carried, key):
        learner, state = carried
        playing, shuffling = jax.random.split(key)
        state, steps = play(learner[0], state, playing)

        def update(learner, batch):
            layers, momentum = learner
            changes, momentum = optimizer.update(jax.grad(loss)(layers, *(each[batch] for each in steps)), momentum)
            return (optax.apply_updates(layers, changes), momentum), None

        batches = jax.random.permutation(shuffling, GAMES * TURNS).reshape(BATCHES, -1)
        return (jax.lax.scan(update, learner, jnp.tile(batches, (EPOCHS, 1)))[0], state), None

    starting, dealing, training = jax.random.split(key, 3)
    layers, state = first_layers(starting), jax.vmap(env.init)(jax.random.split(dealing, GAMES))
    carried = (layers, optimizer.init(layers)), state
    return jax.lax.scan(one_round, carried, jax.random.split(training, asked.rounds))[0][0][0]


*hidden, (weight, bias) = jax.block_until_ready(train(jax.random.key(asked.seed)))
print(f"Training took {time.perf_counter() - began:.0f} s, compiling included.")
common.save(asked, [*hidden, (weight[1:], bias[1:])], thresholds=thresholds)
print(f"It wins exactly {hm_envs.solve(game).score(asked.out).win_probability:.2%} of its games.")
