"""Whatever happens to the cache, the numbers stay right."""

import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest
from support import output, python

import hm_envs
from hm_envs.solver import solved

# Small, and with both winnable and hopeless positions.
RULES = {"distance": 1, "rounds": 3, "hand_size": 1, "supply_size": 1, "forecast_size": 1, "preparation": 3}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def solve(players=None, on_progress=None, **changes):
    """As a new process would, which has only the cache to go by."""
    solved._in_use.clear()
    return hm_envs.solve("mountain", players, RULES | changes, on_progress=on_progress)


def figures(**options):
    """Numbers from every part of a solution."""
    solution = solve(**options)
    moves = [solution.best_moves(deal.state) for deal in solution.by_deal()]
    assert min(deal.win_probability for deal in solution.by_deal()) == 0 < solution.win_probability
    headline = solution.win_probability, solution.random_win_probability, solution.expected_finish
    return *headline, solution.win_probability_without("play rest"), moves


def contents(path):
    with np.load(path) as arrays:
        return {name: (array.dtype, array.tobytes()) for name, array in arrays.items()}


def identities(folder):
    return {path.name: path.stat().st_ino for path in folder.iterdir()}


def size(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def test_it_serves_every_player_count_but_no_other_rules(folder):
    expected, written = figures(), identities(folder)
    assert written
    assert figures(players=2, on_progress=lambda *_: pytest.fail("it solved again")) == expected
    assert identities(folder) == written
    assert figures(preparation=2) != expected
    assert len(identities(folder)) == 2 * len(written)


def test_a_best_line_needs_only_the_values(folder):
    seed = next(seed for seed in range(50) if solve(preparation=8).value(solve(preparation=8).game.deal(seed)) == 1)
    for path in (*folder.glob("*-edges.npz"), *folder.glob("*-hopeless.npz")):
        path.unlink()
    solution = solve(preparation=8)
    assert all(solution.action_values(state)[move] == 1 for state, move in solution.best_line(seed))
    assert len(identities(folder)) == 1


def flipped(data, rng):
    """Both ends, where a zip keeps its own records, and all through the middle."""
    for place in (*range(0, 200, 25), *range(len(data) - 200, len(data), 25), *rng.sample(range(len(data)), 20)):
        yield data[:place] + bytes([data[place] ^ 1 << rng.randrange(8)]) + data[place + 1 :]


def cut(data, _):
    half = len(data) // 2
    return b"", data[:30], data[:half], data[:-1], data[:half] + bytes(len(data) - half), b"not a zip"


@pytest.mark.parametrize("damage", [flipped, cut])
def test_damage_is_repaired(folder, damage):
    expected, rng = figures(), random.Random(0)
    for path in sorted(folder.iterdir()):
        whole, sound = path.read_bytes(), contents(path)
        for data in damage(whole, rng):
            path.write_bytes(data)
            assert figures() == expected
            assert contents(path) == sound


def test_a_file_under_another_name_is_not_believed(folder):
    expected, ours = figures(), sorted(folder.iterdir())
    assert figures(preparation=2) != expected
    others = sorted(set(folder.iterdir()) - set(ours))
    for source, target in (*permutations(ours, 2), *zip(others, ours, strict=True)):
        sound = contents(target)
        shutil.copy(source, target)
        assert figures() == expected
        assert contents(target) == sound


def test_it_may_vanish_while_a_solution_is_in_use(folder):
    expected = solve().score("noisy:0.5")
    solution = solve()
    shutil.rmtree(folder)
    assert solution.score("noisy:0.5") == expected


def test_an_unwritable_cache_costs_a_warning(folder, monkeypatch):
    expected = figures()
    blocked = next(folder.iterdir())
    blocked.unlink()
    blocked.mkdir()
    with pytest.warns(UserWarning, match="can't write to the cache"):
        assert figures() == expected
    assert not list(folder.glob(".*"))

    (folder / "file").touch()
    monkeypatch.setenv("HM_ENVS_CACHE", str(folder / "file" / "cache"))
    with pytest.warns(UserWarning, match="HM_ENVS_CACHE"):
        assert figures() == expected


RACER = """
import json, pathlib, sys, time, hm_envs
from hm_envs.solver import solved

meeting, name, rules = pathlib.Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
hm_envs.solve("mountain", rules=rules).score("random")
(meeting / name).touch()
for _ in range(6000):
    if len(list(meeting.iterdir())) == 2:
        break
    time.sleep(0.01)
for turn in range(45):
    solved._in_use.clear()
    solution = hm_envs.solve("mountain", rules=rules | {"preparation": 2 + turn % 3})
    print(json.dumps([solution.win_probability, solution.win_probability_without("play rest")]))
"""


def test_processes_that_write_and_evict_at_once_agree(folder, tmp_path):
    solutions = [solve(preparation=preparation) for preparation in (2, 3, 4)]
    expected = [[each.win_probability, each.win_probability_without("play rest")] for each in solutions]
    # Room for two of the three, so that each process keeps deleting what the other is about to read.
    limit = {"HM_ENVS_CACHE_SIZE": str(0.9 * size(folder) / (1 << 30))}
    shutil.rmtree(folder)
    (meeting := tmp_path / "meeting").mkdir()
    with ThreadPoolExecutor() as pool:
        for result in pool.map(lambda name: python(RACER, meeting, name, json.dumps(RULES), env=limit), "ab"):
            assert [json.loads(line) for line in output(result).splitlines()] == expected * 15
            assert result.stderr == ""
    assert identities(folder)
    assert not list(folder.glob(".*"))


def test_its_size_is_bounded_and_the_least_recently_used_go_first(folder, monkeypatch):
    figures()
    kept = identities(folder)
    limit = 3.5 * size(folder)
    monkeypatch.setenv("HM_ENVS_CACHE_SIZE", str(limit / (1 << 30)))
    for gain in range(10, 18):
        solve(rest_gain=gain)
        assert size(folder) <= limit
        for path in folder.iterdir():  # as if time had passed, which a coarse clock would not show
            os.utime(path, (path.stat().st_mtime - 10,) * 2)
        figures()
    assert kept.items() < identities(folder).items()


def test_a_size_of_zero_writes_nothing_and_a_bad_one_is_named(folder, monkeypatch):
    monkeypatch.setenv("HM_ENVS_CACHE_SIZE", "0")
    solve()
    assert not folder.exists()
    monkeypatch.setenv("HM_ENVS_CACHE_SIZE", "-1")
    with pytest.raises(hm_envs.SettingsError, match="HM_ENVS_CACHE_SIZE"):
        solve()


def test_it_deletes_only_its_own_files(folder, monkeypatch):
    solve()
    monkeypatch.setenv("HM_ENVS_CACHE_SIZE", str(1.5 * size(folder) / (1 << 30)))
    old = sorted(folder.iterdir())
    abandoned, being_written = (folder / f".{old[0].name}.{tag}.partial" for tag in ("0a1b2c3d", "4e5f6a7b"))
    theirs = [folder / name for name in ("thesis.npz", "solved-by-hand.npz", ".solved-notes.partial")]
    for path in (abandoned, *theirs):
        path.write_bytes(bytes(1 << 20))
        os.utime(path, (0, 0))
    being_written.touch()
    solve(rest_gain=4)
    assert all(path.exists() for path in (being_written, *theirs))
    assert not abandoned.exists()
    assert not all(path.exists() for path in old)
