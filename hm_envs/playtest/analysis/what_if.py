"""What some people would win under changed rules, in the seats that they had and beside the same AIs."""

import json
import random
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, TypedDict

from hm_envs.agents.interface import Agent
from hm_envs.agents.partners.fitted import FittedPlayer, ModelFile
from hm_envs.agents.partners.played_game import PlayedGame
from hm_envs.engine.game import Game
from hm_envs.engine.registry import game_type
from hm_envs.errors import TooLargeError
from hm_envs.modelling.fitting import fit_model
from hm_envs.modelling.seated import Trial, estimate, trial
from hm_envs.playtest.analysis import people
from hm_envs.playtest.analysis.findings import kind_of
from hm_envs.playtest.analysis.people import Sitter
from hm_envs.playtest.catalog import AgentCatalog, too_large, untrained
from hm_envs.playtest.values import values_for
from hm_envs.records.database import Database
from hm_envs.records.errors import TableError
from hm_envs.records.history import History, as_played
from hm_envs.records.reading import own_moves, same_name, stored
from hm_envs.records.summary import JudgedSummary
from hm_envs.reporting.wording import counted, joined
from hm_envs.solver.size import can_be_solved

FEWEST_GAMES, FEWEST_MOVES = 3, 10  # whole games, and the moves that the people made unaided in them
_MOST_GAMES = 200  # the latest
_DEALS = 16  # each takes a solve of its own


class Outlook(TypedDict):
    """One set of rules: what they would win, and what they did win in whole games."""

    rules: dict[str, Any]
    win_probability: float
    low: float  # the ends of a 90% interval
    high: float
    games: int
    wins: int
    games_so_seated: int
    wins_so_seated: int
    assisted: int


class WhatIf(TypedDict):
    names: list[str]
    seats: list[Sitter]
    changes: dict[str, Any]
    before: Outlook | None  # None with too few games
    after: Outlook | None
    notes: list[str]  # what it rests on, or why there is no prediction
    findings: list[str]


