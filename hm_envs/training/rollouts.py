"""The games that PPO trains on: several variants side by side, with partners and the solver's guidance if asked."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.envs.batch import BatchEnv
from hm_envs.errors import RulesWarning
from hm_envs.solver.solved import solved
from hm_envs.training.population import partners_at
from hm_envs.training.response import Response
from hm_envs.training.run import Run


class Outcome(NamedTuple):
    """One step of every game. A game that ended shows the next one's opening."""

    observations: Array
    masks: Array
    rewards: Array
    ended: Array
    won: Array


class TrainingGames:
    """For the stretch of a run that starts at step `done`."""

    def __init__(self, run: Run, done: int, guidance: Mapping[Game, Response]) -> None:
        settings, earlier = run.settings, run.earlier(done)
        games = [game for variants in settings.variants() for game in variants]
        self._spans = [slice(span[0], span[-1] + 1) for span in np.array_split(np.arange(settings.envs), len(games))]
        self._guidance, self.batches = guidance, []
        with warnings.catch_warnings(action="ignore", category=RulesWarning):  # given once, when the run began
            for game, span in zip(games, self._spans, strict=True):
                partners = (game.players > 1 and partners_at(settings, game, earlier)) or None
                options = {"shaping": settings.shaping, "advice": settings.advice, "heed": settings.heed}
                count = int(span.stop - span.start)
                self.batches.append(BatchEnv(game, count, partners=partners, autoreset_mode="same_step", **options))  # type: ignore[arg-type]

    def reset(self, seed: int) -> tuple[Array, Array]:
        found = [envs.reset(seed=seed + int(span.start)) for envs, span in zip(self.batches, self._spans, strict=True)]
        return np.concatenate([seen for seen, _ in found]), np.concatenate([info["action_mask"] for _, info in found])

    def step(self, actions: Array) -> Outcome:
        outcomes = []
        for envs, span in zip(self.batches, self._spans, strict=True):
            lost = self._regrets(envs, actions[span]) if self._guidance else 0
            observations, rewards, ended, _, info = envs.step(actions[span])
            won = info["final_info"]["is_success"] if "final_info" in info else ended
            outcomes.append(Outcome(observations, info["action_mask"], rewards.astype(np.float32) - lost, ended, won))
        return outcomes[0] if len(outcomes) == 1 else Outcome(*map(np.concatenate, zip(*outcomes, strict=True)))

    def _regrets(self, envs: BatchEnv, actions: Array) -> Array:
        """The part of its position's value that each action gives away."""
        rows, game = envs._rows, envs.game
        positions, lost = solved(game).graph.find(rows), np.zeros(len(rows), np.float32)
        for layer, response in self._guidance[game].items():
            if len(here := np.flatnonzero((positions >= layer.span.start) & (positions < layer.span.stop))):
                edges, owners = layer.edges_of(positions[here] - layer.span.start)
                played = layer.actions[edges] == actions[here[owners]]
                lost[here] = 1  # a move with no edge gives up the last chance
                lost[here[owners[played]]] = response.regrets[edges[played], 0]
        return lost
