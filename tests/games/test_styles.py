"""The rule-of-thumb players: legal everywhere, unlike each other, true to their habits, and from weak to decent."""

import itertools
from functools import cache

import numpy as np
import pytest

import hm_envs
from hm_envs.engine.core import DEAL, DEALER, OUTCOME, PLAYING, WON
from hm_envs.play.batch import Batch

GAMES = ("mountain", "bridge")
VARIANTS = {
    "mountain": [
        {},
        {"supply_size": 0, "forecast_size": 1, "hand_size": 1, "preparation": 0, "preparation_cap": 0},
        {"rounds": 20, "calm_cards": 20, "distance": 12, "preparation_cap": 30, "return_cost": 30, "gust_cost": 30},
    ],
    "bridge": [
        {},
        {"collect_limit": 6, "deliver_limit": 7, "check_limit": 6, "supply_limit": 6, "front_capacity": 30},
        {"collect_limit": 0, "check_limit": 0, "supply_limit": 0, "supply_cost": 30, "stone_span_stone": 30},
        {"spans": 1, "stone_span_stone": 0, "stone_span_timber": 0, "supply_cost": 0, "windows": ["none"] * 5},
    ],
}


def choices(game, style, observations, masks):
    return hm_envs.load_agent(f"style:{style}", game).probabilities(observations, masks) > 0


class Record:
    """Seeded games of one agent in every seat, and each decision in them."""

    def __init__(self, game, name, count, noise=0.0):
        agent, tables, rng = hm_envs.load_agent(name, game), Batch(game, count), np.random.default_rng(0)
        tables.streams[:, DEALER] = np.arange(count)
        tables.play(np.full(count, DEAL))
        steps = []
        while (live := tables.rows[:, OUTCOME] == PLAYING).any():
            liked = agent.probabilities(tables.observations, tables.masks) > 0
            liked = np.where(rng.random((count, 1)) < noise, tables.masks, liked)
            actions = (liked * (1 + rng.random(liked.shape))).argmax(axis=1)
            steps.append((tables.rows[live], actions[live]))
            tables.play(actions)
        self.game, self.finished = game, tables.rows
        self.won = (tables.rows[:, OUTCOME] == WON).mean()
        self.rows, self.actions = map(np.concatenate, zip(*steps, strict=True))
        self.observations, self.masks = game.observe(self.rows), game.masks(self.rows)

    def __getitem__(self, field):
        return self.observations[:, self.game.observation_names.index(field)]

    def _named(self, starts):
        return np.array([name.startswith(starts) for name in self.game.action_names])

    def could(self, *starts):
        return self.masks[:, self._named(starts)].any(axis=1)

    def rate(self, starts, where=True):
        """How often it made such a move when it could."""
        chances = self.could(*np.atleast_1d(starts)) & where
        assert chances.sum() >= 10
        return self._named(starts)[self.actions[chances]].mean()


@cache
def played(name, style):
    return Record(hm_envs.make_game(name), f"style:{style}", 200)


@cache
def messy(name):
    return Record(hm_envs.make_game(name), "style:steady", 100, noise=0.2)


@pytest.mark.parametrize("name", GAMES)
def test_twelve_styles_each_with_a_sentence(name):
    styles = hm_envs.make_game(name).styles
    assert len(styles) == len(set(styles.values())) == 12
    assert all(style.isalpha() and style.islower() and habit.endswith(".") for style, habit in styles.items())


@pytest.mark.parametrize(("name", "rules"), [(name, rules) for name in GAMES for rules in VARIANTS[name]])
def test_picks_are_legal_and_ignore_history_and_player_count(name, rules):
    game = hm_envs.make_game(name, players=2, rules=rules)
    record = Record(game, "style:steady", 30, noise=0.3)
    rows = np.concatenate([record.rows, record.finished])
    legal, blank = game.legal(rows), rows.copy()
    blank[:, len(game.key_sizes) :] = 0
    for style in game.styles:
        picked = hm_envs.load_agent(f"style:{style}", game).pick(rows)
        assert picked.all() and not (picked & ~legal).any()
        assert (picked[len(record.rows) :] == 1 << game.idle_action).all()
        assert (hm_envs.load_agent(f"style:{style}", game.variant(players=3)).pick(blank) == picked).all()


