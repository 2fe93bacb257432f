"""Records as CSV that a spreadsheet won't run."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from hm_envs.reporting.wording import plain


def to_csv(columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    """Numbers keep all their digits, and None is an empty cell."""
    rows = ([record[column] for column in columns] for record in records)
    return _line(columns) + "".join(map(_line, rows))


def _line(values: Sequence[object]) -> str:
    text = io.StringIO()
    # Before Python 3.13, a cell with a carriage return is quoted only if lines end in one too.
    csv.writer(text).writerow(map(_inert, values))
    return text.getvalue().removesuffix("\r\n") + "\n"


def _inert(value: object) -> object:
    """Line breaks and tabs are part of the text. Other control characters could steer a terminal that shows it."""
    if not isinstance(value, str):
        return value
    kept = re.sub(r"[^\t\n\r\u2028\u2029]+", lambda part: plain(part[0]), value)
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + kept