def what_if(
    database: Database,
    catalog: AgentCatalog,
    games: Sequence[JudgedSummary],
    names: Collection[str],
    like: JudgedSummary,
    changes: Mapping[str, Any],
) -> WhatIf:
    """`games` are these people's, the latest first. The rules to change and the seats are those of the game `like`."""
    games, seats = [own for own in games if own["game"] == like["game"]], people.sitters(like, names)
    if not any(seat["picked"] for seat in seats):
        raise TableError(f"none of those people sat in game {like['id'][:8]}")
    played = game_type(like["game"])(like["players"], like["rules"])
    if (changed := as_played(played.variant(rules=changes))).changed_rules == played.changed_rules:
        raise TableError("those are the rules that they played: change at least one")
    if too_large(played) or too_large(changed):
        raise TooLargeError("these rules are too large to solve, and a prediction for your testers needs the solver")

    spelt = people.picked(games, names)["names"]
    found = WhatIf(names=spelt, seats=seats, changes=dict(changes), before=None, after=None, notes=[], findings=[])
    ids = [own["id"] for own in games[:_MOST_GAMES]]
    histories = [history.counted for history in stored(database, played.name, [], ids) if not too_large(history.game)]
    moves, whole_ids = _moves(histories, spelt), {own["id"] for own in games if people.is_whole(own)}
    whole = [len(own.actions) for id, own in moves.items() if id in whole_ids]
    if len(whole) < FEWEST_GAMES or sum(whole) < FEWEST_MOVES:
        found["notes"] = [
            f"There are too few games to say. It takes {FEWEST_GAMES} that were played from the deal to the end, with "
            f"{FEWEST_MOVES} unaided moves by these people. So far there {'is' if len(whole) == 1 else 'are'} "
            f"{len(whole)}, with {counted(sum(whole), 'such move')}."
        ]
        return found

    def fit(own: Mapping[str, PlayedGame]) -> ModelFile:
        return values_for(played).bounded(partial(fit_model, list(own.values())))

    model, others = fit(moves), people.picked([like], names)["others"]
    others_model = fit(theirs) if (theirs := _moves(histories, others)) else model

    def played_out(game: Game, part: int, parts: int) -> Trial:
        agents = {label: _ai(catalog, label, game) for seat in seats if (label := seat["agent"])}
        other = FittedPlayer(game, others_model)
        seated = [agents[seat["agent"]] if seat["agent"] else None if seat["picked"] else other for seat in seats]
        return trial(game, model, seated, part, parts)

    def outlook(game: Game) -> Outlook:
        deals = [game] if can_be_solved(game) else _some_deals(game)
        trials = [values_for(deal).bounded(partial(played_out, deal, i, len(deals))) for i, deal in enumerate(deals)]
        win, low, high = estimate(trials)
        rules = json.loads(json.dumps(game.changed_rules))  # as a summary has them
        own = [each for each in games if people.is_whole(each) and each["rules"] == rules]
        alike = [each for each in own if people.seated_as(people.sitters(each, names)) == people.seated_as(seats)]
        return Outlook(
            rules=rules,
            win_probability=win,
            low=low,
            high=high,
            games=len(own),
            wins=_wins(own),
            games_so_seated=len(alike),
            wins_so_seated=_wins(alike),
            assisted=sum(kind_of(each) != "unassisted" for each in own),
        )

    found["before"], found["after"], found["findings"] = outlook(played), outlook(changed), model.findings
    deals = "all the deals that the rules allow"
    if not (can_be_solved(played) and can_be_solved(changed)):
        deals += f", or {_DEALS} deals drawn at random where all together are too large to solve"
    found["notes"] = [
        f"It rests on {counted(model.moves, 'move')} by {joined(spelt)} in {counted(model.games, 'game')}, and is for "
        f"play with no hints or advice, over {deals}. The ranges are 90% intervals.",
        *[f"The model for {joined(others)} rests only on their games with these people."] * bool(others),
        *_cautions(catalog, changed, spelt, seats),
    ]
    return found


def _some_deals(game: Game) -> list[Game]:
    chances = game.initial_state().chance_outcomes()
    return list(map(game.with_deal, random.Random(0).choices(list(chances), list(chances.values()), k=_DEALS)))


def _wins(games: Sequence[JudgedSummary]) -> int:
    return sum(game["result"] == "won" for game in games)


def _moves(histories: Sequence[History], names: Collection[str]) -> dict[str, PlayedGame]:
    """By game, the moves that these people made unaided."""
    wanted = set(map(same_name, names))
    return {history.setup.id: own for history in histories if (own := own_moves(history, wanted))}


def _stand_in(catalog: AgentCatalog, label: str, game: Game) -> str | None:
    """For an AI that this computer lacks, or that would charge for thousands of moves."""
    return catalog.default(game) if label not in catalog.labels(game) or catalog.is_text_agent(label) else None


def _ai(catalog: AgentCatalog, label: str, game: Game) -> Agent:
    label = _stand_in(catalog, label, game) or label
    return catalog.shipped(label, game) or catalog.load(label, game, seed=0)


def _cautions(catalog: AgentCatalog, changed: Game, names: Sequence[str], seats: Sequence[Sitter]) -> list[str]:
    labels = sorted({seat["agent"] for seat in seats if seat["agent"]})
    said = [
        f"The default AI stands in for {label}, which is a language model or is not on offer here."
        for label in labels
        if _stand_in(catalog, label, changed)
    ]
    said += [
        f"The AI {label} was trained for the published rules, and may play others worse."
        for label in untrained(changed, labels)
    ]
    if unnamed := [name for name in names if re.fullmatch(r"Player \d+", name)]:
        said.append(f"A seat that gets no name is called {unnamed[0]} or the like, so that may be several people.")
    return said
