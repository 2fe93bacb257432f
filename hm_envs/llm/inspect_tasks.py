"""Tasks for Inspect, which finds them as `hm_envs/positions` and `hm_envs/games`. They score with `bench`'s code."""

from dataclasses import fields
from functools import partial
from typing import Any

import anyio
import numpy as np
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, get_model
from inspect_ai.scorer import Metric, SampleScore, Score, Target, mean, metric, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from hm_envs._settings import check_number
from hm_envs.agents.interface import HEED
from hm_envs.agents.language import prompts
from hm_envs.agents.language.text import TextAgent
from hm_envs.agents.loading import load
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.benchmark import positions as test_set
from hm_envs.benchmark.scoring import TEXT_GAMES
from hm_envs.engine.registry import make_game
from hm_envs.errors import AgentError
from hm_envs.evaluation import sampled
from hm_envs.evaluation.exact import Evaluator
from hm_envs.llm.rewards import read_move
from hm_envs.play.match import Log, Match, Played
from hm_envs.play.talk import Advice
from hm_envs.solver.solved import solved


@task
def positions(game: str = "mountain", players: int | None = None, prompt: str = prompts.FULL) -> Task:
    """One move in each of the test positions, as `hm-envs bench --positions` scores it."""
    table, version = make_game(game, players), prompts.checked(prompt)
    fixed = test_set.load(table)

    @scorer(metrics={"value_lost": [mean(), stderr()], "best_moves": [mean()], "illegal": [mean()]})
    def exact_values() -> Any:
        async def score(state: TaskState, _: Target) -> Score:
            position = fixed[int(state.sample_id) - 1]
            move = read_move(state.output.completion, position.state)
            chances = np.array([name == move for name in table.action_names], float)
            found = test_set.score("", [position], [chances], exact=False)
            figures = {"value_lost": found.value_lost, "best_moves": found.best_moves, "illegal": found.illegal}
            return Score(value=figures, answer=move)

        return score

    samples = [Sample(prompts.prompt(each.state, 0, version=version), id=each.number + 1) for each in fixed]
    return Task(samples, solver=generate(), scorer=exact_values(), version=f"{test_set.SET}, {version}")


@task
def games(
    game: str = "mountain",
    partner: str = "self",
    games: int = TEXT_GAMES,
    seed: int = 0,
    players: int | None = None,
    rules: dict[str, Any] | None = None,
    advice: int = 0,
    heed: float = HEED,
    prompt: str = prompts.FULL,
) -> Task:
    """Whole games, in every seat or in one beside a partner, as `hm-envs bench --partner` scores them."""
    check_number("games", games, 2, 1_000_000)
    table, talk, version = make_game(game, players, rules), Advice(advice, heed), prompts.checked(prompt)
    other, graph = None if partner == "self" else load(partner, table), solved(table).graph
    if other and not other.exact:
        raise AgentError(f"{partner} has memory, or no probabilities: hm-envs bench scores a model beside it")
    evaluator = Evaluator(table, graph, [TabularPolicy(other, table, graph)] if other else [], advice=talk)
    schedule = sampled.schedule(table, other is None, games, seed)

    @solver
    def take_turns() -> Solver:
        async def solve(state: TaskState, _: Generate) -> TaskState:
            deal, seat = schedule[int(state.sample_id) - 1]
            state.messages = []
            agent = TextAgent(table, partial(_ask, state), version=version)
            match = Match(table, agent, other, [seat], talk)
            played = await anyio.to_thread.run_sync(match.play, [deal])
            state.store.set("played", _as_data(played))
            return state

        return solve

    def estimate(name: str, figure: str) -> Metric:
        @metric(name=name, scores="unreduced")
        def with_luck_taken_out() -> Any:
            def compute(scores: list[SampleScore]) -> float:
                estimator = sampled.Estimator(evaluator)
                for each in sorted(scores, key=lambda each: int(each.sample_id)):
                    estimator.add(_from_data(each.score.metadata))
                return float(getattr(estimator.score(), figure) or 0)

            return compute

        return with_luck_taken_out()

    @scorer(metrics=[estimate("win_probability", "win_probability"), estimate("share", "share"), mean()])
    def wins() -> Any:
        async def score(state: TaskState, _: Target) -> Score:
            played = state.store.get("played")
            return Score(value=float(played["won"][0]), metadata=played)

        return score

    samples = [Sample(f"{table.title}, game {number}", id=number) for number in range(1, len(schedule) + 1)]
    return Task(samples, solver=take_turns(), scorer=wins(), version=prompts.reported(version, bool(advice)))


def _ask(state: TaskState, text: str) -> str:
    """Each prompt stands alone. The sample keeps them all, for Inspect's viewer."""
    question = ChatMessageUser(content=text)
    state.output = anyio.from_thread.run(get_model().generate, [question])
    state.messages += [question, state.output.message]
    return str(state.output.completion)


def _as_data(played: Played) -> dict[str, Any]:
    log = {field.name: getattr(played.log, field.name).tolist() for field in fields(Log)}
    return {"seats": played.seats.tolist(), "won": played.won.tolist(), "ends": played.ends.tolist(), "log": log}


def _from_data(data: dict[str, Any]) -> Played:
    log = {name: np.array(values, np.int8 if name == "rows" else int) for name, values in data["log"].items()}
    return Played(np.array(data["seats"]), np.array(data["won"]), Log(**log), np.array(data["ends"], np.int8))
