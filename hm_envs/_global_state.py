"""What torch and SB3 change for the whole process, put back for the program that called us."""

import os
import random
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


@contextmanager
def restoring_global_state() -> Iterator[None]:
    """The random generators, torch's settings, the environment and the warning filters."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))
        stack.enter_context(restoring_environment())
        stack.enter_context(warnings.catch_warnings())
        import torch  # only now, since loading it changes some of those

        stack.callback(torch.set_num_threads, torch.get_num_threads())
        for flag in ("deterministic", "benchmark"):
            stack.callback(setattr, torch.backends.cudnn, flag, getattr(torch.backends.cudnn, flag))
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        # Asking CUDA for its state would start it, at a cost in memory on every GPU.
        if torch.cuda.is_initialized():
            stack.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        if torch.backends.mps.is_available():
            stack.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
        yield


@contextmanager
def restoring_environment() -> Iterator[None]:
    """Only the environment variables, which takes no torch."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
