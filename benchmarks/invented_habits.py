"""Steady habits that are in neither pool, on which to choose a recipe without looking at the `test` pool.

Each is a `train` style with one twist, or a few rules of its own. It plays the moves that it likes most.
"""

from types import SimpleNamespace

import numpy as np

from hm_envs.agents.simple import Mixture, Perfect, Random, UniformPolicy
from hm_envs.engine.core import bits_of, masks_of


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
    """Each habit by itself and coached, with the shares that the `train` pool has."""
    found = {}
    for name in HABITS[game.name]:
        habit, perfect, random = Habit(game, name), Perfect(game), Random(game)
        found[name] = Mixture(game, [(0.9, habit), (0.1, random)])
        found[f"{name}-coached"] = Mixture(game, [(0.5, habit), (0.35, perfect), (0.15, random)])
    return found
