"""Workers share no disk with us, so a job carries the files that its agents name."""

from pathlib import Path

from hm_envs._files import read_bytes
from hm_envs.agents.specs import POLICY_NAME
from hm_envs.lab.jobs import digest, packed

CARRIED = "files"
_LIMIT = 32 << 20
# These win over a run folder of the same name.
_NAMES = ("random", "perfect", "adaptive", "ppo", "teammate", "train", "test", "earlier", "self")


def carry(spec: str, files: dict[str, str]) -> str:
    """The spec as a worker will read it. What it names is added to `files`."""
    spec = spec.strip()
    if spec.lower().startswith("mix:"):
        terms = (term.partition("*") for term in spec.partition(":")[2].split("+"))
        return "mix:" + "+".join(f"{weight}{times}{carry(part, files)}" for weight, times, part in terms)
    source, colon, name = spec.rpartition(":")
    if not source.lower().endswith(".py"):
        source, colon, name = spec, "", ""
    path = Path(source).expanduser()
    if spec.lower() not in _NAMES and (path / POLICY_NAME).is_file():
        path /= POLICY_NAME
    if path.suffix.lower() not in (".safetensors", ".py"):
        return spec
    content = packed(read_bytes(path, _LIMIT))
    # Named by content, so that an edited file makes another job, and a moved one the same.
    files[place := f"{CARRIED}/{digest(content)[:12]}{path.suffix.lower()}"] = content
    return f"{place}{colon}{name}"
