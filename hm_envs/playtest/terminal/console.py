"""All that the terminal prints and reads goes through here, so that no name or note can steer it."""

import shutil
import sys
import textwrap
from contextlib import suppress

from hm_envs.reporting.wording import plain


def show(text: str = "") -> None:
    """Text that keeps its layout."""
    print(plain(text, lines=True), flush=True)


def say(text: str, indent: str = "") -> None:
    """A paragraph."""
    width = max(40, min(shutil.get_terminal_size().columns, 100)) - 1
    show(textwrap.fill(plain(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False))


def ask(prompt: str) -> str:
    """Raises EOFError at the end of input."""
    if sys.stdin is None:
        raise EOFError
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing and history)
    try:
        line = input(plain(prompt))
    except UnicodeDecodeError:
        line = "\ufffd"
    if not sys.stdin.isatty():
        show(line)
    return line.encode(errors="replace").decode().strip()
