"""What a designer may add to a report: tables of their own agents, and a seat that advises."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from hm_envs.agents.loading import load
from hm_envs.agents.partners.fitted import FittedPlayer
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.balancing.players import SKILLS
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError
from hm_envs.evaluation.exact import Evaluator
from hm_envs.modelling.prediction import Prediction, predict
from hm_envs.play.talk import Advice
from hm_envs.solver.solved import solved


class Added(TypedDict):
    """Each by the table's spec."""

    win_probability: dict[str, float]
    predictions: NotRequired[dict[str, Prediction]]  # of the fitted models
    with_advice: NotRequired[dict[str, list[float]]]  # with one seat played as well as can be, by its pieces of advice


def measure_added(game: Game, tables: Mapping[str, str], advice: int, heed: float) -> Added:
    """`tables` has each spec as this worker reads it."""
    graph, agents = solved(game).graph, {name: load(spec, game) for name, spec in tables.items()}
    for name, agent in agents.items():
        if not agent.exact:
            needs = "that takes probabilities() and no memory"
            raise AgentError(f"the table {name} can't be scored exactly: {needs}. Use --method sampled")
    fitted = {name: each for name, each in agents.items() if isinstance(each, FittedPlayer)}
    found = Added(win_probability={})
    if fitted:
        found["predictions"] = dict(zip(fitted, predict(*fitted.values()), strict=True))
    for name, agent in agents.items():
        if name in fitted:
            found["win_probability"][name] = found["predictions"][name]["win_probability"]
        else:
            alone, policy = Evaluator(game, graph, []), TabularPolicy(agent, game, graph)
            found["win_probability"][name] = alone.score(alone.adviser(policy), mistakes=0).win_probability
    if advice:
        found["with_advice"] = {}
        for name, agent in ({spec: load(spec, game) for spec in SKILLS[1:-1]} | agents).items():
            evaluator = Evaluator(game, graph, [TabularPolicy(agent, game, graph)], advice=Advice(advice, heed))
            found["with_advice"][name] = [each.ceiling for each in evaluator.by_advice(None, 0)]
    return found
