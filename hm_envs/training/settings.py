"""The settings of a training run. docs/training.md explains each."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from hm_envs._settings import Number, Settings, Whole, plain_name, read_toml, unknown
from hm_envs.errors import SettingsError
from hm_envs.games import GAMES, game_type, make_game
from hm_envs.games.game import Game

FORMAT = 1
MAX_ROLLOUT = 1 << 22


class RunSettings(Settings):
    game: str
    players: Whole | None = None
    seed: Whole = Field(0, ge=0, lt=1 << 32)
    steps: Whole = Field(1_000_000, ge=1, le=10**12)
    shaping: bool = False
    hidden: tuple[Annotated[Whole, Field(ge=1, le=2048)], ...] = Field((128, 128), min_length=1, max_length=8)
    envs: Whole = Field(256, ge=1)
    rollout_steps: Whole = Field(32, ge=2)
    batch_size: Whole = Field(1024, ge=2)
    epochs: Whole = Field(3, ge=1, le=100)
    learning_rate: Number = Field(1e-3, gt=0, le=1)
    gamma: Number = Field(1.0, ge=0, le=1)
    gae_lambda: Number = Field(0.9, ge=0, le=1)
    clip_range: Number = Field(0.2, gt=0)
    entropy: Number = Field(0.01, ge=0)
    checkpoint_steps: Whole = Field(40_000, ge=1)
    exact: bool = True
    device: str = "cpu"
    threads: Whole = Field(1, ge=1, le=256)
    rules: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _whole_batches(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise ValueError(f"envs times rollout_steps is {self.rollout}, above the limit of {MAX_ROLLOUT}")
        if self.rollout % self.batch_size:
            raise ValueError(f"batch_size {self.batch_size} should divide envs times rollout_steps, {self.rollout}")
        return self

    @property
    def rollout(self) -> int:
        return self.envs * self.rollout_steps

    def make_game(self) -> Game:
        return make_game(self.game, self.players, self.rules)


def read_source(source: str) -> dict[str, Any]:
    """What a game's name or a settings file asks for."""
    path = Path(source).expanduser()
    if plain_name(source) in GAMES:
        return {"game": plain_name(source)}
    if path.is_dir():
        raise SettingsError(f"{source} is a folder: to go on with that run, add --resume")
    if path.suffix or path.exists():
        return merged(read_toml(path, FORMAT), {}, source)
    raise SettingsError(unknown("game", source, (*GAMES, "a settings file")))


def merged(base: Mapping[str, Any], changes: Mapping[str, Any], source: str) -> dict[str, Any]:
    """`base` with `changes` laid over it, rule by rule."""
    base, changes = (RunSettings.plain_keys(values, source) for values in (base, changes))
    values = {**base, **changes}
    if isinstance(base.get("rules"), Mapping) and isinstance(changes.get("rules"), Mapping):
        values["rules"] = {plain_name(key): value for key, value in (*base["rules"].items(), *changes["rules"].items())}
    return values


def complete(values: Mapping[str, Any], source: str) -> RunSettings:
    """Settings with every default filled in, so that a saved run doesn't change when the defaults do."""
    if "game" not in values:
        raise SettingsError(f'{source}: game is missing: add a line such as game = "{next(iter(GAMES))}"')
    settings = RunSettings.read({**game_type(values["game"]).training_defaults, **values}, source)
    game = settings.make_game()
    return settings.model_copy(update={"game": game.name, "players": game.players, "rules": game.changed_rules})
