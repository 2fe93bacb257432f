"""The shipped teammates. The whole of Bridge's suite takes minutes, so its shares are tested in one window order."""

import runpy
import sys
import warnings

import numpy as np
import pytest
from support import IDS, ROOT, output, python, run

import hm_envs
from hm_envs.agents.networks.policy_file import About, Network

TARGETS = {"noisy:0.1": 0.98, "noisy:0.25": 0.98, "noisy:0.5": 0.97}
TABLES = [("mountain", 2), ("mountain", 3), ("bridge", 2), ("bridge", 3), ("bridge", 4)]


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_it_never_costs_a_good_table_the_game(name, players):
    solution = hm_envs.solve(name, players)
    assert solution.score("teammate").win_probability >= 0.999
    assert solution.score("teammate", "perfect").win_probability >= 0.999


@pytest.mark.parametrize(
    ("name", "players", "rules"),
    [("mountain", players, {"rounds": rounds}) for players in (2, 3) for rounds in (9, 7)]
    + [("bridge", players, {"windows": "teaching"}) for players in (2, 3, 4)],
)
def test_it_keeps_nearly_all_of_the_ceiling_beside_noisy_partners(name, players, rules):
    solution = hm_envs.solve(name, players, rules)
    for partner, target in TARGETS.items():
        assert solution.score("teammate", partner).share >= target, partner


def test_it_plays_without_torch_or_a_solve(tmp_path):
    code = """
import sys, gymnasium, hm_envs
for env_id in sys.argv[1:]:
    env = gymnasium.make(env_id)
    agent = hm_envs.load_agent("teammate", env.unwrapped.game)
    observation, info = env.reset(seed=0)
    while "is_success" not in info:
        observation, *_, info = env.step(agent.act(observation, info["action_mask"]))
    print(info["is_success"], "torch" in sys.modules)
"""
    assert output(python(code, *IDS.values(), env={"HM_ENVS_CACHE": str(tmp_path)})) == "True False\n" * 2
    assert not list(tmp_path.iterdir())


def test_it_is_small(name):
    assert (ROOT / f"hm_envs/games/{name}/data/{name}-teammate.safetensors").stat().st_size < 2_000_000


def test_it_warns_under_rules_that_it_was_not_trained_for(name):
    known, other = {"mountain": ({"rounds": 7}, {"rounds": 8}), "bridge": ({"windows": "teaching"}, {"spans": 5})}[name]
    with warnings.catch_warnings(action="error"):
        hm_envs.load_agent("teammate", hm_envs.make_game(name, rules=known))
    with pytest.warns(hm_envs.RulesWarning, match="teammate was trained for"):
        hm_envs.load_agent("teammate", hm_envs.make_game(name, rules=other))


def test_pruning_drops_the_units_that_others_can_stand_in_for():
    game, random = hm_envs.make_game("mountain"), np.random.default_rng(0)
    weight, last = random.normal(size=(4, 6)).astype(np.float32), random.normal(size=(3, 6)).astype(np.float32)
    weight = np.vstack([2 * weight[:2], weight])  # two units are multiples of two others
    network = Network(About.of(game), [(weight, np.zeros(6, np.float32)), (last, np.ones(3, np.float32))])
    seen = random.normal(size=(500, 6))
    pruned = runpy.run_path(str(ROOT / "train/shrink.py"))["pruned"]
    (first, first_bias), (second, second_bias) = pruned(network, seen, 4).layers
    assert len(first) == 4
    outputs = (seen @ first.T + first_bias).clip(0) @ second.T + second_bias
    assert outputs == pytest.approx((seen @ weight.T).clip(0) @ last.T + 1, abs=1e-3)


def test_the_rebuild_script_writes_a_policy(tmp_path):
    script = ROOT / "train/rebuild.py"
    output(run(sys.executable, script, "mountain", "ppo", "--steps", 1, "--into", tmp_path, cwd=tmp_path))
    trained = tmp_path / "runs/mountain-1/policy.safetensors"
    assert (tmp_path / "mountain-ppo.safetensors").read_bytes() == trained.read_bytes()


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_with_advice_it_beats_every_silent_agent_and_does_not_nag(name, players):
    solution = hm_envs.solve(name, players, {"rounds": 7} if name == "mountain" else {"windows": "teaching"})
    advising = solution.score("teammate", "noisy:0.25", advice=2)
    assert advising.win_probability > solution.ceiling("noisy:0.25") and advising.share >= 0.97
    beside_perfect = (hm_envs.solve(name, players) if name == "mountain" else solution).score(
        "teammate", "perfect", advice=2
    )
    assert beside_perfect.advice_spent <= 0.2 and beside_perfect.win_probability >= 0.999
