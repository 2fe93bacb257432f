"""The agents in a benchmark: their names, their instances, and whether they can be scored exactly."""

import glob
import os
import re
import time
import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hm_envs.agents.adapters import Adapter
from hm_envs.agents.interface import advises, is_memoryless
from hm_envs.agents.policy_file import DamagedFileError
from hm_envs.agents.source import Source, name_of
from hm_envs.agents.spec import Kind, Spec
from hm_envs.agents.tabular import TabularPolicy, is_ours
from hm_envs.agents.text import RETRIES, TextAgent, TextSeats
from hm_envs.agents.transcript import Transcript
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, RulesWarning, SettingsError
from hm_envs.evaluation.advising import TabularAdviser
from hm_envs.evaluation.exact import Evaluator
from hm_envs.solver.graph import Graph

_SLOW_SECONDS = 180  # to answer for every position, beyond which the user is warned


class Participant:
    """One agent or partner, at whichever tables it sits."""

    def __init__(self, name: str, spec: Any, game: Game, trust: bool, method: str) -> None:
        self.name, self._spec, self._trust, self._method = name, spec, trust, method
        self._sources = {game: Source(spec, game, trust)}
        self._tabular: dict[int | None, TabularPolicy] = {}
        self._advisers: dict[Game, TabularAdviser] = {}
        self._timed = False
        self.transcript: Transcript | None = None  # a text agent's

    @property
    def text(self) -> bool:
        return self.transcript is not None

    def adapter(self, game: Game, place: Mapping[str, Any], strangers: bool = False, retries: int = RETRIES) -> Adapter:
        """`place` tells this game or position from the others in a text agent's transcript."""
        source = self.source(game)
        if self.transcript is None:
            return source.adapter(strangers)
        assert isinstance(source.agent, TextAgent)
        return TextSeats(source.agent, self.transcript.asker(place), retries)

    def source(self, game: Game) -> Source:
        if game not in self._sources:
            with warnings.catch_warnings():
                # The user was warned for the rules that they chose. The suite's harder ones are the point of it.
                warnings.simplefilter("ignore", RulesWarning)
                self._sources[game] = Source(self._spec, game, self._trust)
        return self._sources[game]

    def tabular(self, game: Game, graph: Graph, advice: int = 0) -> TabularPolicy | None:
        """None for an agent that has to play seeded games."""
        agent = self.source(game).agent
        if not is_memoryless(agent):
            return None
        count = game.players if getattr(agent, "counts_players", True) else None
        if count not in self._tabular or self._tabular[count].graph is not graph:
            self._tabular[count] = TabularPolicy(agent, game, graph)
        if not (self._timed or is_ours(agent) or self._method == "exact"):
            # One that advises is asked about each proposal with each amount of advice left.
            times = 1 + advises(agent) * advice * (1 + (game.players - 1) * float(graph.choices.mean()))
            self._timed = True
            if (seconds := _pass_seconds(self._tabular[count], times)) > _SLOW_SECONDS:
                warnings.warn(
                    f"{self.name} may take {seconds / 60:,.0f} minutes to answer for every position. For seeded games "
                    "instead, use the method sampled, or give a partner act() in place of probabilities()",
                    stacklevel=2,
                )
        return self._tabular[count]

    def adviser(self, evaluator: Evaluator) -> TabularAdviser | None:
        game, pieces = evaluator.game, evaluator.advice.pieces
        if (own := self.tabular(game, evaluator.graph, pieces)) is None:
            return None
        if not pieces:
            return evaluator.adviser(own)
        if game not in self._advisers:
            self._advisers[game] = evaluator.adviser(own)
        return self._advisers[game]


class Participants:
    """Loads the agents and their partners."""

    def __init__(
        self,
        game: Game,
        specs: Mapping[str, Any],
        trust: bool,
        method: str,
        folder: Path | None,
        resume: bool,
        prompt: str,
    ) -> None:
        self._prompt = prompt
        self._game, self._trust, self._method, self._folder, self._resume = game, trust, method, folder, resume
        self.transcripts: list[Transcript] = []
        self.agents: dict[str, Participant] = {}
        self.damaged: dict[str, AgentError] = {}
        for name, spec in specs.items():
            try:
                self.agents[name] = self._load(name, spec)
            except DamagedFileError as error:  # it costs only itself, where a typo stops the run before it starts
                self.damaged[name] = error
        if not self.agents:
            raise next(iter(self.damaged.values()))
        self._specs = {name: specs[name] for name in self.agents}

    def partner(self, name: str, spec: Any) -> Participant:
        """One that is also an agent is loaded once: it has one transcript, and an object can't hold two seats."""
        for agent in sorted(self._specs, key=lambda agent: agent != name):
            if self._specs[agent] is spec or (isinstance(spec, str) and self._specs[agent] == spec):
                return self.agents[agent]
        return self._load(name, spec)

    def _load(self, name: str, spec: Any) -> Participant:
        participant = Participant(name, spec, self._game, self._trust, self._method)
        source = participant.source(self._game)
        if self._method == "exact" and not source.exact:
            raise AgentError(f"{name} can't be scored exactly: that takes probabilities() and no memory")
        if isinstance(source.agent, TextAgent):
            participant.transcript = Transcript(name, source.agent, self._folder, self._resume, self._prompt)
            self.transcripts.append(participant.transcript)
        return participant


def _pass_seconds(policy: TabularPolicy, times: float) -> float:
    """Time ever larger batches of opening positions, so that neither a slow start nor a call's overhead decides."""
    graph, rates = policy.graph, []
    for size in (1, 16, 256, 4096):
        began = time.perf_counter()
        policy.probabilities(graph.starts[np.arange(size) % len(graph.starts)])
        rates.append((seconds := time.perf_counter() - began) / size)
        if (whole := min(rates) * len(graph) * times) < _SLOW_SECONDS or (size > 1 and seconds > 0.5):
            break
    return whole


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
