"""What the stored games show, from their summaries alone."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

from hm_envs.engine.registry import game_type
from hm_envs.evaluation.sampled import wilson
from hm_envs.playtest.analysis import people
from hm_envs.records.summary import JudgedSummary
from hm_envs.reporting.wording import changes

FORMAT = 1
# A game is of the last of these that fits it.
KINDS = ("unassisted", "advised", "assisted", "played on", "all AI", "abandoned")
_WHOLE = KINDS[:3]
_COMMONEST = 5


class Heading(TypedDict):
    """What the games of one group have in common."""

    game: str
    title: str
    rules: dict[str, Any]
    variant: str
    players: int
    ai_seats: str
    speak_up: int
    kind: str


class Remark(TypedDict):
    """A note, which has a `move`, or the words that came with a rating, which has a `score`."""

    id: str
    in_play: bool
    name: str | None
    at: float
    move: int | None
    about: str | None
    taken_back: bool  # its move was; or for a rating, the first ending was
    score: int | None
    text: str


class UnfinishedRemark(Heading, Remark):
    pass


class RoleTime(TypedDict):
    role: str
    moves: int
    median_seconds: float


class CommonMistake(TypedDict):
    role: str
    move: str
    better: str
    count: int
    mean_cost: float


class BrokenRule(TypedDict):
    rule: str
    count: int


class GameGroup(Heading):
    people: list[people.Person]
    whole: bool  # people played them from the deal to the end
    games: int
    wins: int
    win_rate: float | None
    interval: list[float] | None
    median_seconds: float
    printed_games: int
    printed_median_seconds: float | None
    corrected: int
    reopened: int
    reviewed_deals: int
    hints: int
    advice: int
    take_backs: int
    proposals: int
    objections: int
    heeded: int
    kept: int
    heed_rate: float | None
    heed_interval: list[float] | None
    thinking: list[RoleTime]
    mistakes: list[CommonMistake]
    unsolved: int
    illegal: list[BrokenRule]
    ratings: int
    mean_rating: float | None
    notes: list[Remark]


class PlaytestReport(TypedDict):
    format: int
    games: int
    unfinished: int  # games that have never ended are only counted
    people: list[people.Person]  # everyone, whoever is picked
    picked: people.Picked | None
    groups: list[GameGroup]
    unfinished_notes: list[UnfinishedRemark]
    damaged: dict[str, str]  # by id, what is wrong with each game that is left out
    caveats: list[str]


def kind_of(game: JudgedSummary) -> str:
    fits = (
        True,
        game["speak_up"],
        game["hints"] or game["advice"] or game["take_backs"] or game["position_changed"] or game["reviewed_deal"],
        game["played_on"],
        all(seat["agent"] for seat in game["seats"]),
        game["result"] == "abandoned",
    )
    return [kind for kind, fitting in zip(KINDS, fits, strict=True) if fitting][-1]


def ai_seats(game: JudgedSummary) -> str:
    """Such as `2 teammate`. Which chairs they had doesn't split a group."""
    counts = Counter(seat["agent"] for seat in game["seats"] if seat["agent"])
    text = ", ".join(f"{count} {label}" for label, count in sorted(counts.items())) or "none"
    text += " (stand-in)" * game["stand_in"]
    return f"{text} (advice {game['speak_up']})" if game["speak_up"] else text


def chosen(
    games: Sequence[JudgedSummary], game: str | None, kind: str | None, names: Collection[str]
) -> list[JudgedSummary]:
    """Those of one game, of one kind and of some people, as far as these are given."""
    return [
        own for own in people.games_of(games, names) if game in (None, own["game"]) and kind in (None, kind_of(own))
    ]


def playtests(
    stored: Sequence[JudgedSummary],
    damaged: Mapping[str, str],
    only_game: str | None = None,
    only_kind: str | None = None,
    names: Collection[str] = (),
) -> PlaytestReport:
    """It has a group for each game, rules, player count, set of AI seats and kind."""
    games = chosen(stored, only_game, only_kind, names)
    groups: defaultdict[tuple[str, str, int, str, int], list[JudgedSummary]] = defaultdict(list)
    unfinished, assumed = [], set()
    for game in games:
        if game["result"] == "playing":
            unfinished.append(game)
        else:
            rules = json.dumps(game["rules"], sort_keys=True) if game["rules"] else ""
            groups[game["game"], rules, game["players"], ai_seats(game), KINDS.index(kind_of(game))].append(game)
            if not game["decks_counted"]:
                assumed.add(game["game"])
    return {
        "format": FORMAT,
        "games": sum(map(len, groups.values())),
        "unfinished": len(unfinished),
        "people": people.everyone(stored),
        "picked": people.picked(games, names) if names else None,
        "groups": _whole_first([_group(groups[key]) for key in sorted(groups)]),
        "unfinished_notes": [
            {**_heading(game), **remark, "kind": "unfinished"} for game in unfinished for remark in _remarks(game)
        ],
        "damaged": dict(damaged),
        "caveats": [caveat for name in sorted(assumed) if (caveat := game_type(name).caveat)],
    }


