"""Finding the class or the function that a spec names in a user's code."""

import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from hm_envs._settings import unknown
from hm_envs.errors import AgentError


def find(reference: str) -> Any:
    """The object that `file.py:name` or `package.module:name` names. This runs the user's code."""
    source, _, name = reference.rpartition(":")
    try:
        module = _run_file(Path(source).expanduser()) if source.lower().endswith(".py") else _import(source)
    except AgentError:
        raise
    except (Exception, SystemExit) as error:  # a script without a main guard may exit
        raise AgentError(f"loading {source} raised {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        defined = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise AgentError(f"{source}: {unknown('name', name, defined)}")
    return getattr(module, name)


def _import(name: str) -> ModuleType:
    # A console script doesn't search the current folder, as `python -m` would.
    if "" not in sys.path:
        sys.path.append("")
    return importlib.import_module(name)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise AgentError(f"there is no file {path}")
    # Named after place and content, so that it shadows no package and an edited file is read again.
    name = "_hm_agent_" + hashlib.sha256(bytes(path.resolve()) + path.read_bytes()).hexdigest()[:16]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None:
            raise AgentError(f"{path} is not a Python file")
        if (folder := str(path.resolve().parent)) not in sys.path:
            sys.path.append(folder)  # for the modules beside it
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
