"""A game with pgx's interface."""

import operator
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
import svgwrite

from hm_envs._files import write_file
from hm_envs.engine.core import LOST, OUTCOME, PLAYING, WON
from hm_envs.engine.game import Game
from hm_envs.envs.common import switch
from hm_envs.envs.jax.rows import Row, number
from hm_envs.envs.jax.rules import Dealer, rules_of
from hm_envs.errors import SettingsError


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PgxState(pgx.State):  # type: ignore[misc]
    _row: Row
    _game: Game = field(metadata={"static": True})

    @property
    def env_id(self) -> str:
        return self._game.name

    def to_svg(self, **_: Any) -> str:
        """The table as text, for each game of a batch."""
        observations = np.asarray(self.observation).reshape(-1, len(self._game.fields))
        lines = "\n\n".join(str(self._game.state_seen(each)) for each in observations).splitlines()
        drawing = svgwrite.Drawing(size=(9 * max(map(len, lines)), 18 * len(lines) + 9))
        drawing.add(drawing.rect(size=("100%", "100%"), fill="white"))
        for place, line in enumerate(lines, 1):
            drawing.add(
                drawing.text(line, (4, 18 * place), font_family="monospace", font_size=14, style="white-space: pre")
            )
        return str(drawing.tostring())

    def save_svg(self, filename: str | Path, **_: Any) -> None:
        write_file(Path(filename), self.to_svg())


class PgxEnv(pgx.Env):  # type: ignore[misc]
    """An illegal action ends the game, and pays every seat -1."""

    def __init__(self, game: Game, shaping: bool) -> None:
        self.game, self._rules, self._shaping = game, rules_of(game), switch("shaping", shaping)

    id = property(lambda self: self.game.name)
    version = property(lambda self: f"v{self.game.encoding}")
    num_players = property(lambda self: self.game.players)
    num_actions = property(lambda self: len(self.game.action_names))
    observation_shape = property(lambda self: (len(self.game.fields),))

    # pgx calls these two inside `cond`. Without a `jit` of their own, `vmap` would copy the tables for every game.

    @partial(jax.jit, static_argnums=0)
    def _init(self, key: jax.Array) -> PgxState:
        return self._first_state(self._rules.random_deal(key))

    @partial(jax.jit, static_argnums=0)
    def _step(self, state: PgxState, action: jax.Array, key: jax.Array | None) -> PgxState:
        if key is None:
            raise SettingsError("step needs a key, for the cards that it draws: step(state, action, key)")
        return self._played(state, action, self._rules.random_dealer(key))

    def init_with(self, draws: jax.Array) -> PgxState:
        """As `init`, but it deals these draws in order. Each is a number among the game's `chance_names`."""
        return self._first_state(self._rules.deal(lambda _, count: jnp.asarray(draws)[count]))

    def step_with(self, state: PgxState, action: jax.Array, draws: jax.Array) -> PgxState:
        """A legal action in a game that goes on, and then as many of these draws as it takes."""
        counted = state.replace(_step_count=state._step_count + 1)
        return self._played(counted, action, lambda _, count: jnp.asarray(draws)[count])

    def _first_state(self, row: Row) -> PgxState:
        return self._state(row, jnp.float32(0), jnp.int32(0))

    def _played(self, state: PgxState, action: jax.Array, dealer: Dealer) -> PgxState:
        rules = self._rules
        row = rules.settle(rules.advance(state._row, jnp.clip(action, 0, self.num_actions - 1)), dealer)
        reward = (number(row, OUTCOME) == WON).astype(jnp.float32)
        if self._shaping:  # as in Gymnasium, the first step is also paid for any progress that the deal made
            reward += rules.progress(row) - rules.progress(state._row) * (state._step_count > 1)
        return self._state(row, reward, state._step_count)

    def _state(self, row: Row, reward: jax.Array, steps: jax.Array) -> PgxState:
        outcome, legal = number(row, OUTCOME), self._rules.legal(row)
        over = (outcome == WON) | (outcome == LOST)
        broken = ~over & ((outcome != PLAYING) | (reduce(operator.or_, legal) == 0))
        return PgxState(
            current_player=self._rules.seat(row).clip(0),
            observation=self._rules.observe(row),
            rewards=jnp.full(self.num_players, reward),
            terminated=over,
            truncated=broken,
            legal_action_mask=self._rules.mask(legal) | over | broken,
            _step_count=steps,
            _row=row,
            _game=self.game,
        )

    def _observe(self, state: PgxState, player_id: jax.Array) -> jax.Array:
        """Every seat sees the same."""
        return state.observation  # type: ignore[no-any-return]

    def _step_with_illegal_action(self, state: PgxState, loser: jax.Array) -> PgxState:
        """pgx would pay the other seats for it, but they are on the same side."""
        return state.replace(rewards=jnp.full_like(state.rewards, -1), terminated=jnp.bool_(True))  # type: ignore[no-any-return]
