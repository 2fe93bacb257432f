"""Steady habits that are in neither pool, on which to choose a recipe without looking at the `test` pool.

An invented habit is a `train` style with one twist, or a few rules of its own. A drawn style has random traits.
"""

from functools import cache
from importlib import import_module
from types import SimpleNamespace

import numpy as np

import hm_envs
from hm_envs.agents.simple import Mixture, Perfect, Random, Style, UniformPolicy
from hm_envs.engine.core import bits_of, masks_of

_FEW_VALUES = {"method": 3, "windows": 3, "foresight": 2, "alarm": 3, "nerve": 3}  # traits that are not points


def _to_fly(see):
    return see.edges_left + (1 - see.carrying) * see.rules.distance


def _own_rules(see, rest_below, takes):
    weather = 2 * see.move("weather tailwind") + see.move("weather calm")
    flight = 3 * see.move("play dash") * (see.edges_left > 1) + 2 * see.move("play stride")
    return weather + flight + see.move("play rest") * (1 + 3 * (see.preparation < rest_below)) + takes


def _least_held(see):
    return -sum(see.move(f"take {card}") * getattr(see, f"hand_{card}") for card in ("stride", "dash", "rest"))


HABITS = {
    "mountain": {
        "strolling": lambda see: (
            see.style("steady") + 2 * see.move("play stride") * (see.rounds_left > _to_fly(see) - 1)
        ),
        "gust-shy": lambda see: (
            see.style("hasty") - 2 * see.move("play stride", "play dash") * see.weather_gust * (see.rounds_left > 2)
        ),
        "picnicking": lambda see: (
            see.style("steady")
            + (3 * see.move("play rest") + 2 * see.move("pause"))
            * (see.carrying * (see.edges_left == see.rules.distance) * (see.preparation < 7))
        ),
        "idling": lambda see: see.style("frugal") + 2 * see.move("pause") * (2 * see.rounds_left > _to_fly(see) + 7),
        "mixing": lambda see: _own_rules(see, 4, _least_held(see)),
        "dashing": lambda see: _own_rules(see, 3 + 2 * see.carrying, 2 * see.move("take dash") + see.move("take rest")),
    },
    "bridge": {
        "checking": lambda see: see.style("steady") + 2 * see.move("check") * see.amount * (see.days_left < 4),
        "supplying": lambda see: see.style("myopic") + 2 * see.move("supply") * see.amount,
        "heaping": lambda see: see.style("steady") + 2 * see.same_verb("steady") * see.amount,
        "light": lambda see: (
            see.style("steady")
            + 2
            * see.same_verb("steady")
            * see.move("collect")
            * (see.amount <= 2)
            * (see.amount + see.same_kind("steady"))
        ),
        "timbering": lambda see: (
            see.style("steady")
            + 2 * see.move("build timber")
            + 2 * see.move("collect 3 timber") * (see.depot_timber == 0)
        ),
        "tiring": lambda see: (
            see.style("opportunistic") + 2 * see.move("pass") * (see.actions_left_today == 1) * (see.days_left == 3)
        ),
    },
}


class Habit(UniformPolicy):
    def __init__(self, game, name):
        super().__init__(game)
        self.name = name

    def at(self, game):
        return Habit(game, self.name)

    def pick(self, rows):
        game, names = self.game, self.game.action_names
        words = [name.split() for name in names]

        def style(name):
            return masks_of(game.style_picks(name, rows), len(names)).astype(float)

        def sharing(place):
            own = np.array([each[place] for each in words])
            return lambda name: style(name) @ (own == own[:, None]) > 0

        see = SimpleNamespace(
            **dict(zip(game.observation_names, game.observe(rows).T[:, :, None].astype(int), strict=True)),
            rules=game.rules,
            amount=np.array([sum(int(word) for word in own if word.isdecimal()) for own in words]),
            move=lambda *starts: np.array([name.startswith(starts) for name in names], float),
            style=style,
            same_verb=sharing(0),
            same_kind=sharing(-1),
        )
        liking = np.where(game.masks(rows), HABITS[game.name][self.name](see), -np.inf)
        return bits_of(liking == liking.max(axis=1, keepdims=True))


def invented(game):
    return _as_in_pools(game, {name: Habit(game, name) for name in HABITS[game.name]})


def drawn_styles(game, count=8, seed=0):
    return _as_in_pools(game, {name: Style(game, name) for name in _draw_styles(game.name, count, seed)})


@cache
def _draw_styles(game, count, seed):
    """Each is the sensible player with three traits changed at random. It wins sometimes, and not always."""
    module, random, found = import_module(f"hm_envs.games.{game}.styles"), np.random.default_rng(seed), []
    sensible, judge = module.Traits(), hm_envs.solve(game, rules={"windows": "teaching"} if game == "bridge" else {})
    while len(found) < count:
        traits, name = sensible, f"drawn-{seed}-{len(found)}"
        for trait in random.choice(sensible._fields, 3, replace=False):
            usual = getattr(sensible, trait)
            spread = max(abs(usual), 20 if trait not in _FEW_VALUES else 0)
            value = random.integers(_FEW_VALUES[trait]) if trait in _FEW_VALUES else random.normal(usual, 0.7 * spread)
            traits = traits._replace(**{trait: int(value)})
        module._STYLES[name] = "", traits
        if 0.1 < judge.score(Style(judge.game, name)).win_probability < 0.97:
            found.append(name)
    return found


def _as_in_pools(game, habits):
    """Each habit by itself and coached, with the shares that the `train` pool has."""
    found, perfect, random = {}, Perfect(game), Random(game)
    for name, habit in habits.items():
        found[name] = Mixture(game, [(0.9, habit), (0.1, random)])
        found[f"{name}-coached"] = Mixture(game, [(0.5, habit), (0.35, perfect), (0.15, random)])
    return found
