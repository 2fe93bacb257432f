"""A player model's file, and the agent that plays as it says. See docs/formats.md."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hm_envs._files import read_text
from hm_envs._settings import Number, Settings, Whole, check_format, unknown
from hm_envs.agents.habits import ANY, PERFECT, Situations, parse_rules
from hm_envs.agents.memoryless import Memoryless
from hm_envs.agents.partners.liking import WAYS
from hm_envs.agents.partners.move_features import MoveFeatures
from hm_envs.agents.partners.player import Player
from hm_envs.agents.simple import evenly
from hm_envs.engine.core import NOBODY, SEAT, Array
from hm_envs.engine.game import Game
from hm_envs.errors import AgentError, SettingsError

FORMAT = 2
KIND = "hm-envs player model"
_SIZE_LIMIT = 8 << 20
Model = list[Annotated[Number, Field(ge=-1e4, le=1e4)]]


class Observed(Settings):
    """The games under one set of rules that the fitted players decided by themselves."""

    rules: dict[str, Any]
    games: Annotated[Whole, Field(ge=1)]
    wins: Annotated[Whole, Field(ge=0)]


class ModelFile(Settings):
    kind: Literal["hm-envs player model"] = "hm-envs player model"
    game: str
    player: str | None = None
    games: Whole
    moves: Whole
    findings: list[str]
    observed: list[Observed]
    start: str = ANY
    rules: tuple[str, ...] = ()
    features: list[str]
    model: Model
    draws: Annotated[list[Model], Field(min_length=2, max_length=200)]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for model in (self.model, *self.draws):
            if len(model) != WAYS + len(self.features) or min(model[:WAYS]) < 0 or abs(sum(model[:WAYS]) - 1) > 1e-3:
                raise ValueError("a model is three shares that sum to 1, and then a weight for each feature")
        return self

    def check_game(self, game: Game) -> None:
        if self.game != game.name:
            raise AgentError(f"that model is of a player of {self.game}, not {game.name}")

    def text(self) -> str:
        values = {"format": FORMAT, **self.model_dump(mode="json")}
        return "{\n" + ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in values.items()) + "\n}\n"

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            data = json.loads(read_text(path, _SIZE_LIMIT))
        except SettingsError as error:
            raise AgentError(str(error)) from None
        except (ValueError, RecursionError) as error:
            raise AgentError(f"{path} is damaged, or is not JSON: {error}") from None
        if not isinstance(data, dict) or data.get("kind") != KIND:
            advice = ": fit one to it first" if isinstance(data, dict) and "record" in data else ""
            raise AgentError(f"{path} is not a player model from `hm-envs fit`{advice}")
        check_format(data.pop("format", None), FORMAT, str(path), AgentError)
        return cls.read(data, str(path), AgentError)


class FittedPlayer(Memoryless):
    counts_players = False

    def __init__(self, game: Game, file: ModelFile) -> None:
        super().__init__(game)
        file.check_game(game)
        self.file, self.features = file, MoveFeatures.shared(game)
        # A feature that only these rules have counts for nothing.
        places = [WAYS + file.features.index(name) if name in file.features else -1 for name in self.features.names]
        models = np.pad([file.model, *file.draws], ((0, 0), (0, 1)))[:, [*range(WAYS), *places]]
        if file.start not in (ANY, PERFECT, *game.styles):
            raise AgentError(unknown("start of a habit", file.start, (ANY, PERFECT, *game.styles)))
        rules = parse_rules(";".join(file.rules)) if file.rules else ()
        # The model, and then its draws.
        self.players = [Player.of(model, file.start, rules) for model in models]

    def at(self, game: Game) -> "FittedPlayer":
        return FittedPlayer(game, self.file)

    def _moves(self, observations: Array, masks: Array) -> Array:
        found = evenly(masks)
        rows = self.game.recall(observations)
        playing = np.flatnonzero(self.game.status(rows)[SEAT] != NOBODY)
        choices = self.features.of(rows[playing])
        # A caller may have narrowed the mask.
        chances = self.players[0].chances(Situations(self.game, rows[playing]), choices)
        found[playing[choices.owners], choices.moves] *= chances + 1e-30
        return found / found.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
