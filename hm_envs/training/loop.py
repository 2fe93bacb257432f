"""A run from checkpoint to checkpoint."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
import torch
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from hm_envs.agents import policy_file
from hm_envs.training import checkpoint, resuming
from hm_envs.training.curve import draw_curve
from hm_envs.training.distil import Distiller
from hm_envs.training.logs import drop_events_after
from hm_envs.training.measure import Measure
from hm_envs.training.networks import Blueprint
from hm_envs.training.ppo import PPOLearner
from hm_envs.training.run import Point, Result, Run
from hm_envs.training.settings import EARLIER

_SECONDS_BETWEEN_DRAWINGS = 15


def learn(run: Run, on_progress: Callable[[int, int, Point | None], None]) -> Result:
    # The thread count changes the order of sums, and so the policy that a seed gives.
    torch.set_num_threads(run.settings.threads)
    with closing(Logger(None, [])) as logger:
        return _learn(run, logger, on_progress)


def _learn(run: Run, logger: Logger, on_progress: Callable[[int, int, Point | None], None]) -> Result:
    settings = run.settings
    resuming.check_files(run)
    run.copy_start()
    blueprint = Blueprint.of(run)
    solver = blueprint.about.training["solver"]
    learner = PPOLearner(run, blueprint, logger) if settings.algorithm == "ppo" else Distiller(run, blueprint, logger)
    curve = checkpoint.restore(run.checkpoint, learner.module, learner.optimizers) if run.checkpoint.exists() else []
    policy_is_behind = bool(curve) and not resuming.check_checkpoint(run, curve, learner.network())
    measure = Measure(settings)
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
        drop_events_after(run.folder / "tensorboard", done)
        logger.output_formats.append(TensorBoardOutputFormat(str(run.folder / "tensorboard")))
    began = time.monotonic() - (curve[-1].seconds if curve else 0)
    drawn = -np.inf

    while done < total:
        stop = min(total, done + interval)
        # Each stretch starts from its own seed, so a resumed run equals one that was never stopped.
        seed = int(np.random.SeedSequence([settings.seed, done]).generate_state(1)[0])
        learner.learn(done, stop, seed, lambda steps: on_progress(steps, total, curve[-1] if curve else None))
        done = stop
        network = learner.network()
        win_rate = measure(network)
        curve.append(Point(done, round(time.monotonic() - began, 2), win_rate, measure.method, measure.optimum))
        logger.record("eval/win_rate", win_rate)
        if measure.optimum is not None:
            logger.record("eval/optimum", measure.optimum)
        logger.dump(done)
        if EARLIER in settings.partners:
            run.earlier_path(done).parent.mkdir(exist_ok=True)
            policy_file.save(network, run.earlier_path(done))
        checkpoint.save(run.checkpoint, learner.module, learner.optimizers, curve)
        policy_file.save(network, run.policy)
        run.record(curve, solver)
        on_progress(done, total, curve[-1])
        if done < total and time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
            draw_curve(run, curve)
            drawn = time.monotonic()

    draw_curve(run, curve)
    return Result(run.policy, done, curve[-1].seconds, curve[-1].win_rate, curve[-1].method)
