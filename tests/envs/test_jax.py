"""The JAX environments, beside the Gymnasium ones and pgx's own test."""

import importlib
from collections import Counter
from typing import Literal

import jax
import numpy as np
import pytest
from scipy.stats import chisquare
from support import EASY, ROOT, random_legal

import hm_envs
from hm_envs.envs.single import GameEnv

STORM = {"rounds": 4, "distance": 2, "hand_size": 2, "new_weather": {"storm": {"cards": 2, "first_edge": 2}}}
TABLES = [
    ("mountain", 3, {}),
    ("bridge", 4, {}),
    ("bridge", 2, EASY["bridge"]),
    ("mountain", 2, STORM),
    (str(ROOT / "examples" / "two_routes.py"), None, {}),
]


def drawn(state, seed, earlier):
    """Apply the draws that the Gymnasium environment makes here, and give their numbers."""
    draws = np.zeros(16, np.int32)
    for place in range(len(draws)):
        if state.is_chance:
            earlier.append(state.row.copy())
            draws[place] = state.game.next_draw(seed, np.array(earlier))
            state.apply(state.game.chance_names[draws[place]])
    return draws


@pytest.mark.parametrize(("name", "players", "rules"), TABLES)
def test_it_agrees_with_gymnasium_on_the_same_draws(name, players, rules):
    ours, gymnasium = hm_envs.make_jax(name, players, rules, shaping=True), GameEnv(name, players, rules, shaping=True)
    init, step, wins = jax.jit(ours.init_with), jax.jit(ours.step_with), 0
    best = hm_envs.load_agent("noisy:0.1" if rules or name != "bridge" else "ppo", ours.game, seed=0)
    for seed in range(24):
        (observation, info), position, earlier = gymnasium.reset(seed=seed), ours.game.initial_state(), []
        state, random, over = init(drawn(position, seed, earlier)), np.random.default_rng(seed), False
        while not over:
            mask = info["action_mask"]
            assert (state.legal_action_mask == mask).all() and state.current_player == info["seat"]
            assert (state.observation == observation).all()
            action = int(best.act(observation, mask) if seed % 2 else random_legal(mask, random))
            observation, reward, over, _, info = gymnasium.step(action)
            position.apply(action)
            state = step(state, action, drawn(position, seed, earlier))
            assert state.terminated == over and not state.truncated
            assert np.allclose(state.rewards, [reward] * ours.game.players, atol=1e-6)
        assert (state.observation == observation).all()
        wins += info["is_success"]
    assert 0 < wins < 24


def test_its_own_deals_and_draws_have_the_games_chances():
    env, count = hm_envs.make_jax("mountain", 2, STORM), 20_000
    solution, keys = hm_envs.solve(env.game), jax.random.split(jax.random.key(0), (40, count))
    state = jax.jit(jax.vmap(env.init))(keys[0])
    dealt = Counter(map(bytes, np.asarray(state.observation)))
    expected = {deal.state.observation().tobytes(): deal.probability * count for deal in solution.by_deal()}
    assert chisquare([dealt[deal] for deal in expected], list(expected.values())).pvalue > 0.001

    step, random, wins = jax.jit(jax.vmap(env.step)), np.random.default_rng(0), 0
    for own in keys[1:13]:
        state = step(state, random_legal(np.asarray(state.legal_action_mask), random), own)
        wins += state.rewards[:, 0].sum()
    exact = solution.random_win_probability
    assert state.terminated.all() and abs(wins / count - exact) < 3.3 * (exact * (1 - exact) / count) ** 0.5


@pytest.mark.parametrize(("name", "players", "rules"), [TABLES[0], TABLES[1], TABLES[3]])
def test_it_passes_pgxs_own_test(name, players, rules, monkeypatch):
    checks = importlib.import_module("pgx._src.api_test")
    monkeypatch.setattr(checks, "EnvId", Literal[name])  # it lists pgx's own games
    # Its way to draw one game's action names an axis that isn't there, which JAX now refuses for any game.
    monkeypatch.setattr(checks, "act_randomly", lambda key, mask: jax.random.categorical(key, jax.numpy.log(mask)))
    checks.api_test(hm_envs.make_jax(name, players, rules), num=3)


def test_an_illegal_action_ends_the_game_and_pays_nobody():
    env, key = hm_envs.make_jax("bridge", 3, EASY["bridge"]), jax.random.key(0)
    state = env.init(key)
    state = jax.jit(env.step)(state, state.legal_action_mask.argmin(), key)
    assert state.terminated and state.rewards.tolist() == [-1] * 3
    with pytest.raises(hm_envs.SettingsError, match="needs a key"):
        env.step(state, 0)


RULEBOOK = """
import hm_envs

class Counting(hm_envs.Rulebook):
    name, player_counts, phases, moves = "counting", (1,), 1, ["take", "wait"]
    def turns(self): return 5
    def layout(self): return {{"left": 1, "piles": {piles}}}
    def set_up(self, position): position.left = 1
    def seat(self, turn, phase, players): return 0
    def won(self, position): return sum(position.piles) == 99
    def play(self, position, move):
        position.turn += 1
        if move == "take":
            position.left -= 1
"""


def test_a_broken_promise_truncates_the_game(tmp_path):
    (file := tmp_path / "counting.py").write_text(RULEBOOK.format(piles=[1]))
    env, key = hm_envs.make_jax(str(file)), jax.random.key(0)
    once = jax.jit(env.step)(env.init(key), 0, key)
    twice = jax.jit(env.step)(once, 0, key)
    assert not once.truncated and twice.truncated and not twice.terminated and not twice.rewards.any()


def test_a_rulebook_that_reads_too_much_is_refused(tmp_path):
    (file := tmp_path / "counting.py").write_text(RULEBOOK.format(piles=[9] * 12))
    with pytest.raises(hm_envs.TooLargeError, match=r"won\(\) or lost\(\) reads"):
        hm_envs.make_jax(str(file))
