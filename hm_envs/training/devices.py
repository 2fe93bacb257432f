"""Where torch computes."""

import torch

from hm_envs.errors import SettingsError


def pick_device(name: str) -> torch.device:
    """`auto` takes a GPU where there is one. A GPU asked for by name must exist: SB3 would fall back in silence."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    name = name.strip().lower()
    if name == "auto" or (name == "gpu" and accelerator):
        return accelerator or torch.device("cpu")
    try:
        device = torch.device("cuda" if name == "gpu" else name)
    except RuntimeError:
        raise SettingsError(f"device should be cpu, auto, cuda, cuda:N or mps, not {name!r}") from None
    if device.type != "cpu" and not (
        accelerator and accelerator.type == device.type and (device.index or 0) < torch.accelerator.device_count()
    ):
        raise SettingsError(f"device {name!r} is not available to torch {torch.__version__}: use cpu or auto")
    return device
