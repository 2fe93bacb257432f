"""What one group of testers would win under a changed rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypedDict

from hm_envs.agents.partners.fitted import FittedPlayer, ModelFile
from hm_envs.engine.game import Game
from hm_envs.errors import TooLargeError
from hm_envs.modelling.fitting import fit_model
from hm_envs.modelling.prediction import Prediction, predict
from hm_envs.playtest.catalog import too_large
from hm_envs.playtest.values import values_for
from hm_envs.records.database import Database
from hm_envs.records.history import as_played
from hm_envs.records.reading import own_moves, same_name, stored

FEWEST_GAMES = 3
_MOST_GAMES = 200  # the latest


class WhatIf(TypedDict):
    games: int  # with moves that people made unaided
    fewest_games: int
    findings: list[str]
    deal: dict[str, Any]  # the rules that fix the deal, if the group's own didn't
    before: Prediction | None  # None with too few games
    after: Prediction | None


def what_if(database: Database, game: Game, ids: Sequence[str], changes: Mapping[str, Any]) -> WhatIf:
    """With these people in every seat. A page can't wait for every deal, so it takes the one that they played most."""
    if too_large(game) or too_large(game.variant(rules=changes)):
        raise TooLargeError("these rules are too large to solve, and a prediction for your testers needs the solver")
    histories = [history.counted for history in stored(database, game.name, [], ids[:_MOST_GAMES])]
    people = {same_name(seat.name) for history in histories for seat in history.setup.seats if not seat.agent}
    games = [played for history in histories if (played := own_moves(history, people))]
    found = WhatIf(games=len(games), fewest_games=FEWEST_GAMES, findings=[], deal={}, before=None, after=None)
    if len(games) >= FEWEST_GAMES:
        dealt = Counter(played.dealt for played in games).most_common(1)[0][0]
        model = values_for(dealt).bounded(partial(fit_model, games))
        found["findings"] = model.findings
        found["deal"] = {key: value for key, value in dealt.changed_rules.items() if key not in game.changed_rules}
        before, found["after"] = (_predicted(each, model) for each in (dealt, dealt.variant(rules=changes)))
        results = [played.won for played in games if played.won is not None and played.dealt == dealt]
        before["observed_games"], before["observed_wins"], found["before"] = len(results), sum(results), before
    return found


def _predicted(game: Game, model: ModelFile) -> Prediction:
    return values_for(played := as_played(game)).bounded(lambda: predict(FittedPlayer(played, model))[0])
