"""A run from checkpoint to checkpoint."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from typing import NamedTuple

import numpy as np

from hm_envs._global_state import restoring_global_state
from hm_envs._machine import blas_threads
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy_file import Network
from hm_envs.engine.core import Array
from hm_envs.training import checkpoint, resuming
from hm_envs.training.architecture import Architecture
from hm_envs.training.checkpoint import Learner
from hm_envs.training.curve import draw_curve
from hm_envs.training.logs import Logs
from hm_envs.training.measure import Measurement, Measurer
from hm_envs.training.run import Point, Result, Run
from hm_envs.training.settings import EARLIER, NATIVE

_SECONDS_BETWEEN_DRAWINGS = 15
_MOST_UNSAVED = 32  # checkpoints that may wait for the game to be solved; after that, only one waits for its score


class _Unsaved(NamedTuple):
    steps: int
    seconds: float
    network: Network
    state: dict[str, Array]
    measurement: Future[Measurement]


def learn(run: Run, on_progress: Callable[[int, int, Point | None], None]) -> Result:
    with ExitStack() as stack:
        if run.settings.algorithm == NATIVE:
            # The thread count changes the order of sums, and so the policy that a seed gives.
            stack.enter_context(blas_threads(run.settings.threads))
        else:
            stack.enter_context(restoring_global_state())
        logs, measurer = stack.enter_context(closing(Logs())), stack.enter_context(closing(Measurer(run.settings)))
        return _learn(run, logs, measurer, on_progress)


def _learner(run: Run, architecture: Architecture, logs: Logs) -> Learner:
    if run.settings.algorithm == NATIVE:
        from hm_envs.training.native_ppo import NativeLearner

        return NativeLearner(run, architecture, logs)
    from hm_envs.training.distil import Distiller
    from hm_envs.training.sb3_ppo import MaskableLearner

    return (Distiller if run.settings.algorithm == "distil" else MaskableLearner)(run, architecture, logs)


def _learn(run: Run, logs: Logs, measurer: Measurer, on_progress: Callable[[int, int, Point | None], None]) -> Result:
    settings = run.settings
    resuming.check_files(run)
    run.copy_start()
    architecture = Architecture.of(run)
    solver, learner = architecture.about.training["solver"], _learner(run, architecture, logs)
    curve = checkpoint.restore(run.checkpoint, learner) if run.checkpoint.exists() else []
    policy_is_behind = bool(curve) and not resuming.check_checkpoint(run, curve, learner.network())
    total, interval = (-(-n // learner.stride) * learner.stride for n in (settings.steps, settings.checkpoint_steps))
    done = curve[-1].steps if curve else 0

    # Only from here on does a resumed run change its folder.
    for leftover in run.folder.rglob(".*.partial"):
        leftover.unlink()
    if done <= total:  # fewer steps than were trained would be a false record
        run.write_settings()
    if policy_is_behind:
        policy_file.save(learner.network(), run.policy)
    run.record(curve, solver)
    if done < total:
        logs.open(run.folder / "tensorboard", done)
        measurer.start()
    began, drawn = time.monotonic() - (curve[-1].seconds if curve else 0), time.monotonic()
    unsaved: deque[_Unsaved] = deque()

    def save(ready: _Unsaved) -> None:
        found = ready.measurement.result()
        curve.append(Point(ready.steps, ready.seconds, *found))
        figures = {"eval/win_rate": found.win_rate, "eval/optimum": found.optimum, "eval/progress": found.progress}
        logs.write(ready.steps, {name: figure for name, figure in figures.items() if figure is not None})
        logs.flush()
        if EARLIER in settings.partners:
            run.earlier_path(ready.steps).parent.mkdir(exist_ok=True)
            policy_file.save(ready.network, run.earlier_path(ready.steps))
        checkpoint.save(run.checkpoint, ready.state, curve)
        policy_file.save(ready.network, run.policy)
        run.record(curve, solver)
        on_progress(done, total, curve[-1])

    def on_steps(steps: int) -> None:
        while unsaved and unsaved[0].measurement.done():
            save(unsaved.popleft())
        on_progress(steps, total, curve[-1] if curve else None)

    while done < total:
        stop = min(total, done + interval)
        # Each stretch starts from its own seed, so a resumed run equals one that was never stopped.
        seed = int(np.random.SeedSequence([settings.seed, done]).generate_state(1)[0])
        learner.learn(done, stop, seed, on_steps)
        done, network = stop, learner.network()
        unsaved.append(_Unsaved(done, round(time.monotonic() - began, 2), network, learner.state(), measurer(network)))
        # The learner goes on while a checkpoint is scored, unless it is to play beside that checkpoint.
        ahead = settings.algorithm == NATIVE and EARLIER not in settings.partners and done < total
        while len(unsaved) > ahead * (1 if curve else _MOST_UNSAVED):
            save(unsaved.popleft())
        if curve and done < total and time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
            draw_curve(run, curve)
            drawn = time.monotonic()

    draw_curve(run, curve)
    last = curve[-1]
    return Result(run.policy, done, last.seconds, last.win_rate, last.method, settings.algorithm, last.progress)
