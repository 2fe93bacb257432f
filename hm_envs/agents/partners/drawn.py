"""Partners with newly drawn habits, to train and tune beside."""

import numpy as np

from hm_envs._settings import check_number
from hm_envs.agents import pools
from hm_envs.agents.habits import Rule, parse_rules
from hm_envs.agents.partners.vocabulary import LONGEST, vocabulary_of
from hm_envs.agents.spec import Kind
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game

_MOST = 100_000


def draw_habits(game: Game | str, count: int = 16, seed: int = 0) -> list[str]:
    """The specs of partners who follow one to three random rules on 90% of their moves, and play the rest perfectly.

    None has the rules of a member of the `habits` pool, so that pool stays a test of meeting strangers.
    """
    game = game if isinstance(game, Game) else make_game(game)
    check_number("count", count, 1, _MOST)
    check_number("seed", seed, 0, (1 << 32) - 1)
    random = np.random.default_rng(seed)
    held_out = {_meaning(game, parse_rules(text)) for text in pools.parts(game, "habits", Kind.HABIT)}
    specs: list[str] = []
    while len(specs) < count:
        rules = vocabulary_of(game).draw(int(random.integers(1, LONGEST + 1)), random)
        if _meaning(game, rules) not in held_out:
            specs.append(f"mix:0.9*habit:{'; '.join(map(str, rules))}+0.1*perfect")
    return specs


def _meaning(game: Game, rules: tuple[Rule, ...]) -> frozenset[int]:
    """The moves that they are about. Another order or another condition would still be too near a member."""
    return frozenset(rule.moves(game) for rule in rules)
