"""Whether a run folder can be resumed without losing anything. Nothing here writes."""

import json
from contextlib import suppress

import numpy as np

from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy_file import Network
from hm_envs.errors import AgentError, SettingsError
from hm_envs.training.run import Point, Run, read_curve
from hm_envs.training.settings import EARLIER

_ADVICE = "Nothing was changed. Put it back, or train a new run from this one's policy with --start-from"


def check_files(run: Run) -> None:
    """Without a checkpoint, only a run that has made nothing may start again."""
    if not run.checkpoint.exists():
        # The first of the earlier policies is written just before the first checkpoint.
        if run.policy.exists() or _recorded_steps(run) or len(run.earlier(run.settings.steps)) > 1:
            raise SettingsError(f"{run.checkpoint} is missing, so resuming would start from nothing. {_ADVICE}")
    elif run.settings.start_from is not None and not run.start.exists():
        raise SettingsError(f"{run.start}, the copy of {run.settings.start_from}, is missing. {_ADVICE}")


def check_checkpoint(run: Run, curve: list[Point], network: Network) -> bool:
    """`curve` and `network` are the checkpoint's. Returns whether the policy file is already that network."""
    game, done, recorded = run.settings.make_game(), curve[-1].steps, _recorded_steps(run)
    if recorded is not None and recorded > done:
        raise SettingsError(f"{run.checkpoint} is from step {done:,}, older than the run's {recorded:,}. {_ADVICE}")
    if EARLIER in run.settings.partners:
        for point in curve:
            try:
                policy_file.load(run.earlier_path(point.steps), game)
            except AgentError as error:
                raise SettingsError(f"{error}, and the run trains beside it. {_ADVICE}") from None
    try:
        policy = policy_file.load(run.policy, game)
    except AgentError:
        return False  # missing or damaged, and the checkpoint can restore it
    same = len(policy.layers) == len(network.layers) and all(
        np.array_equal(ours, theirs)
        for layers in zip(policy.layers, network.layers, strict=True)
        for ours, theirs in zip(*layers, strict=True)
    )
    # A checkpoint is written first, then its policy, then the records: so a kill can leave both of those behind it.
    if not same and recorded in (None, done):
        raise SettingsError(f"{run.checkpoint} is damaged, or is not the checkpoint of {run.policy.name}. {_ADVICE}")
    return same


def _recorded_steps(run: Run) -> int | None:
    """How far the records say that the run got, if any can be read."""
    found = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        latest = json.loads((run.folder / "run.json").read_bytes())["latest"]
        found.append(int(latest["steps"]) if latest else 0)
    with suppress(SettingsError):
        found.append(read_curve(run.folder)[-1].steps)
    return max(found, default=None)
