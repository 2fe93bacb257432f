"""`hm-envs train`: its run folder, its seeds, and going on after an interruption."""

import csv
import json
import os
import shutil
import signal
import sys
import tomllib

import numpy as np
import pytest
import safetensors.numpy
import tomli_w
import torch
from PIL import Image
from support import EASY, ROOT, SAMPLES, assert_refused, contents, make, output, play, python, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hm_envs

TINY = {
    **{"game": "mountain", "algorithm": "ppo", "seed": 3, "steps": 512, "checkpoint_steps": 128, "hidden": [8]},
    **{"envs": 16, "rollout_steps": 8, "batch_size": 64, "rules": EASY["mountain"]},
}
# The command, which signals itself at the worst moment: its third checkpoint is written, and not yet in place.
SIGNALLED = """
import os, signal, sys
from hm_envs.cli import main

number, saves = int(sys.argv.pop(1)), []
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it

def on_event(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("checkpoint.safetensors"):
        saves.append(1)
        if len(saves) == 3:
            signal.raise_signal(number)

sys.addaudithook(on_event)
main()
"""


def curve(folder):
    with (folder / "curve.csv").open() as file:
        return [(int(row["steps"]), float(row["win_rate"])) for row in csv.DictReader(file)]


def logged_steps(folder):
    logs = EventAccumulator(str(folder / "tensorboard"), purge_orphaned_data=False).Reload()
    return {tag: [event.step for event in logs.Scalars(tag)] for tag in logs.Tags()["scalars"]}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.toml"
    path.write_text(tomli_w.dumps(TINY))
    return path


@pytest.fixture(scope="module")
def unbroken(config):
    return hm_envs.train(config, config.with_name("run")).policy.parent


@pytest.fixture
def unfinished(tmp_path):
    return shutil.copytree(SAMPLES / "run", tmp_path / "unfinished")


