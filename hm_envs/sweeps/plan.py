"""A sweep's file: seeds, by recipes, by the settings and rules that it varies. See docs/sweeps.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field, field_validator

from hm_envs._settings import Settings, Whole, plain_name, read_toml, unknown
from hm_envs.engine.registry import game_type
from hm_envs.errors import RulesError, SettingsError
from hm_envs.jobs.grid import combinations
from hm_envs.jobs.report import SkippedRow
from hm_envs.reporting.wording import changes, dotted
from hm_envs.solver.size import can_be_solved
from hm_envs.training import settings as training
from hm_envs.training.settings import RunSettings

FORMAT = 1
MAX_RUNS = 1000


class _Own(Settings):
    """The keys that are not training settings."""

    seeds: tuple[Annotated[Whole, Field(ge=0, lt=1 << 32)], ...] = Field((0, 1, 2), min_length=1)
    score: tuple[str, ...] = Field(("self", "noisy:0.25"), max_length=50)
    vary: dict[str, object] = Field(default_factory=dict)
    recipes: dict[str, dict[str, object]] = Field(default_factory=dict)

    @field_validator("seeds", mode="before")
    @classmethod
    def _count(cls, value: object) -> object:
        if not isinstance(value, list) and not (type(value) is int and 1 <= value <= MAX_RUNS):
            raise ValueError(f"should be a count from 1 to {MAX_RUNS}, or a list of seeds, not {value!r}")
        return list(range(value)) if type(value) is int else value

    @field_validator("score", mode="before")
    @classmethod
    def _one(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class Group(NamedTuple):
    """The runs that differ only in their seed."""

    recipe: str
    varied: dict[str, object]  # training settings
    rules: dict[str, object]  # those that are varied
    settings: RunSettings
    solvable: bool  # decided here, so that no figure depends on a worker's memory

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.recipe, changes(self.varied)))) or "default"

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.recipe, changes(self.varied), changes(self.rules)))) or "default"


class Plan(NamedTuple):
    groups: list[Group]
    seeds: list[int]
    score: list[str]
    skipped: list[SkippedRow]


def read_plan(path: Path, algorithm: str) -> Plan:
    """`algorithm` is for the recipes that name none."""
    source, given = str(path), {}
    for key, value in read_toml(path, FORMAT).items():
        if (name := plain_name(key)) not in (known := (*_Own.model_fields, *RunSettings.model_fields)):
            raise SettingsError(f"{source}: {unknown('key', key, known)}")
        if name in given:
            raise SettingsError(f"{source}: {name} is given twice")
        given[name] = value
    own = _Own.read({key: given.pop(key) for key in _Own.model_fields if key in given}, source)
    recipes = {name: _recipe(path, given, name, values) for name, values in (own.recipes or {"": {}}).items()}
    if len(games := {game_type(str(values["game"])) for values in recipes.values()}) > 1:
        raise SettingsError(f"{source}: the recipes of one sweep are for one game")
    rule_keys = list(games.pop().rules_type.model_fields)
    axes = dict(own.vary)
    if isinstance(varied_rules := axes.get("rules"), dict):
        del axes["rules"]
        if twice := varied_rules.keys() & axes.keys():
            raise SettingsError(f"{source}: {twice.pop()} is varied twice")
        axes |= varied_rules
    axes = dict(dotted(axes))
    try:
        settable = [key for key in RunSettings.model_fields if key not in ("game", "seed", "rules")]
        choices = combinations(axes, (*settable, *rule_keys), MAX_RUNS)
    except SettingsError as error:
        raise SettingsError(f"{source}: vary: {error}") from None
    seeds = list(dict.fromkeys(own.seeds))
    if (runs := len(recipes) * len(choices) * len(seeds)) > MAX_RUNS:
        raise SettingsError(f"{source} asks for {runs:,} runs, above the limit of {MAX_RUNS:,}: split it")

    groups, skipped = {}, {}
    for choice in choices:
        rules = {key: value for key, value in choice.items() if key.partition(".")[0] in rule_keys}
        varied = {key: value for key, value in choice.items() if key not in rules}
        for name, values in recipes.items():
            place = ", ".join(filter(None, (source, name and f"recipe {name}", changes(choice))))
            try:
                settings = training.complete(
                    training.merged(values, varied | {"rules": rules}, place), place, algorithm
                )
            except RulesError as error:
                skipped[" ".join(filter(None, (name, changes(choice))))] = str(error)
            else:
                solvable = can_be_solved(settings.make_game())
                settings = settings.model_copy(update={"exact": settings.exact and solvable})
                group = Group(name, varied, rules, settings, solvable)
                groups[group.name] = group
    if not groups:
        raise RulesError(f"{source}: {next(iter(skipped.values()))}")
    impossible = [SkippedRow(name=name, reason=reason) for name, reason in skipped.items()]
    return Plan(list(groups.values()), seeds, list(dict.fromkeys(map(str.strip, own.score))), impossible)


def _recipe(path: Path, shared: Mapping[str, object], name: str, given: Mapping[str, object]) -> dict[str, object]:
    """Its own keys over the sweep's shared ones, over those of the file that its `config` names."""
    source, values = f"{path}, recipe {name}" if name else str(path), dict(given)
    if "seed" in map(plain_name, (*shared, *values)):
        raise SettingsError(f"{source}: a sweep takes seeds, at the top of the file, instead of seed")
    configs = [values.pop(key) for key in given if plain_name(key) == "config"]
    base = read_toml(path.parent / Path(str(configs[0])).expanduser(), training.FORMAT) if configs else {}
    values = training.merged(training.merged(base, shared, source), values, source)
    if "game" not in values:
        training.complete(values, source)  # says so
    return values
