"""Calls to text agents cost money: how many a run will make, and making them side by side."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from hm_envs.agents.text import ServiceError, prompt
from hm_envs.benchmark.transcript import Transcript
from hm_envs.errors import AgentError
from hm_envs.games.game import Game
from hm_envs.play.match import self_play

Result = TypeVar("Result")
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Estimate:
    calls: int  # if games run their full length and every answer is legal
    retries: int  # the most further calls that each of those can take
    recorded: int  # answers from an earlier run
    characters: int  # of one prompt

    def __str__(self) -> str:
        tokens = round(self.characters / _CHARACTERS_A_TOKEN, -2)
        text = f"This takes about {self.calls:,} calls to text agents, with prompts of about {tokens:,.0f} tokens."
        if self.retries:
            text += f" Early losses take fewer, and illegal answers up to {self.retries + 1} times as many."
        if self.recorded:
            text += f" The transcripts hold {self.recorded:,} answers, which won't be asked for again."
        return text


def decisions(game: Game) -> int:
    """How many a long game has."""
    games = (self_play(spec, game, n) for spec in ("perfect", "random") for n in range(5))
    return max(len(list(moves)) for moves in games)


def prompt_size(game: Game) -> int:
    return len(prompt(game.deal(0)))


class Unfinished(Exception):
    def __init__(self, errors: Sequence[ServiceError], total: int) -> None:
        super().__init__(str(errors[0]))
        self.pending, self.total = len(errors), total


def gather(
    jobs: Sequence[Callable[[], Result]], threads: int, transcripts: Sequence[Transcript], show: Callable[[int], None]
) -> Iterator[Result]:
    """Each job's result, in order. A service error lets the other jobs run, and is raised at the end."""
    errors = []
    with ThreadPoolExecutor(threads) as pool:
        try:
            # Only calls leave this thread: users' other agents may not expect to.
            waits = [pool.submit(job).result for job in jobs] if threads > 1 else jobs
            for done, wait in enumerate(waits):
                show(done)
                try:
                    yield wait()
                except ServiceError as error:
                    errors.append(error)
        except BaseException as error:
            # The calls under way are paid for, so they end and are kept. No new one starts.
            if not isinstance(error, AgentError):
                for transcript in transcripts:
                    transcript.stop("the run was stopped")
            pool.shutdown(cancel_futures=True)
            raise
    if errors:
        raise Unfinished(errors, len(jobs))
