"""`hm-envs dataset`, read back by Minari."""

import json
import signal
import sys
import threading
import weakref

import minari
import numpy as np
import pytest
import table_support
from support import EASY, ROOT, assert_refused, contents, output, python
from table_support import PERFECT, start

import hm_envs
from hm_envs.playtest.store import GameStore
from hm_envs.reporting.progress import reporting


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path / "data"))


@pytest.fixture
def store(tmp_path):
    """A won game with a note, and one at three seats that was left unfinished."""
    with GameStore(tmp_path / "data") as store:
        won = start(store, "bridge", ({"name": "Zelda"}, PERFECT), EASY["bridge"])
        table_support.play(won).note("too easy by far", by=0)
        table_support.play(start(store, "bridge", ({}, {}, {}), EASY["bridge"]), table_support.idle, moves=4)
        yield store


@pytest.mark.parametrize("seated", [{}, {"partner": "random"}, {"partner": f"{ROOT}/agents/copycat.py:Copycat"}])
def test_simulated_games_replay_in_the_recovered_environment(name, seated):
    hm_envs.dataset(name, "mine/games-v0", agent="noisy:0.5", games=7, rules=EASY[name], **seated)
    loaded = minari.load_dataset("mine/games-v0")
    env = loaded.recover_environment()
    assert len(loaded) == 7
    for game, about in zip(loaded, loaded.storage.get_episode_metadata(range(7)), strict=True):
        first = env.reset(seed=int(about["seed"]))
        seen, *results, infos = zip(*(env.step(action) for action in game.actions), strict=True)
        np.testing.assert_array_equal(game.observations, [first[0], *seen])
        np.testing.assert_array_equal([game.rewards, game.terminations, game.truncations], results)
        for key in first[1]:
            np.testing.assert_array_equal(game.infos[key], [info[key] for info in (first[1], *infos)])
        assert not game.infos["person"].any()


def test_playtests_keep_their_moves_and_lose_names_and_notes_unless_asked(store, cli_here, tmp_path):
    told = json.loads(output(cli_here("dataset", "bridge", "--id", "plain-v0", "--json")))
    arrays, games = hm_envs.read_games("bridge"), list(minari.load_dataset("plain-v0"))
    assert (told["games"], told["moves"]) == (2, len(arrays.actions))
    np.testing.assert_array_equal(np.vstack([game.observations[:-1] for game in games]), arrays.observations)
    np.testing.assert_array_equal(np.hstack([game.infos["person"][:-1] for game in games]), arrays.person)
    endings = {(game.rewards.sum(), game.terminations[-1], game.truncations[-1]) for game in games}
    assert endings == {(1, True, False), (0, False, True)}
    output(cli_here("dataset", "bridge", "--id", "whole-v0", "--names", "--notes"))
    plain, whole = (b"".join(contents(tmp_path / "minari" / each).values()) for each in ("plain-v0", "whole-v0"))
    assert [(word in plain, word in whole) for word in (b"Zelda", b"too easy")] == [(False, True)] * 2


def test_a_dataset_has_one_set_of_rules(store, cli_here):
    table_support.play(start(store, "bridge", rules={"spans": 5, "actions_per_day": 3}), table_support.idle, moves=2)
    assert_refused(cli_here("dataset", "bridge", "--id", "a-v0"), "2 games under", "1 game under")
    with pytest.warns(UserWarning, match="leaves out 1 game"):
        assert len(hm_envs.dataset("bridge", "a-v0", rules=EASY["bridge"])) == 2
    assert_refused(cli_here("dataset", "bridge", "--id", "a-v0"), "exists already")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--id", "a-v0"), "no game of mountain"),
        (("--id", "../a-v0", "--agent", "random"), "a name and a version"),
        (("--id", "a-v0", "--games", "5"), "name their agent"),
        (("--id", "a-v0", "--agent", "random", "--games", "0"), "from 1"),
        (("--id", "a-v0", "--agent", "random", "a.json"), "not both"),
    ],
)
def test_bad_input_is_refused(cli_here, tmp_path, arguments, words):
    assert_refused(cli_here("dataset", "mountain", *arguments), words)
    assert not contents(tmp_path)


def simulate(games=3, agent="random"):
    return hm_envs.dataset("mountain", "mine/games-v0", agent=agent, games=games, rules=EASY["mountain"])


def test_of_two_runs_with_one_id_one_is_refused_and_the_other_is_whole():
    refusals = []

    class Meddler:
        def act(self, observation, mask):
            if not refusals:
                with pytest.raises(hm_envs.SettingsError, match="another process is writing") as refusal:
                    simulate(5)
                refusals.append(refusal)
            return int(mask.argmax())

    simulate(agent=Meddler())
    assert refusals and len(minari.load_dataset("mine/games-v0")) == 3
    assert list(minari.list_local_datasets()) == ["mine/games-v0"]
    assert minari.namespace.list_local_namespaces() == ["mine"]


def test_a_killed_run_leaves_no_dataset_and_its_id_is_free(tmp_path):
    code = f"""
import os, hm_envs
from minari.dataset._storages.hdf5_storage import HDF5Storage
HDF5Storage.update_episodes = lambda *_: os._exit(9)
hm_envs.dataset("mountain", "mine/games-v0", agent="random", games=3, rules={EASY["mountain"]})
"""
    assert python(code).returncode == 9
    assert not minari.list_local_datasets()
    assert len(simulate()) == 3
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to one thread")
def test_ctrl_c_stops_a_run_even_while_a_finalizer_runs(tmp_path, monkeypatch):
    from minari.dataset._storages.hdf5_storage import HDF5Storage

    write = HDF5Storage.update_episodes

    def interrupted(*arguments):
        weakref.finalize(set(), signal.pthread_kill, threading.main_thread().ident, signal.SIGINT)
        write(*arguments)

    monkeypatch.setattr(HDF5Storage, "update_episodes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        simulate()
    assert not contents(tmp_path)


def test_a_run_shows_its_progress_and_takes_a_relative_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "relative")
    shown = []
    with reporting(lambda text, done: shown.append((text, done))):
        simulate(102)
    assert ("51 of 102 games", 0.5) in shown
    assert [game.id for game in minari.load_dataset("mine/games-v0")] == list(range(102))
