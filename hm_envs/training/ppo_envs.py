"""The games that PPO trains on: several variants side by side, with partners and the solver's guidance if asked."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from hm_envs.agents.memoryless import Memoryless
from hm_envs.errors import RulesWarning
from hm_envs.games.core import Array
from hm_envs.games.game import Game
from hm_envs.solver.solved import solved
from hm_envs.training.examples import edges_of
from hm_envs.training.response import Response
from hm_envs.training.sb3_env import BatchVecEnv


class TrainingEnvs(BatchVecEnv):
    def __init__(
        self,
        variants: Mapping[Game, Mapping[str | Memoryless, float]],
        n: int,
        shaping: bool,
        guidance: Mapping[Game, Response],
    ) -> None:
        """`variants` has each game's partners, or none for self-play."""
        self._spans = [slice(span[0], span[-1] + 1) for span in np.array_split(np.arange(n), len(variants))]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RulesWarning)  # given once, when the run began
            self._batches = [
                BatchVecEnv(
                    game, span.stop - span.start, shaping=shaping, partners=(game.players > 1 and partners) or None
                )
                for (game, partners), span in zip(variants.items(), self._spans, strict=True)
            ]
        self._guidance = guidance
        super().__init__(self._batches[0].game, n)

    def reset(self) -> Array:
        for envs, span in zip(self._batches, self._spans, strict=True):
            envs.seed(self._seeds[span.start])
        return np.concatenate([envs.reset() for envs in self._batches])

    def step_wait(self) -> VecEnvStepReturn:
        results = []
        for envs, span in zip(self._batches, self._spans, strict=True):
            lost = self._regrets(envs, self._actions[span]) if self._guidance else 0
            observations, rewards, ended, infos = envs.step(self._actions[span])
            results.append((observations, rewards - lost, ended, infos))
        columns = list(zip(*results, strict=True))
        observations, rewards, ended = map(np.concatenate, columns[:3])
        return observations, rewards, ended, [info for infos in columns[3] for info in infos]

    def _regrets(self, envs: BatchVecEnv, actions: Array) -> Array:
        """The part of its position's value that each action gives away."""
        rows, game = envs.batch._rows, envs.game
        positions, lost = solved(game).graph.find(rows), np.zeros(len(rows), np.float32)
        for layer, response in self._guidance[game].items():
            if len(here := np.flatnonzero((positions >= layer.span.start) & (positions < layer.span.stop))):
                edges, owners = edges_of(layer, positions[here] - layer.span.start)
                played = layer.actions[edges] == actions[here[owners]]
                lost[here] = 1  # a move with no edge gives up the last chance
                lost[here[owners[played]]] = response.regrets[edges[played], 0]
        return lost

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        answers = [answer for envs in self._batches for answer in envs.env_method(method_name, *args, **kwargs)]
        return [answers[i] for i in self._get_indices(indices)]
