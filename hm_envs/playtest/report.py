"""What the stored games show, from their summaries alone."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hm_envs.evaluation.sampled import wilson
from hm_envs.games import game_type
from hm_envs.reporting.wording import changes

FORMAT = 1
# A game is of the last of these that fits it.
KINDS = ("unassisted", "assisted", "played on", "all AI", "abandoned")
_COMMONEST = 5

Summary = Mapping[str, Any]


def kind_of(game: Summary) -> str:
    fits = (
        True,
        game["hints"] or game["advice"] or game["take_backs"],
        game["played_on"],
        all(seat["agent"] for seat in game["seats"]),
        game["status"] == "abandoned",
    )
    return [kind for kind, fitting in zip(KINDS, fits, strict=True) if fitting][-1]


def ai_seats(game: Summary) -> str:
    """Such as `2 teammate`. Which chairs they had doesn't split a group."""
    counts = Counter(seat["agent"] for seat in game["seats"] if seat["agent"])
    text = ", ".join(f"{count} {label}" for label, count in sorted(counts.items())) or "none"
    return f"{text} (stand-in)" if game["stand_in"] else text


def playtests(games: Iterable[Summary], damaged: Mapping[str, str]) -> dict[str, Any]:
    """`groups` has a row for each game, rules, player count, set of AI seats and kind; see `_group`.

    Games still in play are only counted, as `unfinished`, but their notes are in `unfinished_notes`. `damaged`
    says, by id, what is wrong with each game that is left out.
    """
    groups: defaultdict[tuple[str, str, int, str, int], list[Summary]] = defaultdict(list)
    unfinished = []
    for game in games:
        if game["status"] == "playing":
            unfinished.append(game)
        else:
            rules = json.dumps(game["rules"], sort_keys=True) if game["rules"] else ""
            groups[game["game"], rules, game["players"], ai_seats(game), KINDS.index(kind_of(game))].append(game)
    return {
        "format": FORMAT,
        "games": sum(map(len, groups.values())),
        "unfinished": len(unfinished),
        "groups": [_group(groups[key]) for key in sorted(groups)],
        "unfinished_notes": _notes(unfinished),
        "damaged": dict(damaged),
        "caveats": [caveat for name in sorted({key[0] for key in groups}) if (caveat := game_type(name).caveat)],
    }


def _group(games: Sequence[Summary]) -> dict[str, Any]:
    first, count = games[0], len(games)
    kind, wins = kind_of(first), sum(game["status"] == "won" for game in games)
    thinking: defaultdict[str, list[float]] = defaultdict(list)
    illegal: Counter[str] = Counter()
    for game in games:
        illegal.update(game["illegal"])
        for role, seconds in game["thinking"].items():
            thinking[role] += seconds
    printed = [game["seconds"] for game in games if game["way"] == "printed"]  # moving real pieces takes longer
    scores = [rating["score"] for game in games for rating in game["ratings"]]
    return {
        **{key: first[key] for key in ("game", "title", "rules", "players")},
        "variant": changes(first["rules"]) or "published rules",
        "ai_seats": ai_seats(first),
        "kind": kind,
        "games": count,
        "wins": wins,
        "win_rate": None if kind == "abandoned" else wins / count,
        "interval": None if kind == "abandoned" else list(wilson(wins / count, count)),
        "median_seconds": statistics.median(game["seconds"] for game in games),
        "printed_games": len(printed),
        "printed_median_seconds": statistics.median(printed) if printed else None,
        "corrected": sum(game["corrections"] > 0 for game in games),
        **{key: sum(game[key] for game in games) for key in ("hints", "advice", "take_backs")},
        "thinking": [
            {"role": role, "moves": len(seconds), "median_seconds": statistics.median(seconds)}
            for role, seconds in thinking.items()
        ],
        "mistakes": _commonest(games),
        "unsolved": sum(game["mistakes"] is None for game in games),
        "illegal": [{"rule": rule, "count": times} for rule, times in illegal.most_common()],
        "ratings": len(scores),
        "mean_rating": statistics.fmean(scores) if scores else None,
        "notes": _notes(games),
    }


def _commonest(games: Sequence[Summary]) -> list[dict[str, Any]]:
    costs: defaultdict[tuple[str, str, str], list[float]] = defaultdict(list)
    for game in games:
        for mistake in game["mistakes"] or ():
            costs[mistake["role"], mistake["move"], mistake["better"]].append(mistake["cost"])
    ranked = sorted(costs.items(), key=lambda item: (-len(item[1]), -sum(item[1]), item[0]))
    return [
        {"role": role, "move": move, "better": better, "count": len(own), "mean_cost": statistics.fmean(own)}
        for (role, move, better), own in ranked[:_COMMONEST]
    ]


def _notes(games: Sequence[Summary]) -> list[dict[str, Any]]:
    """Notes, which have a `move`, and what came with ratings, which has a `score`. The latest game's come first."""
    return [
        {"id": game["id"], "move": None, "score": None, **note}
        for game in games
        for note in (*game["notes"], *game["ratings"])
        if note["text"]
    ]
