"""Commands that we suggest, quoted so that they can be pasted."""

import os
import re
import shlex
import sys


def command_line(*words: str | os.PathLike[str]) -> str:
    quote = _for_cmd if sys.platform == "win32" else shlex.quote
    return " ".join(quote(os.fspath(word)) for word in words)


def _for_cmd(word: str) -> str:
    """cmd.exe knows only double quotes. `subprocess.list2cmdline` would leave its & and ^ bare."""
    if re.fullmatch(r"[\w\\/:.=+-]+", word):
        return word
    # Backslashes are literal, except before a quote.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
