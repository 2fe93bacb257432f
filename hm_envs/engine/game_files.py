"""A game in a Python file of its own. Loading one runs it, so only a file that the user names comes here."""

import hashlib
import importlib.util
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

from hm_envs._settings import unknown
from hm_envs.engine.rulebook import Rulebook
from hm_envs.errors import RulesError

MODULE_PREFIX = "hm_envs_file_"


def rulebook_in(path: Path, name: str | None) -> type[Rulebook]:
    """The class of this name, or else the file's only rulebook that no other there builds on."""
    module = _run(path)
    own = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Rulebook) and value.__module__ == module.__name__
    }
    if not own:
        raise RulesError(f"{path} has no subclass of hm_envs.Rulebook: `hm-envs new NAME` starts such a file")
    if name is not None:
        if name not in own:
            raise RulesError(f"{path}: {unknown('rulebook', name, own)}")
        return own[name]
    last = [
        kind for kind in dict.fromkeys(own.values()) if not any(kind in other.__mro__[1:] for other in own.values())
    ]
    if len(last) > 1:
        raise RulesError(f"{path} has several games: name one, as in {path}:{last[0].__name__}")
    return last[0]


def _run(path: Path) -> ModuleType:
    """Once for each content of the file."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise RulesError(f"can't read {path}: {error.strerror}") from None
    whole_path = path.resolve()
    digest = hashlib.sha256(bytes(whole_path) + source).hexdigest()[:16]
    name = MODULE_PREFIX + re.sub(r"\W", "_", path.stem) + f"_{digest}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, whole_path)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    sys.path.append(str(whole_path.parent))  # so that it can import the files beside it
    try:
        # Python's own cache of bytecode misses an edit that keeps the size within one second.
        exec(compile(source, whole_path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:  # it is the user's code
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(whole_path)]
        where = f", line {lines[-1]}" if lines else ""
        raise RulesError(f"{path}{where}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(whole_path.parent))
    return module
