"""Settings as people type them: TOML files, forgiving key names, and errors that name the key."""

import difflib
import re
import reprlib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from hm_envs._files import read_text
from hm_envs.errors import SettingsError

# What Stable-Baselines3 and CleanRL call our training settings. The nearest spelling is often another setting.
_OUR_NAMES = {
    **dict.fromkeys(("n_steps", "num_steps"), "rollout_steps"),
    **dict.fromkeys(("n_envs", "num_envs"), "envs"),
    **dict.fromkeys(("n_epochs", "update_epochs"), "epochs"),
    **dict.fromkeys(("total_timesteps", "n_timesteps"), "steps"),
    **dict.fromkeys(("net_arch", "policy_kwargs"), "hidden"),
    **dict.fromkeys(("save_freq", "eval_freq"), "checkpoint_steps"),
    "ent_coef": "entropy",
    "clip_coef": "clip_range",
}


def plain_name(text: str) -> str:
    """`Open road`, `open-road` and `OPEN_ROAD` are all `open_road`."""
    return re.sub(r"[\s_-]+", "_", text.strip().lower())


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not one of `known`, with the nearest one if any is near."""
    choices = list(known)
    ours = _OUR_NAMES.get(plain_name(str(name)[:100]))
    nearest = [ours] if ours in choices else difflib.get_close_matches(str(name)[:100], choices, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return f"unknown {kind} {reprlib.repr(name)}: {hint}"


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}")
    return value


# In much of the world, a point or a comma before three digits groups the thousands.
_GROUPED = re.compile(r"\s*[+-]?[1-9]\d{0,2}([.,]\d{3})+\s*")


class _Grouped(float):
    """A number that a file spelt as 500.000."""


def _unambiguous(value: Any) -> Any:
    """Where a whole number is due."""
    if isinstance(value, _Grouped) or (isinstance(value, str) and _GROUPED.fullmatch(value)):
        typed = value.strip() if isinstance(value, str) else f"{value:.3f}"
        raise ValueError(f"{typed} could mean two things: write a whole number with no point or comma")
    return _not_boolean(value)


Whole = Annotated[int, BeforeValidator(_unambiguous)]
Number = Annotated[float, BeforeValidator(_not_boolean)]


class Settings(BaseModel):
    """A frozen set of named values that refuses keys it doesn't know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        read = {}
        for key, value in values.items():
            name = plain_name(str(key))
            if name not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
            if name in read:
                raise ValueError(f"{name} is given twice")
            read[name] = value
        return read

    @classmethod
    def plain_keys(cls, values: Mapping[str, Any], source: str) -> dict[str, Any]:
        """`values` under this class's own spelling of their keys."""
        try:
            return dict(cls._read_keys(values))  # type: ignore[operator]
        except ValueError as error:
            raise SettingsError(f"{source}: {error}") from None

    @classmethod
    def read(cls, values: Any, source: str, error_type: type[Exception] = SettingsError) -> Self:
        """Validate `values`, or raise one message that starts with `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(_describe(problem) for problem in error.errors()[:3])
            raise error_type(f"{source}: {problems}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "missing":
        return f"{key} is missing"
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] in ("model_type", "dict_type"):
        message = f"should be a table of keys and values, not {reprlib.repr(problem['input'])}"
    elif problem["type"] in ("tuple_type", "list_type"):
        message = f"should be a list, not {reprlib.repr(problem['input'])}"
    else:
        message = f"{problem['msg'].removeprefix('Input ').split(', unable')[0]}, not {reprlib.repr(problem['input'])}"
    return f"{key}: {message}" if key else message


def read_toml(path: Path, newest_format: int) -> dict[str, Any]:
    """A settings file's keys, less its optional `format` version."""
    text = read_text(path)
    if not text.strip():  # more likely a failed save than a wish for the defaults
        raise SettingsError(f"{path} is empty")
    try:
        values = tomllib.loads(
            text, parse_float=lambda typed: (_Grouped if _GROUPED.fullmatch(typed) else float)(typed)
        )
    except RecursionError:
        raise SettingsError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}{_hint(text, str(error))}") from None
    check_format(values.pop("format", newest_format), newest_format, str(path))
    return values


def _hint(text: str, message: str) -> str:
    place = re.search(r"line (\d+)", message)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return ": use straight quotes, not curly ones"
    if "\u00a0" in line:
        return ": that line has a no-break space, as text pasted from a web page may: type a plain one"
    if "\\" in line:
        return ": write paths with / or in 'single quotes'"
    return f": {line.strip()[:80]!r}"


def check_format(found: object, newest: int, source: str, error_type: type[Exception] = SettingsError) -> None:
    if type(found) is not int or found < 1:
        raise error_type(f"{source}: its format should be a version number, not {reprlib.repr(found)}")
    if found > newest:
        raise error_type(f"{source} has format {found}, and this hm-envs reads up to {newest}: upgrade hm-envs")


def check_number(name: str, value: object, least: int, most: int) -> None:
    if type(value) is not int or not least <= value <= most:
        raise SettingsError(f"{name} should be a whole number from {least} to {most:,}, not {value!r}")
