"""Kill a training run and a sweep at random moments, go on, and check that nothing finished was lost.

    python benchmarks/kill_and_resume.py [--kills 30] [--seed 0] [--only train|sweep]

A third of the kills come at any moment. A third come within 5 ms of a new file, since writing is the risky moment and
takes little of the time. The rest come soon after some work is finished, so that there is something to lose.
Work that ends before its kill is checked against an unbroken run, and then begins again in a new folder.
"""

import argparse
import itertools
import json
import multiprocessing
import random
import tempfile
import time
from pathlib import Path

import tomli_w

import hm_envs
from hm_envs.agents.networks.policy_file import read_tensors

TINY = {"game": "mountain", "rules": {"distance": 1, "rounds": 3}, "hidden": [8], "checkpoint_steps": 128}
TINY |= {"algorithm": "native-ppo", "envs": 16, "rollout_steps": 8, "batch_size": 64}


class Training:
    settings = TINY | {"steps": 1536, "partners": "random"}

    @staticmethod
    def work(config, out):
        hm_envs.train(config, out, resume=(out / "settings.toml").exists())

    @staticmethod
    def finished(out):
        """Each checkpoint's point has its seconds, so one that was trained again would differ."""
        path = out / "checkpoint.safetensors"
        curve = read_tensors(path, "checkpoint", 1)[1]["curve"] if path.exists() else []
        return {point["steps"]: point for point in curve}

    @staticmethod
    def outcome(out):
        from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

        logs = EventAccumulator(str(out / "tensorboard"), purge_orphaned_data=False).Reload()
        logged = {tag: [event.step for event in logs.Scalars(tag)] for tag in ("eval/win_rate", "train/loss")}
        wins = [line.split(",")[2] for line in (out / "curve.csv").read_text().splitlines()]
        return (out / "policy.safetensors").read_bytes(), wins, logged


class Sweep:
    settings = TINY | {"steps": 128, "seeds": 2, "score": "self"}

    @staticmethod
    def work(config, out):
        assert not hm_envs.sweep(config, out).data["failures"]

    @staticmethod
    def finished(out):
        return {path: path.read_bytes() for path in (*out.glob("results/[!.]*"), *out.glob("runs/[!.]*/*.*"))}

    @staticmethod
    def outcome(out):
        runs = json.loads((out / "report.json").read_text())["runs"]
        return [(run["scores"], (out / run["policy"]).read_bytes()) for run in runs]


def start(context, kind, config, out):
    process = context.Process(target=kind.work, args=(config, out))
    process.start()
    return process


def names(out):
    return {*out.glob("*"), *out.glob("results/*"), *out.glob("runs/*")}


def wait_to_kill(process, way, kind, out, seconds, rng):
    def until_more(look):
        before = set(look(out))
        while process.is_alive() and set(look(out)) <= before:
            time.sleep(0.001 if look is names else 0.02)

    if way == 0:
        until_more(kind.finished)
        process.join(rng.uniform(0, seconds / 10))
    elif way == 1:
        process.join(rng.uniform(0, seconds / 2))
        until_more(names)
        time.sleep(rng.uniform(0, 0.005))
    else:
        process.join(rng.uniform(0, seconds))


def check(kind, kills, rng, folder, context):
    (config := folder / "config.toml").write_text(tomli_w.dumps(kind.settings))
    start(
        context, kind, config, folder / "warm-up"
    ).join()  # compiling would stretch the time that kills are drawn from
    process, began = start(context, kind, config, folder / "unbroken"), time.monotonic()
    process.join()
    seconds, expected = time.monotonic() - began, kind.outcome(folder / "unbroken")
    killed = with_work = 0
    for number in itertools.count(1):
        out, finished = folder / str(number), {}
        while True:
            process = start(context, kind, config, out)
            if killed < kills:
                wait_to_kill(process, killed % 3, kind, out, seconds, rng)
                process.kill()
            process.join()
            assert process.exitcode != 1, f"{out} could not go on"
            now = kind.finished(out)
            assert all(now.get(key) == value for key, value in finished.items()), f"{out} lost finished work"
            finished = now
            if process.exitcode == 0:
                break
            killed, with_work = killed + 1, with_work + bool(finished)
        assert kind.outcome(out) == expected, f"{out} differs from the unbroken one"
        if killed >= kills:
            assert with_work, "no kill came after any finished work, so this shows nothing"
            print(
                f"{kind.__name__}: {killed} kills in {number} folders, {with_work} with finished work. None was lost."
            )
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=("train", "sweep"))
    asked = parser.parse_args()
    # With the libraries loaded beforehand, the kills land in the work and not in its imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["hm_envs.training.loop", "hm_envs.sweeps.run", "torch._dynamo"])
    for name, kind in {"train": Training, "sweep": Sweep}.items():
        if asked.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                check(kind, asked.kills, random.Random(asked.seed), Path(folder), context)


if __name__ == "__main__":
    main()
