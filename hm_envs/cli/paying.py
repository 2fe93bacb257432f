"""The question that a command asks before it calls a text agent."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hm_envs.errors import SettingsError
from hm_envs.reporting.wording import plain

if TYPE_CHECKING:
    from hm_envs.playtest.catalog import AgentCatalog

Yes = Annotated[bool, typer.Option("--yes", help="Call text agents without asking first.")]


def confirm(estimate: object, yes: bool, transcripts: Path) -> None:
    """It ends the command unless the user agrees."""
    if not (yes or sys.stdin.isatty()):
        raise SettingsError(f"{estimate} There is no terminal to ask in, so add --yes to make them")
    print(plain(f"{estimate} Transcripts go in {transcripts}."), file=sys.stderr)
    if not (yes or typer.confirm("Go on?", err=True)):
        print("No calls were made.", file=sys.stderr)
        raise typer.Exit(2)


class Dialogue:
    """A progress bar that the question can interrupt."""

    def __init__(self, yes: bool, transcripts: Path) -> None:
        self._yes, self._transcripts, self._bar = yes, transcripts, ExitStack()
        self._open()

    def _open(self) -> None:
        from hm_envs.reporting.progress_bar import progress_bar

        self._show = self._bar.enter_context(progress_bar())

    def show(self, description: str, done: float) -> None:
        self._show(description, done)

    def close(self) -> None:
        self._bar.close()

    def confirm(self, estimate: object) -> bool:
        self.close()
        confirm(estimate, self._yes, self._transcripts)
        self._open()
        return True


def confirm_offers(catalog: "AgentCatalog", yes: bool) -> None:
    """For a table at which the host may have offered a text agent."""
    if catalog.transcripts and (estimate := catalog.estimate()):
        confirm(estimate, yes, catalog.transcripts)
