"""Table talk: a move is proposed, the seats with advice left answer clockwise, and then it is decided."""

from dataclasses import dataclass

import numpy as np

from hm_envs.agents.interface import HEED, MOST_ADVICE, NO_PROPOSAL, talk_numbers
from hm_envs.engine.core import DEALER, NOBODY, REFUSED, SEAT, WAIT, Array, kernel, uniform
from hm_envs.errors import SettingsError
from hm_envs.play.batch import Batch

_OWNER_DECIDES = -1.0


@dataclass(frozen=True)
class Advice:
    """How often a seat may speak up in one game, and the chance that a partner then takes its advice."""

    pieces: int = 0
    heed: float = HEED

    def __post_init__(self) -> None:
        pieces, heed = self.pieces, self.heed
        if isinstance(pieces, bool) or not isinstance(pieces, int | np.integer) or not 0 <= pieces <= MOST_ADVICE:
            raise SettingsError(f"advice should be a whole number from 0 to {MOST_ADVICE}, not {pieces!r}")
        if isinstance(heed, bool) or not isinstance(heed, int | float | np.number) or not 0 <= heed <= 1:
            raise SettingsError(f"heed should be a probability from 0 to 1, not {heed!r}")
        object.__setattr__(self, "pieces", int(pieces))
        object.__setattr__(self, "heed", float(heed))


SILENCE = Advice()


class Talk:
    def __init__(self, batch: Batch, heed: float | None) -> None:
        """Without `heed`, the seat that got advice decides for itself, in a further step."""
        count, players = len(batch.rows), batch.game.players
        self._batch, self._heed = batch, _OWNER_DECIDES if heed is None else heed
        self.proposals = np.full(count, NO_PROPOSAL, np.int8)
        self.advice_left = np.zeros((count, players), np.int8)
        self.advised = np.full((count, players), NO_PROPOSAL, np.int8)  # what each seat advised against the proposal
        self._answering = np.full(count, NOBODY, np.int8)
        self._heeding = np.zeros((count, 1), np.uint64)

    def start(self, dealt: Array, pieces: Array | int) -> None:
        """Heeding gets a stream of its own from the deal's seed, so that silence changes no game."""
        self.advice_left[dealt] = pieces
        _start(dealt, self._batch.streams, self._heeding, self.proposals, self._answering, self.advised)

    @property
    def speakers(self) -> Array:
        """Who acts next in each game."""
        return np.where(self._answering == NOBODY, self._batch.statuses[SEAT], self._answering)

    def hear(self, actions: Array, games: Array) -> tuple[Array, Array]:
        """Take a legal action from the speaker of each of `games`. Returns the moves or WAIT, and what was proposed."""
        moves, proposed = actions.copy(), np.empty(len(actions), np.int64)
        state = (self.proposals, self._answering, self.advice_left, self.advised)
        _hear(games, self._batch.statuses, self._heed, self._heeding, *state, moves, proposed)
        return moves, proposed

    def numbers(self, seats: Array) -> Array:
        """What the observation of one seat in each game gains."""
        deciding = self._batch.statuses[SEAT]
        away = (deciding - seats) % self._batch.game.players * (deciding != NOBODY)
        return talk_numbers(self.proposals, self.left_of(seats), away)

    def left_of(self, seats: Array) -> Array:
        return self.advice_left[np.arange(len(seats)), seats]


@kernel
def _start(dealt: Array, deals: Array, heeding: Array, proposals: Array, answering: Array, advised: Array) -> None:
    for game in dealt:
        heeding[game, 0] = ~deals[game, DEALER]
        proposals[game], answering[game] = NO_PROPOSAL, NOBODY
        for seat in range(advised.shape[1]):
            advised[game, seat] = NO_PROPOSAL


@kernel
def _hear(
    games: Array,
    statuses: Array,
    heed: float,
    heeding: Array,
    proposals: Array,
    answering: Array,
    advice_left: Array,
    advised: Array,
    moves: Array,
    proposed: Array,
) -> None:
    players = advice_left.shape[1]
    for game in games:
        owner, speaker, action = statuses[SEAT, game], answering[game], moves[game]
        statuses[REFUSED, game] = 0
        if speaker != owner:  # otherwise this action is the owner's decision
            if speaker == NOBODY:
                proposals[game], speaker = action, owner
            elif action != proposals[game]:
                advised[game, speaker] = action
                advice_left[game, speaker] -= 1
            speaker = (speaker + 1) % players
            while speaker != owner and advice_left[game, speaker] == 0:
                speaker = (speaker + 1) % players
            advice = NO_PROPOSAL
            for seat in range(players):
                advice = max(advice, advised[game, seat])
            if speaker != owner or (advice != NO_PROPOSAL and heed == _OWNER_DECIDES):
                answering[game], moves[game] = speaker, WAIT
                continue
            # With `heed`, only one seat has advice to give.
            moves[game] = advice if advice != NO_PROPOSAL and uniform(heeding[game], 0) < heed else proposals[game]
        proposed[game] = proposals[game]
        proposals[game], answering[game] = NO_PROPOSAL, NOBODY
        for seat in range(players):
            advised[game, seat] = NO_PROPOSAL
