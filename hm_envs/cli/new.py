"""`hm-envs new`."""

from pathlib import Path
from string import Template
from typing import Annotated

import typer

from hm_envs._shell import command_line
from hm_envs.cli import options
from hm_envs.errors import SettingsError

_TEMPLATES = Path(__file__).with_name("templates")


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The game's name. Its file is NAME.py.")],
    base: Annotated[
        str | None, typer.Option("--from", metavar="GAME", help="Start from this game, as a subclass of its rulebook.")
    ] = None,
) -> None:
    """Start a game of your own: write a small working rulebook, ready to edit."""
    from hm_envs._files import check_output, write_file
    from hm_envs._settings import plain_name
    from hm_envs.engine.registry import check_name, named_game

    given = Path(name.removesuffix(".py")).expanduser()
    check_name(own := plain_name(given.name))
    path, words = given.with_name(f"{own}.py"), {"name": own, "Name": own.title().replace("_", "")}
    template = "small_game"
    if base is not None:
        kind = named_game(base)
        if kind.name == own:
            raise SettingsError(f"give the new game another name than {own}")
        module = kind.file.stem if kind.file else kind.rulebook_type.__module__
        if kind.file and (kind.file.parent != path.resolve().parent or not module.isidentifier()):
            raise SettingsError(f"{path} has to import {kind.file.name}: put both in one folder, with plain names")
        template = kind.name if kind.is_ours else "subclass"
        words |= {"module": module, "Base": kind.rulebook_type.__name__, "title": kind.title}
    check_output(path, "a file that this command replaces", lambda _: False)
    write_file(path, Template((_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")).substitute(words))
    commands = (command_line("hm-envs", command, path) for command in ("check", "solve", "play"))
    options.show("\n  ".join([f"Wrote {path}. Edit it, and then try:", *commands]))