def test_a_run_folder_holds_its_settings_versions_curve_logs_and_policy(unbroken):
    settings = tomllib.loads((unbroken / "settings.toml").read_text())
    assert settings.items() >= TINY.items()
    assert "learning_rate" in settings  # defaults too, since they may change
    summary = json.loads((unbroken / "run.json").read_text())
    assert (summary["seed"], summary["finished"]) == (3, True)
    assert summary["versions"].keys() >= {"python", "hm-envs", "torch", "sb3-contrib"}
    assert [steps for steps, _ in curve(unbroken)] == [128, 256, 384, 512]
    with Image.open(unbroken / "curve.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 2
    logs = EventAccumulator(str(unbroken / "tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("eval/win_rate")] == [128, 256, 384, 512]


def test_training_improves_the_policy_and_reports_its_win_rate(tmp_path):
    harder = tmp_path / "harder.toml"
    rules = {"distance": 2, "rounds": 4}
    harder.write_text(tomli_w.dumps(TINY | {"rules": rules, "envs": 64, "batch_size": 128, "hidden": [32]}))
    rates = []
    for steps in (1, 10_000):
        result = hm_envs.train(harder, tmp_path / str(steps), steps=steps, checkpoint_steps=steps, learning_rate=3e-3)
        env = make("mountain", rules=rules)
        agent = hm_envs.load_agent(result.policy, env.unwrapped.game)
        rates.append(sum(reward for seed in range(300) for _, reward, *_ in play(env, seed, agent)) / 300)
        assert result.win_rate == pytest.approx(rates[-1], abs=0.1)
    assert rates[1] > max(0.8, rates[0] + 0.2)


def test_the_default_settings_win_mountain_in_two_fifths_of_their_steps(tmp_path):
    assert hm_envs.train("mountain", tmp_path, steps=200_000).win_rate >= 0.995


def test_the_same_seed_gives_the_same_policy(cli_here, config, unbroken, tmp_path):
    printed = json.loads(output(cli_here("train", unbroken / "settings.toml", "--out", "again", "--json")))
    assert printed.keys() >= {"policy", "steps", "seconds", "win_rate"}
    assert (printed["steps"], printed["win_rate"]) == curve(unbroken)[-1]
    assert (tmp_path / printed["policy"]).read_bytes() == (unbroken / "policy.safetensors").read_bytes()

    output(cli_here("train", config, "--out", "other", "--seed", 4))
    first, other = (safetensors.numpy.load_file(each / "policy.safetensors") for each in (unbroken, tmp_path / "other"))
    assert not np.array_equal(first["layer0.weight"], other["layer0.weight"])


@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", signal.SIGTERM)], ids=["ctrl-c", "kill"])
def test_a_stopped_run_resumes_to_the_same_policy(cli_here, config, unbroken, tmp_path, stop):
    folder = tmp_path / "my run"
    result = python(SIGNALLED, int(stop), "train", config, "--out", "my run", cwd=tmp_path)
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    if stop == signal.SIGINT:
        assert result.returncode == 130
        assert "hm-envs train 'my run' --resume" in result.stderr
    assert curve(folder) == curve(unbroken)[:2]

    shown = []
    hm_envs.train(folder, resume=True, on_progress=lambda done, *_: shown.append(done))
    assert min(shown) == 384  # only the work since the last checkpoint is done again
    assert curve(folder) == curve(unbroken)
    assert (folder / "policy.safetensors").read_bytes() == (unbroken / "policy.safetensors").read_bytes()
    assert not list(folder.glob("*.partial"))
    assert logged_steps(folder) == logged_steps(unbroken)


def test_the_sample_run_resumes(cli_here, unfinished):
    before = curve(unfinished)
    printed = json.loads(output(cli_here("train", unfinished, "--resume", "--json")))
    assert (printed["steps"], printed["algorithm"]) == (256, "ppo")
    assert curve(unfinished)[:-1] == before
    assert json.loads((unfinished / "run.json").read_text())["finished"]


def test_a_finished_run_can_be_given_more_steps(cli_here, unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "run")
    output(cli_here("train", folder, "--resume"))
    assert (folder / "policy.safetensors").read_bytes() == (unbroken / "policy.safetensors").read_bytes()
    output(cli_here("train", folder, "--resume", "--steps", 640))
    assert [steps for steps, _ in curve(folder)] == [128, 256, 384, 512, 640]


def test_a_run_never_overwrites_another(cli_here, config, unfinished, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "thesis.txt").write_text("mine")
    before = contents(tmp_path)
    assert_refused(cli_here("train", config, "--out", unfinished), "not empty", "--resume")
    assert_refused(cli_here("train", config, "--out", "notes"), "not empty")
    assert_refused(cli_here("train", config, "--out", "notes/thesis.txt"), "thesis.txt")
    assert_refused(cli_here("train", config, "--out", "notes", "--resume"), "no run to resume")
    assert_refused(cli_here("train", unfinished, "--resume", "--seed", 9), "seed")
    assert_refused(cli_here("train", unfinished, "--resume", "--set", "rounds=4"), "rules")
    assert contents(tmp_path) == before


def test_without_out_each_run_gets_a_new_folder(cli_here, config, tmp_path):
    for _ in range(2):
        output(cli_here("train", config, "--steps", 1))
    assert sorted(path.parent.name for path in tmp_path.glob("runs/*/policy.*")) == ["mountain-1", "mountain-2"]


def test_a_run_in_progress_cannot_be_joined(unfinished):
    refusals = []

    def join(*_):
        with pytest.raises(hm_envs.SettingsError, match="another process is training"):
            hm_envs.train(unfinished, resume=True)
        refusals.append(1)

    hm_envs.train(unfinished, resume=True, on_progress=join)
    assert refusals


def test_a_damaged_checkpoint_gets_one_message(cli_here, unfinished):
    checkpoint = unfinished / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert_refused(cli_here("train", unfinished, "--resume"), "checkpoint.safetensors", "damaged")


@pytest.mark.parametrize(("device", "cause"), [("cuda:99", "not available"), ("abacus", "should be cpu")])
def test_a_missing_device_is_an_error_and_leaves_no_folder(cli_here, config, tmp_path, device, cause):
    assert_refused(cli_here("train", config, "--device", device), device, cause)
    assert not list(tmp_path.iterdir())


def test_auto_takes_the_device_that_there_is(cli_here, config, tmp_path):
    shown = output(cli_here("train", config, "--device", "auto", "--steps", 1, "--watch"))
    assert "> Seat" in shown
    if torch.cuda.is_available():
        assert torch.cuda.max_memory_allocated() > 0


def test_a_softmax_that_misses_1_does_not_stop_a_run(config, tmp_path, monkeypatch):
    """Late in a long run, float32 rounding can exceed what torch's simplex check allows. Here it always does."""
    calls = []

    def rounded_badly(logits, dim):
        calls.append(1)
        return logits.softmax(dim) * (1 + 3e-6)

    monkeypatch.setattr(torch.nn.functional, "softmax", rounded_badly)
    assert hm_envs.train(config, tmp_path, steps=256).steps == 256
    assert calls


def test_tensorboard_has_one_value_for_each_step(config, tmp_path):
    hm_envs.train(config, tmp_path, checkpoint_steps=256)
    logged = logged_steps(tmp_path)
    assert logged.pop("eval/win_rate") == logged.pop("eval/optimum") == [256, 512]
    assert logged.keys() >= {"train/loss", "rollout/success_rate", "time/fps"}
    assert all(steps == [128, 256, 384, 512] for steps in logged.values())


@pytest.fixture(scope="module")
def staged(config, unbroken):
    """A finished run with every kind of file, and a copy of it from two checkpoints before its end."""
    folder, early = config.with_name("staged"), config.with_name("early")

    def copy(done, total, latest):
        if latest and latest.steps == 256 and not early.exists():
            shutil.copytree(folder, early)

    hm_envs.train(config, folder, start_from=unbroken, partners=["earlier"], on_progress=copy)
    return folder, early


CHECKPOINT, EARLIER = "checkpoint.safetensors", "earlier/0000000000256.safetensors"


@pytest.mark.parametrize(
    ("gone", "cut", "old", "named"),
    [
        ([CHECKPOINT], [], [], "checkpoint.safetensors is missing"),
        ([CHECKPOINT, "run.json", "curve.csv"], [], [], "checkpoint.safetensors is missing"),
        ([CHECKPOINT, "policy.safetensors"], [], [], "checkpoint.safetensors is missing"),
        ([], [CHECKPOINT], [], "checkpoint.safetensors is damaged"),
        ([], [], [CHECKPOINT], "older than the run's 512"),
        ([], [], [CHECKPOINT, "run.json", "curve.csv"], "not the checkpoint of policy.safetensors"),
        (["run.json", "curve.csv"], [], [CHECKPOINT], "not the checkpoint of policy.safetensors"),
        (["start.safetensors"], [], [], "start.safetensors"),
        ([], ["start.safetensors"], [], "start.safetensors is damaged"),
        ([EARLIER], [], [], "0000000000256.safetensors"),
        ([], [EARLIER], [], "0000000000256.safetensors is damaged"),
    ],
)
def test_a_run_that_is_not_whole_is_refused_and_no_file_changes(cli_here, staged, tmp_path, gone, cut, old, named):
    folder = shutil.copytree(staged[0], tmp_path / "run")
    for name in gone:
        (folder / name).unlink()
    for name in cut:
        (folder / name).write_bytes((folder / name).read_bytes()[:-100])
    for name in old:
        shutil.copy(staged[1] / name, folder / name)
    before = contents(folder)
    assert_refused(cli_here("train", folder, "--resume", "--steps", 640), named)
    assert contents(folder) == before


@pytest.mark.parametrize("kept", [["settings.toml"], ["settings.toml", "start.safetensors", "earlier", CHECKPOINT]])
def test_a_run_with_nothing_to_lose_goes_on_to_the_same_policy(staged, tmp_path, kept):
    folder = shutil.copytree(staged[1], tmp_path / "run")
    for path in folder.iterdir():
        if path.name not in kept:
            (shutil.rmtree if path.is_dir() else os.remove)(path)
    policy = hm_envs.train(folder, resume=True).policy
    assert policy.read_bytes() == (staged[0] / policy.name).read_bytes()


def test_a_kill_between_the_last_checkpoint_and_its_policy_loses_nothing(staged, tmp_path):
    folder = shutil.copytree(staged[0], tmp_path / "run")
    for name in ("policy.safetensors", "run.json", "curve.csv"):
        shutil.copy(staged[1] / name, folder / name)
    policy = hm_envs.train(folder, resume=True).policy
    assert (policy.read_bytes(), curve(folder)) == ((staged[0] / policy.name).read_bytes(), curve(staged[0]))


def test_fewer_steps_than_were_trained_change_no_record(unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "run")
    before = contents(folder)
    assert hm_envs.train(folder, resume=True, steps=128).steps == 512
    assert contents(folder) == before


def test_looking_at_the_curve_on_windows_does_not_end_a_run(config, unbroken, tmp_path, monkeypatch):
    replace = os.replace

    def held(source, target):
        if str(target).endswith(("curve.csv", "curve.png")):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    with monkeypatch.context() as windows, pytest.warns(UserWarning, match="curve.* open in another program"):
        windows.setattr(os, "replace", held)
        windows.setattr("time.sleep", lambda _: None)
        policy = hm_envs.train(config, tmp_path).policy
    assert policy.read_bytes() == (unbroken / policy.name).read_bytes()
    hm_envs.train(tmp_path, resume=True)
    assert curve(tmp_path) == curve(unbroken)


@pytest.mark.skipif(sys.platform == "win32", reason="no fork server")
def test_kills_at_random_moments_lose_nothing():
    said = output(run(sys.executable, ROOT / "benchmarks/kill_and_resume.py", "--only", "train", "--kills", 3))
    assert said.startswith("Training: 3 kills")


def test_flags_and_a_file_that_say_the_same_give_the_same_policy(cli_here, tmp_path):
    (tmp_path / "same.toml").write_text(tomli_w.dumps({"game": "mountain", "steps": 1, "rules": EASY["mountain"]}))
    flags = ("mountain", "--steps", 1, "--set", "distance=1", "--set", "rounds=3")
    assert "Trained by native-ppo" in output(cli_here("train", *flags, "--out", "flags"))
    assert json.loads(output(cli_here("train", "same.toml", "--out", "file", "--json")))["algorithm"] == "native-ppo"
    assert len({(tmp_path / each / "policy.safetensors").read_bytes() for each in ("flags", "file")}) == 1
    assert "Trained by ppo" in output(cli_here("train", *flags, "--algorithm", "ppo"))


def test_an_unrelated_setting_changes_no_default(name, tmp_path):
    def stop(*_):
        raise KeyboardInterrupt

    def settings(folder, **changes):
        with pytest.raises(KeyboardInterrupt):
            hm_envs.train(name, tmp_path / folder, on_progress=stop, **changes)
        return tomllib.loads((tmp_path / folder / "settings.toml").read_text())

    assert settings("other", device="auto", exact=False) == settings("usual") | {"device": "auto", "exact": False}


@pytest.mark.parametrize(
    ("theirs", "ours"), [("n_steps", "rollout_steps"), ("total_timesteps", "steps"), ("ent_coef", "entropy")]
)
def test_a_key_under_sb3s_name_gets_ours_as_its_hint(cli_here, tmp_path, theirs, ours):
    (tmp_path / "run.toml").write_text(f'game = "mountain"\n{theirs} = 1')
    (tmp_path / "vary.toml").write_text(f'game = "mountain"\nvary.{theirs} = [1]')
    for command in (("train", "run.toml"), ("sweep", "run.toml"), ("sweep", "vary.toml")):
        assert_refused(cli_here(*command), f"did you mean {ours!r}?")


@pytest.mark.parametrize("algorithm", ["ppo", "native-ppo"])
def test_zeros_in_a_checkpoint_or_a_policy_are_noticed(cli_here, config, tmp_path, algorithm):
    policy = hm_envs.train(config, tmp_path, algorithm=algorithm, steps=128).policy
    for path, zeros in ((policy, 64), (tmp_path / CHECKPOINT, 2048)):
        path.write_bytes(path.read_bytes()[:-zeros] + bytes(zeros))
    assert_refused(cli_here("train", tmp_path, "--resume", "--steps", 256), "checkpoint.safetensors is damaged")
    assert_refused(cli_here("watch", "mountain", "--agent", policy), "policy.safetensors is damaged")
