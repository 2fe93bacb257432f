"""Records as CSV that a spreadsheet won't run."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hm_envs.reporting.wording import plain


def to_csv(columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> str:
    """Numbers keep all their digits, and None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(record[column]) for column in columns] for record in records)
    return text.getvalue()


def _inert(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + plain(value)
