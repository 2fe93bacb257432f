"""The memory budget, and the limits that the machine sets."""

import gc
import os
import sys
import threading
import tracemalloc
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import proclimits
import psutil
import pytest
from serving import PATIENCE
from support import assert_refused, output, python
from table_support import PERSON, idle, play, start, stored

import hm_envs
from hm_envs import _machine
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.values import Values, values_for
from hm_envs.records import limits
from hm_envs.reporting.progress import reporting
from hm_envs.solver.budget import claiming, forget
from hm_envs.solver.pauses import pause
from hm_envs.solver.solved import solved

MIB = 1 << 20
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's limits")


def adaptive_table(store, stone, moves, **options):
    rules = {"spans": 1, "commitments": [0] * 5, "actions_per_day": 2, "stone": stone}
    return play(start(store, "bridge", [PERSON, {"agent": "adaptive"}], rules, **options), idle, moves)


def ai_moves(store, table):
    return [(move.move, move.stand_in) for move in stored(store, table, "move") if move.seat == 1]


@pytest.mark.parametrize("threads", [1, 6])
def test_tables_keep_to_one_budget_and_play_as_they_would_without_it(tmp_path, monkeypatch, threads):
    budget, stones = 10 * MIB, range(20 + threads * 2, 30 + threads * 2)
    with GameStore(tmp_path) as store, ThreadPoolExecutor(threads) as pool:
        expected = ai_moves(store, adaptive_table(store, stones[0], 8))
        monkeypatch.setenv("HM_ENVS_MEMORY", str(budget / (1 << 30)))
        tracemalloc.start()
        try:
            tables = list(pool.map(lambda stone: adaptive_table(store, stone, 4), stones))
            gc.collect()
            held = tracemalloc.get_traced_memory()[0]
            for table in tables:
                forget(table.history.dealt_game)
            gc.collect()
            rulebooks = tracemalloc.get_traced_memory()[0]  # what an open table needs to play at all
        finally:
            tracemalloc.stop()
        assert budget / 4 < held - rulebooks < budget and rulebooks < len(tables) * MIB
        assert not any(stand_in for table in tables for _, stand_in in ai_moves(store, table))
        assert ai_moves(store, play(tables[0], idle, 8)) == expected


def test_a_solve_that_fills_the_budget_gives_way_to_a_smaller_table(tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_MEMORY", str(16 / 1024))
    filled, enough = threading.Event(), threading.Event()

    def endless():
        with claiming() as claim:
            while not enough.wait(0.01):
                assert claim.grow(13 * MIB)
                pause()
                filled.set()

    large = values_for(hm_envs.make_game("bridge", rules={"windows": "teaching", "spans": 10}))
    with GameStore(tmp_path) as store, ThreadPoolExecutor() as pool:
        try:
            solving = pool.submit(large.bounded, endless)
            assert filled.wait(PATIENCE)
            table = pool.submit(adaptive_table, store, 18, 2).result(PATIENCE)
            assert not solving.done()
        finally:
            enough.set()
        solving.result()
        assert [stand_in for _, stand_in in ai_moves(store, table)] == [False]


def test_another_ai_stands_in_where_the_solve_fits_and_adaptives_responses_do_not(tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.004")
    with GameStore(tmp_path) as store:
        table = adaptive_table(store, 19, 2, advice=3)
        assert [stand_in for _, stand_in in ai_moves(store, table)] == [True]
        assert table.review()["solved"]


def test_the_game_used_longest_ago_is_dropped_first(monkeypatch):
    monkeypatch.setenv("HM_ENVS_CACHE_SIZE", "0")
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.007")

    def is_solved_anew(stone):
        steps, rules = [], {"windows": "teaching", "spans": 1, "actions_per_day": 2, "commitments": [0] * 5}
        hm_envs.solve("bridge", rules=rules | {"stone": stone}, on_progress=lambda *step: steps.append(step))
        return bool(steps)

    assert is_solved_anew(50)
    for stone in range(51, 61):
        assert is_solved_anew(stone)
        assert not is_solved_anew(50)
    assert is_solved_anew(51)


@pytest.mark.parametrize("limit", ["container", "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"])
def test_a_solve_is_refused_within_the_jobs_own_memory_and_done_once_there_is_more(cli_here, monkeypatch, limit):
    rules = ("bridge", "--set", "windows=teaching", "--set", f"timber={20 + len(limit)}", "--set", "spans=1")
    with monkeypatch.context() as limited:
        limited.setenv("HM_ENVS_MEMORY", "0.5")
        limited.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=1000 * MIB, vms=0, data=0))
        limited.setattr("hm_envs.solver.budget._held", Counter())  # or dropping other games would make room
        if limit == "container":
            limited.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(available=10 * MIB))
        else:
            limited.setenv(limit, "1010")
        assert_refused(cli_here("solve", *rules), "too large", "that this process has left")
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.5")
    output(cli_here("solve", *rules))


CONFINED = """
import resource, psutil, hm_envs
hm_envs.solve("bridge", rules={"windows": "teaching", "spans": 1, "actions_per_day": 1})
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + (200 << 20), resource.RLIM_INFINITY))
try:
    hm_envs.solve("bridge", rules={"actions_per_day": 6})
except hm_envs.TooLargeError as error:
    print(error)
"""


@linux_only
def test_a_solve_is_refused_before_it_meets_a_real_limit():
    assert "GiB that this process has left" in output(python(CONFINED, env={"HM_ENVS_CACHE_SIZE": "0"}))


@linux_only
@pytest.mark.parametrize(
    ("quota", "allowed", "variables", "cores", "threads"),
    [
        (None, 64, {}, 64, 4),
        (1.5, 64, {}, 2, 2),
        (8, 3, {}, 3, 3),
        (None, 64, {"SLURM_CPUS_PER_TASK": "2", "SLURM_CPUS_ON_NODE": "8"}, 2, 2),
        (None, 64, {"SLURM_CPUS_ON_NODE": "8", "OMP_NUM_THREADS": "16"}, 8, 8),
    ],
)
def test_only_the_cores_that_the_process_may_use_count(monkeypatch, quota, allowed, variables, cores, threads):
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: range(allowed))
    assert (_machine.cores(), _machine.threads()) == (cores, threads)


def test_a_tables_time_limit_holds_whoever_listens_to_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SOLVE_SECONDS", -1)
    with GameStore(tmp_path) as store:
        game = start(store, "bridge", rules={"spans": 1, "timber": 11}).history.dealt_game

    def solve():
        with reporting(lambda *_: None):
            return solved(game)

    with pytest.raises(hm_envs.TooLargeError, match="seconds to solve"):
        Values(game).bounded(solve)


def test_a_crowd_of_deals_shares_one_solve_and_gets_the_same_values(tmp_path, monkeypatch):
    monkeypatch.setenv("HM_ENVS_CACHE", str(tmp_path))
    game = hm_envs.make_game("bridge", rules={"spans": 1, "actions_per_day": 2, "commitments": [0, 0, 0, 1, 1]})
    deals = [game.with_deal(name) for name in game.chance_names[::6]]
    crowd = [values_for(dealt) for dealt in deals]
    found = [(values.before_deal(), values.of(dealt.deal(0))) for values, dealt in zip(crowd, deals, strict=True)]
    assert len(list(tmp_path.rglob("*.npz"))) == 3
    for dealt, (before, moves) in zip(deals, found, strict=True):
        alone = hm_envs.solve(dealt)
        assert before == pytest.approx(alone.win_probability)
        assert {move: each.win for move, each in moves.items()} == pytest.approx(alone.action_values(dealt.deal(0)))
