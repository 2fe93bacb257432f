"""The shape of the network that a run trains, and where its weights start."""

from dataclasses import dataclass

import numpy as np

from hm_envs.agents.interface import PLANNED_ADVICE
from hm_envs.agents.networks import policy_file
from hm_envs.agents.networks.policy_file import About, Heads, Network
from hm_envs.engine.core import Array
from hm_envs.training.population import solver_use
from hm_envs.training.run import Run

_UNTRIED = -10.0  # the bias of an action that the starting policy never had


@dataclass(frozen=True)
class Architecture:
    """A run's network, before any learning."""

    about: About
    steps: Array | None
    hidden: tuple[int, ...]
    start: Network | None

    @classmethod
    def of(cls, run: Run) -> "Architecture":
        settings = run.settings
        variants = settings.variants()
        game = variants[0][0]
        # A network that plays every seat, or at one count only, isn't shown a count that could mislead it at others.
        first = 0 if settings.partners and len(variants[0]) > 1 else 1
        # An input for each "this number is at least n". Unlike one-hot inputs, these make sense past their range too.
        most = np.max([[field.most for field in games[0].fields] for games in variants], axis=0)
        steps: Array | None = np.array([(i, n + 1) for i in range(first, len(most)) for n in range(most[i])])
        start = None if settings.start_from is None else policy_file.load(run.start, game)
        # What the solver did for the starting policy, it did for this one.
        earlier = start.about.training.get("solver") if start else None
        solver = solver_use(settings)
        if isinstance(earlier, dict):
            solver["guidance"] |= bool(earlier.get("guidance"))
            solver["partners"] |= bool(earlier.get("partners"))
        seats = max(each.players for each in variants[0])
        about = About.of(
            game,
            advice=Heads(budget=min(settings.advice, PLANNED_ADVICE), seats=seats) if settings.advice else None,
            rules=[games[0].changed_rules for games in variants],
            training={**settings.model_dump(mode="json", exclude_none=True), "solver": solver},
        )
        if start is None:
            return cls(about, steps, settings.hidden, None)
        steps = None if start.steps is None else np.unique(np.vstack([steps, start.steps]), axis=0)  # type: ignore[list-item]
        hidden = tuple(len(bias) for _, bias in start.layers[:-1])
        return cls(about.model_copy(update={"activation": start.about.activation}), steps, hidden, start)

    def start_layers(self) -> list[tuple[Array, Array]]:
        """Layers that play as the starting policy does, if there is one. Inputs that it never had count for 0."""
        if self.start is None:
            return []
        layers = list(self.start.layers)
        if self.steps is not None and self.start.steps is not None:
            same = (self.start.steps[:, None] == self.steps[None]).all(axis=2)
            layers[0] = (layers[0][0] @ same.astype(np.float32), layers[0][1])
        same = np.array(self.about.actions)[:, None] == np.array(self.start.about.actions)[None]
        # Each head starts as the starting policy's nearest one.
        known, heads = self.start.about, np.zeros(self.about.heads, int)
        if self.about.advice and known.advice:
            away, left = np.meshgrid(np.arange(self.about.advice.seats), np.arange(1, self.about.advice.budget + 1))
            heads[self.about.advice.index(away, left)] = known.advice.index(away, left)
        weight, bias = (part.reshape(known.heads, len(known.actions), -1)[heads] for part in layers[-1])
        bias = np.where(same.any(axis=1, keepdims=True), same @ bias, _UNTRIED)
        layers[-1] = ((same @ weight).reshape(bias.size, -1), bias.ravel())
        return layers

    def network(self, layers: list[tuple[Array, Array]]) -> Network:
        return Network(self.about, layers, self.steps)
