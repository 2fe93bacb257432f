"""Both games in plain Python, written from the guides and the rulings. Nothing here imports hm_envs."""

from .bridge import Bridge
from .mountain import Mountain
from .solver import Solver, Values, solve

GAMES = {"mountain": Mountain, "bridge": Bridge}

__all__ = ["GAMES", "Bridge", "Mountain", "Solver", "Values", "solve"]
