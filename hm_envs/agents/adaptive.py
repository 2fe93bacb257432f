"""A seat that works out who its partners are from their moves, and plays the solver's response to them."""

import numpy as np

from hm_envs.agents.kinds import kinds_for
from hm_envs.agents.on_graph import best_of
from hm_envs.agents.protocol import check_shapes
from hm_envs.games.core import NOBODY, SEAT, Array
from hm_envs.games.game import Game
from hm_envs.solver.kernels import WIN

_ALIKE = 0.7  # the belief, before any move, that all partners are of one kind


class Adaptive:
    """Weighs the kinds of partner by Bayes' rule, and takes the move whose best response does best on average."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._kinds = kinds_for(game)
        self.reset(0)

    def reset(self, seat: int) -> None:
        self._seat = seat
        self._evidence = np.zeros((self.game.players, len(self._kinds.prior)))  # log-likelihoods, by seat and kind
        self._since: Array = self._kinds.solved.graph.starts  # where the game may have stood before `_moves`
        self._moves: list[tuple[int, int]] = []
        self._unconfirmed = False

    def observe(self, seat: int, action: int) -> None:
        if seat == NOBODY:  # the padding of a one-seat environment's `info`
            return
        # `act` has noted its own move already, for callers who pass on only the partners'.
        if self._unconfirmed and seat == self._seat:
            self._moves.clear()
        self._unconfirmed = False
        self._moves.append((int(seat), int(action)))

    def act(self, observation: Array, mask: Array) -> int:
        game, solved = self.game, self._kinds.solved
        observations, masks = check_shapes(game, np.asarray(observation)[None], np.asarray(mask)[None])
        rows = game.recall(observations)
        picks, position = solved.best(rows), int(solved.graph.find(rows)[0])
        if position > WIN and game.players > 1:
            self._seat = int(game.status(rows)[SEAT, 0])
            self._learn(rows)
            shares = self._weights() @ self._kinds.action_shares(self._seat, position)
            picks = best_of(shares * (masks != 0), picks)  # a caller may have narrowed the mask
        allowed = np.flatnonzero(masks[0])
        action = int(allowed[np.argmax(picks[0] >> allowed & 1)])
        self._since, self._moves, self._unconfirmed = rows, [(self._seat, action)], True
        return action

    def beliefs(self) -> dict[int, dict[str, float]]:
        """For each partner's seat, the probability of each kind, as of this seat's last move."""
        seats = [seat for seat in range(self.game.players) if seat != self._seat]
        names, posteriors = self._kinds.names, self._posteriors().tolist() if seats else []
        return {seat: dict(zip(names, row, strict=True)) for seat, row in zip(seats, posteriors, strict=True)}

    def _posteriors(self) -> Array:
        evidence = np.delete(self._evidence, self._seat, axis=0)
        likelihoods = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        apart, alike = self._kinds.prior * likelihoods, self._kinds.prior * likelihoods.prod(axis=0)
        totals = apart.sum(axis=1, keepdims=True)
        joint = _ALIKE * alike + (1 - _ALIKE) * totals.prod() * apart / totals
        return joint / joint.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def _weights(self) -> Array:
        """Responses exist only to tables of one kind, so a mixed table gets a mix of them."""
        return self._posteriors().mean(axis=0)  # type: ignore[no-any-return]

    def _learn(self, now: Array) -> None:
        """Weigh the moves since its last turn. If they don't lead here, as after a correction, they are dropped."""
        if self._moves and (rows := self._retrace(now)) is not None:
            seats, actions = np.array(self._moves).T
            np.add.at(self._evidence, seats, np.log(self._kinds.chances(rows, actions)))

    def _retrace(self, now: Array) -> Array | None:
        """The position before each move. `observe` doesn't show the cards drawn, so try them all."""
        game, keys = self.game, self._kinds.solved.graph.keys
        trails = self._since[:, None].copy()  # by candidate and move
        for seat, action in self._moves:
            last = np.ascontiguousarray(trails[:, -1])
            possible = (game.status(last)[SEAT] == seat) & (game.legal(last) >> action & 1 == 1)
            trails, rows = trails[possible], last[possible]
            game.apply(rows, np.full(len(rows), action))
            while len(rows) and game.at_chance(rows).all():
                parents, draws = game.chance(rows).nonzero()
                trails, rows = trails[parents], rows[parents]
                game.apply(rows, draws)
            trails = np.concatenate([trails, rows[:, None]], axis=1)
        here = np.flatnonzero(keys.of(np.ascontiguousarray(trails[:, -1])) == keys.of(now))
        return trails[here[0], :-1] if len(here) else None
