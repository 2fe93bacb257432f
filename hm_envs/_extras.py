"""Importing the parts that need an optional extra."""

from importlib.util import find_spec

from hm_envs.errors import MissingExtraError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard"),
    "web": ("fastapi", "uvicorn", "segno", "psutil"),
    "cluster": ("dask", "distributed"),
}


def require(extra: str) -> None:
    if not all(find_spec(module) for module in _MODULES[extra]):
        raise MissingExtraError(
            f"this needs the '{extra}' extra: in the project's folder, run pip install '.[{extra}]'"
        )
