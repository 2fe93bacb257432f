"""A library call leaves the program that made it as it was."""

from support import ROOT, output, python

# In a process of its own, so that the libraries load during the calls, and with no thread variables to begin with.
CALLS = """
import logging, os, pathlib, pickle, random, sys, warnings
for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
    del os.environ[name]
import dask, numpy as np, torch
import hm_envs

def state():
    loggers = map(logging.getLogger, ("", "distributed", "tornado"))
    return {
        "environment": dict(os.environ),
        "random": random.getstate(),
        "numpy": pickle.dumps(np.random.get_state()),
        "torch": torch.get_rng_state().tolist(),
        "threads": torch.get_num_threads(),
        "logging": [(log.level, list(log.handlers)) for log in loggers],
        "dask": repr(dask.config.config),
        "path": list(sys.path),
        "warnings": list(warnings.filters),
        "folder": os.getcwd(),
    }

def check(call, *arguments, **options):
    before = state()
    call(*arguments, **options)
    print(call.__name__, *(key for key, value in state().items() if value != before[key]))

rules = {"distance": 1, "rounds": 3}
tiny = {"steps": 64, "envs": 8, "rollout_steps": 8, "batch_size": 64, "exact": False}
lines = [f"{key} = {str(value).lower()}" for key, value in tiny.items()]
pathlib.Path("s.toml").write_text("\\n".join(['game = "mountain"', "seeds = 1", *lines]))
torch.set_num_threads(3)
check(hm_envs.convert, "mountain", sys.argv[1], "a.safetensors", trust=True)
check(hm_envs.load_agent, sys.argv[1], hm_envs.make_game("mountain"), trust=True)
check(hm_envs.train, "mountain", rules=rules, **tiny)
check(hm_envs.balance, "mountain", rules=rules, vary={"rounds": [3]})
check(hm_envs.sweep, "s.toml")
"""


def test_library_calls_change_nothing_for_the_whole_process(tmp_path):
    changed = output(python(CALLS, ROOT / "agents/mountain-stock.zip", cwd=tmp_path))
    assert changed.splitlines() == ["convert", "load_agent", "train", "balance", "sweep"]
