"""The agents and partners that are entered in a benchmark, each under its name."""

import glob
import os
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hm_envs.agents.interface import Agent
from hm_envs.agents.language.text import TextAgent
from hm_envs.agents.language.transcript import Transcript
from hm_envs.agents.loading import load
from hm_envs.agents.networks.policy_file import DamagedFileError
from hm_envs.agents.spec import Kind, Spec, name_of
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, RulesWarning, SettingsError


@dataclass(eq=False)
class Entry:
    """A named spec, which is loaded once for each set of rules and player count."""

    name: str
    spec: Any
    trust: bool
    loaded: dict[Game, Agent]
    transcript: Transcript | None = None  # a text agent's

    @property
    def text(self) -> bool:
        return self.transcript is not None

    def at(self, game: Game) -> Agent:
        if game not in self.loaded:
            # The user was warned for the rules that they chose. The suite's harder ones are the point of it.
            with warnings.catch_warnings(action="ignore", category=RulesWarning):
                self.loaded[game] = load(self.spec, game, self.trust)
        return self.loaded[game]


class Entries:
    """Those of one run."""

    def __init__(
        self,
        game: Game,
        specs: Mapping[str, Any],
        trust: bool,
        method: str,
        folder: Path | None,
        resume: bool,
        advice: bool,
    ) -> None:
        self._advice = advice
        self._game, self._trust, self._method, self._folder, self._resume = game, trust, method, folder, resume
        self.transcripts: list[Transcript] = []
        self.agents: dict[str, Entry] = {}
        self.damaged: dict[str, AgentError] = {}
        for name, spec in specs.items():
            try:
                self.agents[name] = self._load(name, spec)
            except DamagedFileError as error:  # it costs only itself, where a typo stops the run before it starts
                self.damaged[name] = error
        if not self.agents:
            raise next(iter(self.damaged.values()))
        self._specs = {name: specs[name] for name in self.agents}

    def partner(self, name: str, spec: Any) -> Entry:
        """One that is also an agent is loaded once: it has one transcript, and an object can't hold two seats."""
        for agent in sorted(self._specs, key=lambda agent: agent != name):
            if self._specs[agent] is spec or (isinstance(spec, str) and self._specs[agent] == spec):
                return self.agents[agent]
        return self._load(name, spec)

    def _load(self, name: str, spec: Any) -> Entry:
        agent = load(spec, self._game, self._trust)
        if self._method == "exact" and not agent.exact:
            raise AgentError(f"{name} can't be scored exactly: that takes probabilities() and no memory")
        entry = Entry(name, spec, self._trust, {self._game: agent})
        if isinstance(agent, TextAgent):
            entry.transcript = Transcript(name, agent, self._folder, self._resume, self._advice)
            self.transcripts.append(entry.transcript)
        return entry


def name_agents(agents: Any) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Each agent by its name in reports, and the names that are training seeds of one agent.

    Seeds are the agents given under one name, as `NAME=SPEC` or in a mapping, and the files that one pattern matches.
    """
    if isinstance(agents, Mapping):
        labelled = [(str(name), spec) for name, specs in agents.items() for spec in listed(specs)]
    else:
        labelled = [_label(spec) for spec in listed(agents)]
    if not labelled:
        raise SettingsError("there is no agent to score")
    groups: dict[str, list[Any]] = {}
    seen: Counter[str] = Counter()
    for label, spec in labelled:
        name = label or name_of(spec)
        if not label and name in groups and not isinstance(spec, str | os.PathLike):
            seen[name] += 1
            name = f"{name} ({seen[name] + 1})"  # two objects of one class are two agents
        group = groups.setdefault(name, [])
        group += [match for match in _matches(spec) if not (isinstance(match, str) and match in group)]
    named: dict[str, Any] = {}
    families = {}
    for name, specs in groups.items():
        names = [name] if len(specs) == 1 else [f"{name}#{i + 1}" for i in range(len(specs))]
        named |= dict(zip(names, specs, strict=True))
        if len(specs) > 1:
            families[name] = names
    return named, families


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _label(spec: Any) -> tuple[str, Any]:
    found = isinstance(spec, str) and not os.path.lexists(spec) and re.fullmatch(r"([\w .-]+)=(.+)", spec)
    return (found[1].strip(), found[2]) if found else ("", spec)


def _matches(spec: Any) -> list[Any]:
    if not isinstance(spec, str) or "*" not in spec or Spec.parse(spec).kind is Kind.MIX:
        return [spec]
    if not (paths := sorted(glob.glob(os.path.expanduser(spec)))):  # noqa: PTH111, PTH207
        raise SettingsError(f"no file matches {spec}")
    return paths
