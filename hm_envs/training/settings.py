"""The settings of a training run. docs/training.md explains each."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hm_envs._settings import Number, Settings, Whole, plain_name, read_toml, unknown
from hm_envs.agents.interface import HEED, MOST_ADVICE
from hm_envs.engine.game import Game
from hm_envs.engine.registry import game_type, is_game_file, list_games, named_game
from hm_envs.errors import SettingsError

FORMAT = 1
MAX_ROLLOUT = 1 << 22
NATIVE = "native-ppo"
EARLIER = "earlier"  # as a partner: the run's own earlier checkpoints


class RunSettings(Settings):
    game: str
    players: Whole | None = None
    algorithm: Literal["ppo", "native-ppo", "distil"] = "native-ppo"
    seed: Whole = Field(0, ge=0, lt=1 << 32)
    steps: Whole = Field(1_000_000, ge=1, le=10**12)
    shaping: bool = False
    partners: dict[str, Annotated[Number, Field(ge=0)]] = Field(default_factory=dict, max_length=1000)
    advice: Whole = Field(0, ge=0, le=MOST_ADVICE)
    heed: Number = Field(HEED, ge=0, le=1)
    guidance: bool = False
    start_from: str | None = None
    also_players: tuple[Whole, ...] = Field((), max_length=8)
    also_rules: tuple[dict[str, Any], ...] = Field((), max_length=16)
    hidden: tuple[Annotated[Whole, Field(ge=1, le=2048)], ...] = Field((128, 128), min_length=1, max_length=8)
    envs: Whole = Field(256, ge=1)
    rollout_steps: Whole = Field(32, ge=2)
    batch_size: Whole = Field(1024, ge=2, le=MAX_ROLLOUT)
    epochs: Whole = Field(3, ge=1, le=100)
    learning_rate: Number = Field(1e-3, gt=0, le=1)
    gamma: Number = Field(1.0, ge=0, le=1)
    gae_lambda: Number = Field(0.9, ge=0, le=1)
    clip_range: Number = Field(0.2, gt=0)
    entropy: Number = Field(0.01, ge=0)
    checkpoint_steps: Whole = Field(40_000, ge=1)
    exact: bool = True
    device: str = "cpu"
    bfloat16: bool = False
    threads: Whole = Field(1, ge=1, le=256)
    rules: dict[str, Any] = Field(default_factory=dict)

    @field_validator("partners", mode="before")
    @classmethod
    def _weigh_partners(cls, value: Any) -> Any:
        """One partner, or a list of equally likely ones."""
        specs = [_as_text(spec) for spec in (value if isinstance(value, list | tuple) else [value])]
        if all(isinstance(spec, str) for spec in specs):
            return Counter(specs)
        if not isinstance(value, Mapping):
            raise ValueError("should be an agent's spec, a list of specs, or a table of specs and weights")
        return {_as_text(spec): weight for spec, weight in value.items()}

    @field_validator("start_from", mode="before")
    @classmethod
    def _take_path(cls, value: Any) -> Any:
        return _as_text(value)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.advice and not self.partners:
            raise ValueError("advice needs partners to give it to")
        if self.advice and self.guidance:
            raise ValueError('guidance knows nothing of advice: leave it out, or use algorithm = "distil"')
        if self.advice and (self.algorithm == "ppo" or 1 in (self.players, *self.also_players)):
            raise ValueError(f'advice needs two players or more, and algorithm = "{NATIVE}" or "distil"')
        if self.algorithm == NATIVE and _names_a_gpu(self.device):
            raise ValueError(f'{NATIVE} runs only on the cpu: for {self.device!r}, use algorithm = "ppo"')
        if self.algorithm == "distil":
            if EARLIER in self.partners:
                raise ValueError(f"only PPO can train beside {EARLIER!r} checkpoints")
            return self
        if self.bfloat16:
            raise ValueError('bfloat16 is for algorithm = "distil"')
        if self.envs < (variants := (1 + len(self.also_players)) * (1 + len(self.also_rules))):
            raise ValueError(f"envs should be at least {variants}, for each player count and set of rules to get one")
        if self.rollout > MAX_ROLLOUT:
            raise ValueError(f"envs times rollout_steps is {self.rollout}, above the limit of {MAX_ROLLOUT}")
        if self.rollout % self.batch_size:
            raise ValueError(f"batch_size {self.batch_size} should divide envs times rollout_steps, {self.rollout}")
        return self

    @property
    def rollout(self) -> int:
        return self.envs * self.rollout_steps

    def make_game(self) -> Game:
        return game_type(self.game)(self.players, self.rules)

    def variants(self) -> list[list[Game]]:
        """Every game trained on: for each set of rules, one at each player count."""
        first = self.make_game()
        counts = dict.fromkeys((first.players, *self.also_players))
        games = [[first.variant(players, rules) for players in counts] for rules in ({}, *self.also_rules)]
        if any(variants[0].action_names != first.action_names for variants in games):
            raise SettingsError("also_rules must not change the list of actions")
        return games


def _names_a_gpu(device: object) -> bool:
    return str(device).strip().lower() not in ("cpu", "auto")


def _as_text(spec: Any) -> Any:
    return os.fspath(spec) if isinstance(spec, os.PathLike) else spec


def read_source(source: str) -> dict[str, Any]:
    """What a game's name or a settings file asks for."""
    path = Path(source).expanduser()
    if is_game_file(source):
        return {"game": named_game(source).name}
    if plain_name(source) in list_games():
        return {"game": plain_name(source)}
    if path.is_dir():
        raise SettingsError(f"{source} is a folder: to go on with that run, add --resume")
    if path.suffix or path.exists():
        return merged(read_toml(path, FORMAT), {}, source)
    raise SettingsError(unknown("game", source, (*list_games(), "a settings file")))


def merged(base: Mapping[str, Any], changes: Mapping[str, Any], source: str) -> dict[str, Any]:
    """`base` with `changes` laid over it, rule by rule."""
    base, changes = (RunSettings.plain_keys(values, source) for values in (base, changes))
    values = {**base, **changes}
    if isinstance(changed := changes.get("rules"), Mapping) and "rules" in base:
        # What is wrong with the base's rules stays there, to be reported.
        values["rules"], names = base["rules"], {plain_name(key) for key in changed}
        if isinstance(base["rules"], Mapping):
            values["rules"] = {**{k: v for k, v in base["rules"].items() if plain_name(k) not in names}, **changed}
    return values


def complete(values: Mapping[str, Any], source: str, algorithm: str = NATIVE) -> RunSettings:
    """Settings with every default filled in, so that a saved run doesn't change when the defaults do.

    `algorithm` is the default one, except where only the other PPO can do what the settings ask.
    """
    if "game" not in values:
        raise SettingsError(f'{source}: game is missing: add a line such as game = "{list_games()[0]}"')
    if values.get("advice"):
        algorithm = NATIVE
    elif _names_a_gpu(values.get("device", "cpu")):
        algorithm = "ppo"
    defaults = {"algorithm": algorithm, **game_type(values["game"]).training_defaults}
    settings = RunSettings.read({**defaults, **values}, source)
    game = settings.variants()[0][0]
    return settings.model_copy(update={"game": game.name, "players": game.players, "rules": game.changed_rules})
