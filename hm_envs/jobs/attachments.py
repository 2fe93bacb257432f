"""Workers share no disk with us, so the files that a job's agents name are attached to it."""

import ast
import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hm_envs._extras import require
from hm_envs._files import make_folder, read_bytes, write_file
from hm_envs.agents.spec import Kind, Spec
from hm_envs.errors import SettingsError
from hm_envs.jobs.job import digest

Files = Mapping[str, str]  # the packed content of each relative path
ATTACHED = "files"
_LIMIT = 32 << 20
# These win over a run folder of the same name.
_NAMES = ("train", "test", "habits", "earlier", "self")


def packed(data: bytes) -> str:
    return base64.b64encode(data).decode()


def unpack(files: Files, folder: Path) -> None:
    for name, text in files.items():
        if not (path := folder / name).resolve().is_relative_to(folder.resolve()):
            raise SettingsError(f"{name!r} is outside its folder")
        make_folder(path.parent)
        write_file(path, base64.b64decode(text))


def attach(spec: str, files: dict[str, str]) -> str:
    """The spec as a worker will read it. What it names is added to `files`."""
    return _attach(Spec.parse(spec), files)


def _attach(spec: Spec, files: dict[str, str]) -> str:
    if spec.is_text:
        raise SettingsError(f"{spec.text} is a text agent, and a job can't ask before it makes paid calls: use bench")
    if spec.kind is Kind.MIX:
        return "mix:" + "+".join(f"{weight}*{_attach(term, files)}" for weight, term in spec.terms)
    if spec.kind not in (Kind.FILE, Kind.CODE) or spec.text.lower() in _NAMES:
        return spec.text
    if (path := spec.path).suffix.lower() not in (".safetensors", ".json", ".onnx", ".py"):
        return spec.text
    content = packed(_whole(path))
    # Named by content, so that an edited file makes another job, and a moved one the same.
    is_code = path.suffix.lower() == ".py"
    ending = f"-{path.stem}.py" if is_code else path.suffix.lower()
    files[place := f"{ATTACHED}/{digest(content)[:12]}{ending}"] = content
    if is_code:
        _attach_imports(path, path.parent, files)
    return f"{place}:{spec.text.rpartition(':')[2]}" if is_code else place


def _whole(path: Path) -> bytes:
    content = read_bytes(path, _LIMIT)
    if path.suffix.lower() == ".onnx":
        require("onnx")
        from hm_envs.agents.networks.onnx_file import as_one_file

        if len(content := as_one_file(path)) > _LIMIT:
            raise SettingsError(f"{path} and its weights are larger than the limit of {_LIMIT >> 20} MiB")
    return content


def _attach_imports(path: Path, folder: Path, files: dict[str, str]) -> None:
    """The modules and packages in an agent's folder that it imports, and theirs in turn."""
    for module in _imported(path):
        package = (folder / module / "__init__.py").is_file() and module != "hm_envs"
        for source in sorted((folder / module).rglob("*.py")) if package else folder.glob(f"{module}.py"):
            place, content = f"{ATTACHED}/{source.relative_to(folder).as_posix()}", packed(read_bytes(source, _LIMIT))
            if place not in files:
                files[place] = content
                _attach_imports(source, folder, files)
            elif files[place] != content:
                raise SettingsError(f"two agents import different modules called {module}: rename {source}")


def _imported(path: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # loading the agent reports it
        for node in ast.walk(ast.parse(read_bytes(path, _LIMIT))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
