"""The seeded games of a sampled row: in one batch where the agents allow it, and otherwise one after another."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hm_envs.agents.interface import Agent
from hm_envs.agents.language.text import ServiceError
from hm_envs.benchmark.entries import Entry
from hm_envs.engine.core import NOBODY
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError
from hm_envs.play.match import Match, Played
from hm_envs.play.talk import Advice

MAX_GAMES, MAX_TOGETHER = 1_000_000, 1000
_BATCH, _REMEMBERING_BATCH = 4096, 150  # an agent's memory of its partners may run to megabytes
_NEXT_GAME = 1 << 20  # between the seeds of one series of games; above MAX_GAMES


class PartnerError(AgentError):
    """The fault was a partner's."""


def milestones(together: int) -> list[int]:
    """After how many games together an agent is scored."""
    return [*(count for count in (0, 1, 3, 10, 30, 100, 300) if count < together), together]


def jobs(
    game: Game,
    agent: Entry,
    partner: Entry | None,
    schedule: Sequence[tuple[int, int]],
    advice: Advice,
    together: int,
) -> list[Callable[[], list[Played]]]:
    """Each plays a series for some of the schedule, and gives the games of each milestone."""
    size = _REMEMBERING_BATCH if together else _BATCH
    if not all(each.at(game).batched for each in (agent, partner or agent)):
        size = 1
    play = partial(_play, game, agent, partner, advice, together)
    return [partial(play, schedule[start : start + size]) for start in range(0, len(schedule), size)]


def _play(
    game: Game,
    agent: Entry,
    partner: Entry | None,
    advice: Advice,
    together: int,
    schedule: Sequence[tuple[int, int]],
) -> list[Played]:
    seed, seat = schedule[0]
    names = [(agent if partner is None or each == seat else partner).name for each in range(game.players)]
    place: dict[str, Any] = {"game": game.name, "rules": game.changed_rules, "seats": names, "seed": seed}
    place |= {"seat": None if seat == NOBODY else seat} | ({"heed": advice.heed} if advice.pieces else {})

    def seated(entry: Entry) -> Agent:
        if entry.transcript is not None:
            return entry.transcript.agent(game, place)
        return entry.at(game).afresh() if together else entry.at(game)  # a series starts among strangers

    own, other = seated(agent), seated(partner) if partner else None
    match, found = Match(game, own, other, [seat for _, seat in schedule], advice), []
    try:
        for done in range(together + 1):
            played = match.play([seed + done * _NEXT_GAME for seed, _ in schedule])
            if done in milestones(together):
                found.append(played)
    except AgentError as error:
        if match.driver.blamed not in (None, own) and partner is not agent and not isinstance(error, ServiceError):
            raise PartnerError(str(error)) from error
        raise
    return found