@pytest.mark.parametrize("name", GAMES)
def test_any_two_styles_often_disagree(name):
    record = messy(name)
    free = record.masks.sum(axis=1) > 1
    liked = {s: choices(record.game, s, record.observations[free], record.masks[free]) for s in record.game.styles}
    for one, other in itertools.combinations(liked, 2):
        assert (liked[one] != liked[other]).any(axis=1).mean() > 0.12, (one, other)


@pytest.mark.parametrize("name", GAMES)
def test_styles_range_from_weak_to_decent(name):
    won = sorted(played(name, style).won for style in hm_envs.make_game(name).styles)
    assert 0 < won[0] < 0.2 and won[-1] > 0.8
    assert sum(0.2 < rate < 0.8 for rate in won) >= 4


def test_bridge_styles_use_the_actions_that_a_variant_appends():
    game = hm_envs.make_game("bridge", rules={"collect_limit": 5, "deliver_limit": 6, "front_capacity": 9})
    record = Record(game, "style:steady", 50)
    assert (record.actions > game.idle_action).any() and record.won > 0.8


@pytest.mark.parametrize("style", ["stony", "woody"])
def test_a_favourite_method_is_dropped_when_the_material_cannot_last(style):
    game = hm_envs.make_game("bridge", rules={"stone": 10, "timber": 13, "actions_per_day": 7})
    assert Record(game, f"style:{style}", 50).won > 0.5


FLIGHTS = ("play stride", "play dash")
OVERSIZE = ("collect 4", "check 3", "supply 3", *(f"deliver {n} stone {5 - n}" for n in range(6)))
SMALL_LOADS = tuple(f"deliver {stone} stone {load - stone}" for load in (1, 2, 3) for stone in range(load + 1))

# Each style shows more of its measure than `steady` does.
HABITS = {
    ("mountain", "hasty"): lambda r: -r.rate("take rest", r.could("take stride", "take dash")),
    ("mountain", "cautious"): lambda r: -r.rate(FLIGHTS, r["preparation"] <= 5),
    ("mountain", "myopic"): lambda r: r.rate("weather tailwind", r.could("weather calm", "weather gust")),
    ("mountain", "hoarding"): lambda r: -r.rate("play dash", r["carrying"] == 0),
    ("mountain", "plodding"): lambda r: r.rate("play stride", r.could("play dash")),
    ("mountain", "oblivious"): lambda r: r.rate(FLIGHTS, r["weather_gust"] == 1),
    ("mountain", "fussy"): lambda r: -r.rate(FLIGHTS, r["weather_gust"] == 1),
    ("mountain", "stoic"): lambda r: r.rate("weather gust", r.could("weather calm", "weather tailwind")),
    ("mountain", "frugal"): lambda r: -r.rate(FLIGHTS, r["carrying"] == 1),
    ("mountain", "flashy"): lambda r: -r.rate("play stride", ~r.could("play dash")),
    ("mountain", "dawdling"): lambda r: -r.rate(FLIGHTS, r["rounds_left"] == 9),
    ("bridge", "hasty"): lambda r: r.rate("check 1", ~r.could("check 2")),
    ("bridge", "cautious"): lambda r: r.rate("check"),
    ("bridge", "myopic"): lambda r: r.rate(SMALL_LOADS, r["built"] < 4),
    ("bridge", "hoarding"): lambda r: r.rate("collect"),
    ("bridge", "stony"): lambda r: r.rate("build stone"),
    ("bridge", "woody"): lambda r: r.rate("build timber"),
    ("bridge", "oblivious"): lambda r: -r.rate(OVERSIZE),
    ("bridge", "opportunistic"): lambda r: r.rate("check", r["measuring_in_0_days"] == 1),
    ("bridge", "patient"): lambda r: -r.rate("check 2", r["measuring_in_1_days"] == 1),
    ("bridge", "dawdling"): lambda r: -r.rate("check 2", r["actions_left_today"] > 2),
    ("bridge", "careless"): lambda r: r.rate(("deliver 4 stone 0", "deliver 0 stone 4", "deliver 3 stone 0")),
}


@pytest.mark.parametrize(
    ("name", "style"), [(name, s) for name in GAMES for s in hm_envs.make_game(name).styles if s != "steady"]
)
def test_each_style_shows_its_habit(name, style):
    measure = HABITS[name, style]
    assert measure(played(name, style)) > measure(played(name, "steady")) + 0.1
