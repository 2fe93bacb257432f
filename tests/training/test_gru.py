"""The recipe for a policy with memory, in train/."""

import importlib
import json
import sys

import numpy as np
import pytest
from support import EASY, ROOT, make_vec
from table_support import play, solution, start

import hm_envs
from hm_envs.agents.loading import load
from hm_envs.play.match import Match
from hm_envs.playtest.store import GameStore

GAME = hm_envs.make_game("bridge", 3, EASY["bridge"])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gru") / "run"
    options = json.dumps({"players": 3, "rules": EASY["bridge"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "train")
        patch.setattr(sys, "argv", ["gru.py", str(folder), "--options", options, "--partners=random", "--rounds=4"])
        importlib.import_module("gru").main()
    return f"{folder / 'agent.py'}:Agent"


def test_it_learns_and_is_scored_in_batches(trained):
    own, guessing = hm_envs.bench(GAME, [trained, "random"], "random").rows
    assert own.score.interval[0] > guessing.score.win_probability


def test_seated_it_remembers_just_what_it_did_in_training(trained):
    import torch

    agent = load(trained, GAME)
    network, shown = agent.instance.network, []
    hook = network.register_forward_hook(lambda _, given, found: shown.append((given[1], found[2])))
    # Random partners seldom end the game before its second turn.
    log = Match(GAME, agent, load("random", GAME), [1]).play([0]).log
    hook.remove()
    # Each of its turns calls the network twice: to choose, and to update.
    turns, actions = shown[::2], log.played.tolist()
    partners = iter(log.played[log.speakers != 1].tolist())

    class Replay:
        def act(self, observation, mask):
            return next(partners)

    envs = make_vec("bridge", 1, players=3, rules=EASY["bridge"], seat=1, partners=Replay())
    (seen, info), state = envs.reset(seed=0), None
    assert len(turns) > 1
    for (heard, expected), action in zip(turns, np.array(actions)[log.speakers == 1], strict=True):
        played = info["partner_actions"][0]
        assert heard.ravel().tolist() == np.bincount(played[played >= 0], minlength=heard.shape[-1]).tolist()
        state = network(torch.as_tensor(seen)[None], heard, torch.as_tensor(info["action_mask"])[None], state)[2]
        assert torch.allclose(state, expected)
        seen, *_, info = envs.step(np.array([action]))


def test_it_takes_a_seat_at_the_table(trained, tmp_path):
    with GameStore(tmp_path, [f"gru={trained}"]) as store:
        table = play(start(store, "bridge", ({}, {"agent": "gru"}), EASY["bridge"]))
    seated = hm_envs.load_agent(trained, table.game)
    seated.reset(1)
    moves = [step for step in table.history.steps if step.event.kind == "move"]
    assert len(moves) > 1
    for step in moves:
        action, state = table.game.action_names.index(step.event.move), step.before
        if step.event.seat == 1 and solution(table).value(state):  # in a lost game, the table plays for it
            assert seated.act(state.observation(), state.action_mask()) == action
        seated.observe(step.event.seat, action)
