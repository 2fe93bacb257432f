"""Importing the parts that need an optional extra."""

from importlib.util import find_spec

from hm_envs.errors import MissingExtraError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard"),
    "web": ("starlette", "uvicorn", "segno"),
    "cluster": ("dask", "distributed"),
    "onnx": ("onnx", "onnxruntime"),
    "chat": ("openai",),
    "data": ("pandas", "minari", "h5py"),
    "jax": ("jax", "pgx"),
    "jaxmarl": ("jax", "pgx", "jaxmarl"),
}


def require(*extras: str) -> None:
    if missing := [extra for extra in extras if not all(map(find_spec, _MODULES[extra]))]:
        # pip keeps the installed hm-envs, wherever it came from, and adds only what the extras need.
        needed = " and ".join(f"the '{extra}' extra" for extra in missing)
        raise MissingExtraError(f'this needs {needed}: run pip install "hm-envs[{",".join(missing)}]"')