def _whole_first(groups: list[GameGroup]) -> list[GameGroup]:
    """No report should open on a fragment of a game. The groups of one set of rules stay together."""
    whole = {(group["game"], group["variant"]) for group in groups if group["whole"]}
    variants = list(dict.fromkeys((group["game"], group["variant"]) for group in groups))

    def place(group: GameGroup) -> tuple[bool, int, bool]:
        variant = group["game"], group["variant"]
        return variant not in whole, variants.index(variant), not group["whole"]

    return sorted(groups, key=place)


def _heading(game: JudgedSummary) -> Heading:
    return {
        "game": game["game"],
        "title": game["title"],
        "rules": game["rules"],
        "variant": changes(game["rules"]) or "published rules",
        "players": game["players"],
        "ai_seats": ai_seats(game),
        "speak_up": game["speak_up"],
        "kind": kind_of(game),
    }


def _group(games: Sequence[JudgedSummary]) -> GameGroup:
    heading, count, wins = _heading(games[0]), len(games), sum(game["result"] == "won" for game in games)
    thinking: defaultdict[str, list[float]] = defaultdict(list)
    illegal: Counter[str] = Counter()
    for game in games:
        illegal.update(game["illegal"])
        for role, seconds in game["thinking"].items():
            thinking[role] += seconds
    printed = [game["seconds"] for game in games if game["way"] == "printed"]  # moving real pieces takes longer
    scores = [rating["score"] for game in games for rating in game["ratings"]]
    heeded, kept = sum(game["heeded"] for game in games), sum(game["kept"] for game in games)
    abandoned, decided = heading["kind"] == "abandoned", heeded + kept
    return {
        **heading,
        "people": people.everyone(games),
        "whole": heading["kind"] in _WHOLE,
        "games": count,
        "wins": wins,
        "win_rate": None if abandoned else wins / count,
        "interval": None if abandoned else list(wilson(wins / count, count)),
        "median_seconds": statistics.median(game["seconds"] for game in games),
        "printed_games": len(printed),
        "printed_median_seconds": statistics.median(printed) if printed else None,
        "corrected": sum(game["corrections"] > 0 for game in games),
        "reopened": sum(game["reopened"] for game in games),
        "reviewed_deals": sum(game["reviewed_deal"] for game in games),
        "hints": sum(game["hints"] for game in games),
        "advice": sum(game["advice"] for game in games),
        "take_backs": sum(game["take_backs"] for game in games),
        "proposals": sum(game["proposals"] for game in games),
        "objections": sum(game["objections"] for game in games),
        "heeded": heeded,
        "kept": kept,
        "heed_rate": heeded / decided if decided else None,
        "heed_interval": list(wilson(heeded / decided, decided)) if decided else None,
        "thinking": [
            {"role": role, "moves": len(seconds), "median_seconds": statistics.median(seconds)}
            for role, seconds in thinking.items()
        ],
        "mistakes": _commonest(games),
        "unsolved": sum(game["mistakes"] is None for game in games),
        "illegal": [{"rule": rule, "count": times} for rule, times in illegal.most_common()],
        "ratings": len(scores),
        "mean_rating": statistics.fmean(scores) if scores else None,
        "notes": [remark for game in games for remark in _remarks(game)],
    }


def _commonest(games: Sequence[JudgedSummary]) -> list[CommonMistake]:
    costs: defaultdict[tuple[str, str, str], list[float]] = defaultdict(list)
    for game in games:
        for mistake in game["mistakes"] or ():
            costs[mistake["role"], mistake["move"], mistake["better"]].append(mistake["cost"])
    ranked = sorted(costs.items(), key=lambda item: (-len(item[1]), -sum(item[1]), item[0]))
    return [
        {"role": role, "move": move, "better": better, "count": len(own), "mean_cost": statistics.fmean(own)}
        for (role, move, better), own in ranked[:_COMMONEST]
    ]


def _remarks(game: JudgedSummary) -> list[Remark]:
    id, in_play = game["id"], game["status"] == "playing"
    found: list[Remark] = [
        Remark(
            id=id,
            in_play=in_play,
            name=own["name"],
            at=own["at"],
            move=own["move"],
            about=own["about"],
            taken_back=own["taken_back"],
            score=None,
            text=own["text"],
        )
        for own in game["notes"]
    ]
    for later, ratings in ((False, game["ratings"]), (True, game["later_ratings"])):
        found += [
            Remark(
                id=id,
                in_play=in_play,
                name=own["name"],
                at=own["at"],
                move=None,
                about=None,
                taken_back=later,
                score=own["score"],
                text=own["text"],
            )
            for own in ratings
            if own["text"] or later  # no mean holds a later one, so it shows even without words
        ]
    return found
