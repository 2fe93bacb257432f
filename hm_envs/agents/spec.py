"""The text that names an agent, parsed. docs/agents.md lists the specs."""

import os
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from hm_envs.errors import AgentError

POLICY_NAME = "policy.safetensors"  # in a run folder
_FILE_ENDINGS = (".safetensors", ".json", ".onnx", ".zip")


class Kind(StrEnum):
    RANDOM = "random"
    PERFECT = "perfect"
    SEARCH = "search"
    ADAPTIVE = "adaptive"
    PPO = "ppo"
    TEAMMATE = "teammate"
    NOISY = "noisy:"
    STYLE = "style:"
    HABIT = "habit:"
    MIX = "mix:"
    POOL = "pool:"
    TEXT = "text:"
    CHAT = "chat:"
    FILE = "a file or a run folder"
    CODE = "file.py:name or package.module:name"
    UNKNOWN = "none of these"


@dataclass(frozen=True)
class Spec:
    kind: Kind
    detail: str  # what follows the kind's colon, or else the whole text
    text: str
    terms: tuple[tuple[str, "Spec"], ...] = ()  # of a mix, each with its probability as it was typed

    @classmethod
    def parse(cls, text: str | os.PathLike[str]) -> "Spec":
        if not isinstance(text, str):
            return cls(Kind.FILE, os.fspath(text), os.fspath(text))
        text = text.strip()
        word, colon, detail = (part.strip() for part in text.partition(":"))
        if word.lower() == Kind.SEARCH:
            return cls(Kind.SEARCH, detail if colon else text, text)
        if (prefix := word.lower() + colon) in tuple(Kind) and " " not in prefix:
            terms = tuple(map(_term, detail.split("+"))) if prefix == Kind.MIX else ()
            return cls(Kind(prefix), detail if colon else text, text, terms)
        if text.lower().endswith(".py"):
            raise AgentError(f"say which class of {text} plays, as in {text}:MyAgent")
        if text.lower().endswith(_FILE_ENDINGS) or os.path.lexists(os.path.expanduser(text)):  # noqa: PTH111
            return cls(Kind.FILE, text, text)
        names_code = colon and not text.rpartition(":")[2].strip()[:1].isdigit()
        return cls(Kind.CODE if names_code else Kind.UNKNOWN, text, text)

    @property
    def path(self) -> Path:
        """The file that it names: a policy, or the source of a class or function."""
        path = Path(self.detail if self.kind is Kind.FILE else self.detail.rpartition(":")[0]).expanduser()
        return path / POLICY_NAME if self.kind is Kind.FILE and path.is_dir() else path

    @property
    def is_text(self) -> bool:
        """Whether it names a text agent, whose calls may cost money."""
        return self.kind in (Kind.TEXT, Kind.CHAT)

    @property
    def is_pickle(self) -> bool:
        return self.kind is Kind.FILE and self.path.suffix.lower() == ".zip"

    @property
    def pools(self) -> set[str]:
        """Those that it draws on, without their versions."""
        own = {re.split("[-:]", self.detail.lower())[0].strip()} if self.kind is Kind.POOL else set()
        return own.union(*(term.pools for _, term in self.terms))


def name_of(spec: object) -> str:
    """What reports call an agent."""
    if isinstance(spec, str | os.PathLike):
        return str(spec).strip()
    return spec.__name__ if isinstance(spec, type) else type(spec).__name__


def probability(text: str, spec: str) -> float:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-\d+)?", text) or float(text) > 1:
        raise AgentError(f"{spec!r} needs a probability from 0 to 1, such as 0.25, not {text!r}")
    return float(text)


def bad_term(term: str) -> AgentError:
    return AgentError(f"each term of a mix is a probability, *, and a built-in agent or policy, not {term!r}")


def _term(term: str) -> tuple[str, Spec]:
    """`0.7*style:hasty`."""
    weight, _, text = term.partition("*")
    if not text.strip() or (spec := Spec.parse(text)).kind is Kind.MIX:
        raise bad_term(term)
    return weight, spec
