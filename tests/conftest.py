"""What all tests share: a cache of their own, one thread a process, and the command line."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest

# Before NumPy and torch load. Their thread pools would only fight the other worker for the cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that load onnxruntime themselves
pytest.register_assert_rewrite("support")


def pytest_configure(config):
    # A background job ignores these, and would pass that on to the commands that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    # Workers and subprocesses inherit it, so a game is solved once and the user's cache is never touched.
    if not hasattr(config, "workerinput"):
        os.environ["HM_ENVS_CACHE"] = cache = tempfile.mkdtemp(prefix="hm-envs-cache-")
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))


@pytest.fixture(params=["mountain", "bridge"])
def name(request):
    """Each game in turn."""
    return request.param


@pytest.fixture
def cli(tmp_path):
    """Runs the installed `hm-envs` in a new process, in the test's own folder."""
    from support import run, script

    return lambda *arguments, **options: run(script("hm-envs"), *arguments, **{"cwd": tmp_path, **options})


@pytest.fixture
def warned(monkeypatch):
    """The warnings that `cli_here` would print."""
    shown = []
    monkeypatch.setattr("hm_envs.cli._show_warning", lambda message, *_, **__: shown.append(str(message)))
    return shown


@pytest.fixture
def cli_here(tmp_path, monkeypatch, capsys):
    """As `cli`, but in this process, which spares the seconds that Numba and torch take to load."""
    from hm_envs.cli import main

    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["hm-envs", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(sys.argv, stop.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def own_games(monkeypatch):
    """The games that a test registers are forgotten after it."""
    import gymnasium

    from hm_envs.engine import registry

    monkeypatch.setattr(registry, "_games", dict(registry._games))
    before = set(gymnasium.registry)
    yield
    for added in set(gymnasium.registry) - before:
        del gymnasium.registry[added]
