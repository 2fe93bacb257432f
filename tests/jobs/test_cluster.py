"""Real Dask clusters on loopback, with workers and clients that die."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.metadata import distribution

import psutil
import pytest
from distributed import Client
from support import ROOT, assert_refused, output, run, script

from hm_envs.jobs.local import local_worker, run_here

GRID = ("balance", "mountain", "--set", "distance=2", "--set", "rounds=4", "--vary", "rest_gain=1..4", "--json")
SWEEP = """
game = "mountain"
seeds = 1
score = "mix:0.5*runs/first+0.5*random"
partners = ["mine.py:ByPriority", "runs/first"]
steps = 256
envs = 16
rollout_steps = 16
batch_size = 128
hidden = [8]
rules = { distance = 1, rounds = 3 }
"""
PROBE = """
import os, sys, threadpoolctl
def look():
    threads = sorted({pool["num_threads"] for pool in threadpoolctl.threadpool_info()})
    seen = [threads, os.environ["HM_ENVS_MEMORY"], os.listdir()]
    open("left-behind", "w").close()
    print("out"), print("error", file=sys.stderr)
    return {"pid": os.getpid(), "seen": seen}
"""
QUIET = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


def wait_for(condition):
    deadline = time.monotonic() + 300  # only stops a hang
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def started(*command, folder, **options):
    folder.mkdir(exist_ok=True)
    with psutil.Popen(list(map(str, command)), cwd=folder, text=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def worker(address, folder, *options, **environment):
    """With a cache of its own, as on another machine."""
    command = (script("dask"), "worker", address, *QUIET, "--no-nanny", *(options or ("--nthreads", 1)))
    return started(
        *command, folder=folder, env=os.environ | {"HM_ENVS_CACHE": "cache"} | environment, stderr=subprocess.DEVNULL
    )


def asking(*arguments, folder, **options):
    return started(script("hm-envs"), *arguments, folder=folder, stdout=subprocess.PIPE, **options)


def jobs_of(process):
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * ("hm-envs-job-" in child.cwd())
    return found


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scheduler")
    command = (script("dask"), "scheduler", *QUIET, "--port", 0, "--scheduler-file", "at.json")
    with started(*command, folder=folder, stderr=subprocess.DEVNULL):
        wait_for(lambda: (folder / "at.json").exists() and (folder / "at.json").read_text().endswith("}"))
        yield json.loads((folder / "at.json").read_text())["address"]


@pytest.fixture
def workers(address, tmp_path):
    with ExitStack() as stack:
        both = [stack.enter_context(worker(address, tmp_path / name)) for name in ("one", "two")]
        with Client(address) as client:
            wait_for(lambda: set(client.run(os.getpid, on_error="ignore").values()) == {each.pid for each in both})
        yield both


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """The grid on this machine, with where its processes listened and how they ran."""
    addresses, processes, most = set(), set(), 0
    with asking(*GRID, "--workers", 1, folder=tmp_path_factory.mktemp("local")) as client:
        while client.poll() is None:
            with suppress(psutil.Error):
                for process in (client, *client.children(recursive=True)):
                    addresses |= {each.laddr.ip for each in process.net_connections("inet")}
                processes |= {job.pid for job in jobs_of(client)}
                most = max(most, len(jobs_of(client)))
            time.sleep(0.1)
        return json.load(client.stdout)["variants"], addresses, len(processes), most


def test_local_jobs_open_no_port_and_keep_to_their_cores(local):
    assert local[1:] == (set(), 1, 1)


def test_a_job_has_one_thread_and_an_empty_folder_and_shares_a_process_only_after_one_that_leaves_nothing(
    tmp_path, monkeypatch, capfd
):
    (tmp_path / "probe.py").write_text(PROBE)
    monkeypatch.syspath_prepend(tmp_path)
    job = {"function": "probe:look", "arguments": {}, "outside": None, "overhead": 0.1, "limit": 0.25}
    requests = [job | {"leaves_nothing": leaves_nothing} for leaves_nothing in (True, False, False)]
    with closing(local_worker(1)) as worker:
        found = [answer["result"] for _, answer in sorted(run_here(requests, worker))]
    assert [each["seen"] for each in found] == [[[1], "0.25", []]] * 3
    assert found[0]["pid"] == found[1]["pid"] != found[2]["pid"]
    assert capfd.readouterr() == ("", "")
    wait_for(lambda: not any(psutil.pid_exists(each["pid"]) for each in found))


def test_a_worker_killed_in_a_job_changes_no_number(local, address, workers, tmp_path):
    with asking(*GRID, "--cluster", address, folder=tmp_path / "client") as client:
        (job,) = wait_for(lambda: jobs_of(workers[0]))
        workers[0].kill()
        found = json.load(client.stdout)
    assert (found["variants"], found["failures"]) == (local[0], [])
    wait_for(lambda: ended(job))


@pytest.mark.slow
def test_a_killed_client_goes_on_from_what_it_saved(local, address, workers, tmp_path):
    results = tmp_path / "client/reports/results"
    with asking(*GRID, "--cluster", address, folder=tmp_path / "client") as client:
        wait_for(lambda: list(results.glob("*.json")))
        client.kill()
    saved = len(list(results.glob("*.json")))
    found = json.loads(output(run(script("hm-envs"), *GRID, "--cluster", address, cwd=tmp_path / "client")))
    assert found["variants"] == local[0]
    assert found["jobs"] == {"done": 4 - saved, "reused": saved, "failed": 0} and saved < 4


@pytest.mark.slow
def test_a_sweep_sends_its_files_and_gives_the_same_policy(address, workers, tmp_path):
    (folder := tmp_path / "client/runs/first").mkdir(parents=True)
    shutil.copy(ROOT / "agents/mountain-small.safetensors", folder / "policy.safetensors")
    shutil.copy(ROOT / "agents/by_priority.py", (home := tmp_path / "client") / "mine.py")
    (home / "s.toml").write_text(SWEEP)
    runs = {}
    for out, where in {"here": (), "there": ("--cluster", address)}.items():
        (own,) = json.loads(
            output(run(script("hm-envs"), "sweep", "s.toml", "--out", out, "--json", *where, cwd=home))
        )["runs"]
        runs[out] = own["scores"], own["win_rate"], (home / out / own["policy"]).read_bytes()
    assert runs["here"] == runs["there"] and runs["here"][0]


def test_jobs_that_dont_fit_a_workers_memory_together_take_turns(local, address, tmp_path):
    most = 0
    with (
        worker(address, tmp_path / "small", "--nthreads", 2, "--memory-limit", "1.5GiB") as small,
        asking(*GRID, "--cluster", address, folder=tmp_path / "client", stderr=subprocess.DEVNULL) as client,
    ):
        while client.poll() is None:
            most = max(most, len(jobs_of(small)))
            time.sleep(0.05)
        assert (json.load(client.stdout)["variants"], most) == (local[0], 1)


def test_a_job_that_is_killed_fails_alone(tmp_path):
    with asking(*GRID[:-2], "rest_gain=1", "--json", folder=tmp_path) as client:
        wait_for(lambda: jobs_of(client))[0].kill()
        found = json.load(client.stdout)
        assert (client.wait(), len(found["variants"])) == (1, 1)
    assert "was killed" in found["failures"][0]["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="no process groups")
def test_ctrl_c_stops_every_process_and_says_how_to_go_on(tmp_path):
    with asking("balance", "mountain", folder=tmp_path, stderr=subprocess.PIPE, start_new_session=True) as client:
        wait_for(lambda: jobs_of(client))
        family = client.children(recursive=True)
        os.killpg(client.pid, signal.SIGINT)
        said = client.stderr.read()
        assert client.wait() == 130 and "the same command" in said and "Traceback" not in said
    wait_for(lambda: all(map(ended, family)))


def test_a_scheduler_that_is_not_there_gets_one_line(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert_refused(cli(*GRID, "--cluster", f"tcp://127.0.0.1:{unused.getsockname()[1]}"), "can't reach")


def test_tls_without_certificates_gets_one_line(cli_here):
    assert_refused(cli_here(*GRID, "--cluster", "tls://127.0.0.1:1"), "certificates", "distributed.comm.tls")


def other_dask(folder):
    """A search path on which Dask has another version."""
    for name in ("dask", "distributed"):
        (about := folder / f"{name}-2025.1.0.dist-info").mkdir(parents=True)
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 2025.1.0\n")
        # It hides the real one, where the `dask` command finds `worker`.
        (about / "entry_points.txt").write_text(distribution(name).read_text("entry_points.txt"))
    return os.pathsep.join(map(str, (folder, ROOT)))


WITHOUT_US = ("--nthreads", 1, "--preload", "import sys; sys.modules['hm_envs'] = None")


@pytest.mark.filterwarnings("ignore:Mismatched versions")
@pytest.mark.parametrize(
    ("fault", "words"), [("missing", "no hm-envs"), ("agents", "another version of hm-envs"), ("dask", "Dask 2025.1.0")]
)
def test_a_worker_that_cant_do_the_work_is_named_at_once(cli_here, address, tmp_path, fault, words):
    path = other_dask(tmp_path / "path") if fault == "dask" else str(tmp_path / "path")
    if fault == "agents":
        copy = shutil.copytree(ROOT / "hm_envs", tmp_path / "path/hm_envs", ignore=shutil.ignore_patterns("*.nb?"))
        (copy / "agents/__init__.py").write_text("")
    options = WITHOUT_US if fault == "missing" else ()
    with worker(address, tmp_path / "worker", *options, PYTHONPATH=path) as odd, Client(address) as client:
        wait_for(lambda: list(client.run(os.getpid, on_error="ignore").values()) == [odd.pid])
        assert_refused(cli_here(*GRID, "--cluster", address), *client.nthreads(), words)
        assert odd.poll() is None


def test_a_worker_without_hm_envs_that_joins_later_fails_its_jobs(address, tmp_path):
    with asking(*GRID, "--cluster", address, folder=tmp_path / "client", stderr=subprocess.PIPE) as client:
        assert "no workers yet" in client.stderr.readline()
        with worker(address, tmp_path / "worker", *WITHOUT_US):
            failures = json.load(client.stdout)["failures"]
        assert (client.wait(), len(failures)) == (1, 4) and "no hm-envs" in failures[0]["message"]


def test_a_scheduler_with_another_dask_is_named(cli, address, tmp_path):
    result = cli(*GRID, "--cluster", address, env={"PYTHONPATH": other_dask(tmp_path / "path")})
    assert_refused(result, "the scheduler has Dask", "this machine 2025.1.0")
