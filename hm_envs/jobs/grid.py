"""The grid of values that a report or a sweep varies."""

import itertools
import math
from collections.abc import Iterable, Mapping

from hm_envs._settings import plain_name, unknown
from hm_envs.errors import SettingsError


def combinations(axes: Mapping[str, object], known: Iterable[str], limit: int) -> list[dict[str, object]]:
    """Every choice of one value from each axis. Keys joined by commas move together."""
    known, seen, choices = list(known), set(), []
    for joined, values in axes.items():
        keys = [plain_name(key) for key in str(joined).split(",")]
        for key in keys:
            if key.partition(".")[0] not in known:
                raise SettingsError(unknown("key to vary", key, known))
            if key in seen:
                raise SettingsError(f"{key} is varied twice: list all its values in one place")
            seen.add(key)
        if not isinstance(values, list | tuple | range) or not values:
            raise SettingsError(f"{joined}: give a list of the values to try")
        choices.append((keys, values))
    if (size := math.prod(len(values) for _, values in choices)) > limit:
        raise SettingsError(f"that grid has {size:,} variants, above the limit of {limit}: vary less at a time")
    return [
        {key: value for setting in settings for key, value in setting.items()}
        for settings in itertools.product(*([_setting(keys, value) for value in values] for keys, values in choices))
    ]


def _setting(keys: list[str], value: object) -> dict[str, object]:
    if len(keys) == 1:
        return {keys[0]: value}
    if not isinstance(value, list | tuple) or len(value) != len(keys):
        raise SettingsError(f"{','.join(keys)}: each value is {len(keys)} in brackets, one for each key, not {value!r}")
    return dict(zip(keys, value, strict=True))
