"""Positions where the choice matters, with each move's exact value."""

from collections.abc import Iterator, Mapping
from itertools import count as counting
from itertools import islice
from typing import Any

import numpy as np

from hm_envs._settings import check_number, unknown
from hm_envs.agents.habits import Habit
from hm_envs.agents.interface import NO_PROPOSAL, Agent
from hm_envs.agents.language import prompts
from hm_envs.agents.loading import load
from hm_envs.agents.simple import Perfect, Random, Style, UniformPolicy
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.benchmark import positions
from hm_envs.engine.core import NOBODY, Array
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.engine.state import State
from hm_envs.errors import AgentError, SettingsError
from hm_envs.evaluation.exact import Evaluator
from hm_envs.llm.text_env import LEAD_IN
from hm_envs.play.match import Match
from hm_envs.solver.kernels import TIE
from hm_envs.solver.solved import solved

MOST = 1_000_000
PARTNERS = "partners-v1"  # the version of the paragraph on how they play
# By the share of the legal moves that are best: above the first number, and up to the second.
DIFFICULTIES = {"easy": (0.499, 1), "medium": (0.25, 0.499), "hard": (0, 0.25)}
_LEAST_LOSS = 0.05  # of a move drawn at random
_GAMES = 2048  # at a time
_DRY_BATCHES = 5  # in a row with nothing new. Then there are taken to be no more


def problems(
    game: str | Game,
    count: int = 100,
    seed: int = 0,
    split: str = "train",
    *,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    difficulty: str | None = None,
    partner: str | None = None,
    prompt: str = prompts.FULL,
) -> list[dict[str, Any]]:
    """Distinct positions, each as a dict with its `prompt`, its `position`, and the exact `values` of its legal moves.

    Args:
        game: A game's name, or a game from `make_game`.
        count: How many. A longer list starts with the shorter one.
        seed: Which ones.
        split: `"test"` is the 100 positions of `bench --positions`. `"train"` never has any of those.
        players: The player count.
        rules: The rule keys that differ from the published ones.
        difficulty: `"easy"` if at least half of the legal moves are best, `"hard"` if at most a quarter, or `"medium"`.
        partner: Who has the other seats. The prompt says how they play, and the values allow for it.
        prompt: Its version: `"prompt-v1"`, `"compact-v1"` or `"unlisted-v1"`.
    """
    check_number("count", count, 1, MOST)
    check_number("seed", seed, 0, (1 << 31) - 1)
    if split not in ("train", "test"):
        raise SettingsError(unknown("split", split, ("train", "test")))
    if difficulty not in (None, *DIFFICULTIES):
        raise SettingsError(unknown("difficulty", difficulty, DIFFICULTIES))
    if split == "test" and (partner or difficulty):
        raise SettingsError("the test positions are fixed, so they take no partner and no difficulty")
    game, version = make_game(game, players, rules), prompts.checked(prompt)
    partners = None if partner is None else load(partner, game)
    habits = _how_they_play(partners) if partners else ""

    if split == "test":
        found = [(each.state, each.values) for each in positions.load(game)][:count]
    else:
        found = list(islice(_fresh(game, seed, partners, DIFFICULTIES.get(difficulty or "", (0, 1))), count))
    if len(found) < count:
        raise SettingsError(f"count is {count:,}, but only {len(found):,} such positions come up in {game!r}")
    return [_problem(state, values, version, habits) for state, values in found]


def _problem(state: State, values: Array, version: str, habits: str) -> dict[str, Any]:
    partners = habits and f"YOUR PARTNERS\nYou play only for the seat whose turn it is now. {habits}"
    return {
        "prompt": prompts.prompt(state, retries=0, version=version, partners=partners),
        "prompt_version": f"{version} and {PARTNERS}" if habits else version,
        "position": state.public_state(),
        "values": {
            state.game.action_names[action]: float(values[action]) for action in state.action_mask().nonzero()[0]
        },
    }


def _fresh(game: Game, seed: int, partner: Agent | None, best: tuple[float, float]) -> Iterator[tuple[State, Array]]:
    """One position from each game that fallible players play, so that they are positions that do come up."""
    graph, random = solved(game).graph, np.random.default_rng(seed)
    evaluator = Evaluator(game, graph, [TabularPolicy(partner, game, graph)] if partner else [])
    seats = np.resize(evaluator.seats, _GAMES)
    seen, dry = _test_positions(game), 0
    for batch in counting():
        deals = (seed << 32 | batch * _GAMES) + np.arange(_GAMES)
        log = Match(game, load(LEAD_IN, game), partner, seats.tolist()).play(deals.tolist()).log
        log = log.take(random.permutation(len(log.games)))
        values = np.zeros((len(log.games), len(game.action_names)))
        for seat in evaluator.seats:
            own = np.flatnonzero((seats[log.games] == seat) & ((log.speakers == seat) | (seat == NOBODY)))
            silence = np.full(len(own), NO_PROPOSAL), np.zeros(len(own), int)
            values[own] = evaluator.action_values(seat, graph.find(log.rows[own]), *silence)

        legal, used = game.masks(log.rows) == 1, set[int]()
        losses = values.max(axis=1, keepdims=True) - values
        share_best = (losses <= TIE).mean(axis=1, where=legal)
        wanted = (losses.mean(axis=1, where=legal) >= _LEAST_LOSS) & (best[0] < share_best) & (share_best <= best[1])
        for i in np.flatnonzero(wanted):
            if log.games[i] not in used and (key := _key(game, log.rows[i])) not in seen:
                seen.add(key)
                used.add(log.games[i])
                yield State(game, log.rows[i]), values[i].clip(0, 1)
        dry = 0 if used else dry + 1
        if dry == _DRY_BATCHES:
            return


def _key(game: Game, row: Array) -> bytes:
    """Positions that differ only in their history are one."""
    return row[: game.layout.history].tobytes()


def _test_positions(game: Game) -> set[bytes]:
    """Under changed rules too, where the same table is much the same problem."""
    if game.data_file(f"{positions.SET}.jsonl") is None:
        return set()
    published = type(game)(game.players)
    return {_key(published, each.state.row) for each in positions.load(published)}


def _how_they_play(partner: Agent) -> str:
    ways = (f"{share:.0%} of the time, {_way(part)}" for share, part in partner.parts)
    if not partner.parts:
        raise AgentError("a prompt has to say how the partner plays: give a noisy:, style:, habit: or mix: partner")
    return "Every other seat decides each of its moves in one of these ways. " + " ".join(ways)


def _way(part: UniformPolicy) -> str:
    perfectly = "a move that would be best if all later moves were perfect"
    if isinstance(part, Perfect):
        return f"it makes {perfectly}."
    if isinstance(part, Random):
        return "it makes any legal move, at random."
    if isinstance(part, Style):
        return f"it follows a rule of thumb. {part.game.styles[part.style]}"
    if isinstance(part, Habit):
        rules = ", and failing that ".join(rule.in_words(part.game) for rule in part.rules)
        return f"it chooses {rules}. Otherwise it makes {perfectly}."
    raise AgentError("a prompt can't say how a trained partner plays: give a noisy:, style:, habit: or mix: partner")
