"""`hm-envs watch`."""

import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hm_envs._files import check_output, replacing
from hm_envs.cli import options, paying
from hm_envs.errors import SettingsError

if TYPE_CHECKING:
    from hm_envs.engine.game import Game


def watch(
    game: options.GameName,
    agent: Annotated[
        str | None, typer.Option(metavar="SPEC", help="Who plays every seat. Default: ppo, or else search.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Which deal. Default: any.")] = None,
    delay: Annotated[
        float | None, typer.Option(min=0, max=60, metavar="S", help="Seconds a move. Default: 0.7 in a terminal.")
    ] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the game as an animation.")] = None,
    trust: Annotated[bool, typer.Option("--trust", help="Load an SB3 zip, which can run any code.")] = False,
    yes: paying.Yes = False,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
) -> None:
    """Show an agent play one game."""
    chosen = options.chosen_game(game, players, rules, changes)
    if gif and not chosen.presenter.draws_pictures:
        raise SettingsError(f"{chosen.title} has no pictures: leave out --gif")
    if gif:
        check_output(gif, f"our animation of {chosen.title}", lambda path: _comment_in(path) == _comment(chosen))
    agent = agent or ("ppo" if chosen.data_file("ppo.safetensors") else "search")
    show_game(chosen, agent, seed, delay, gif, trust, yes)


def _comment(game: "Game") -> bytes:
    """By this, a GIF is known to be ours."""
    return f"hm-envs watch {game.name}".encode()


def _comment_in(gif: Path) -> object:
    from PIL import Image

    with Image.open(gif) as image:
        return image.info.get("comment")


@contextmanager
def _paid_for(spec: str, game: "Game", seed: int, yes: bool) -> Iterator[object]:
    """The spec itself, or a text agent whose calls are agreed to and kept."""
    from hm_envs.agents.spec import Spec

    if not Spec.parse(spec).is_text:
        yield spec
        return
    from hm_envs.agents.language.transcript import Transcript, new_folder_in
    from hm_envs.agents.loading import load_text_agent
    from hm_envs.play.paid import for_games
    from hm_envs.records.database import default_folder

    transcript = Transcript(spec, load_text_agent(spec, game), folder := new_folder_in(default_folder()), resume=False)
    paying.confirm(for_games(game), yes, folder)
    with transcript.recording():
        yield transcript.agent(game, {"game": game.name, "rules": game.changed_rules, "seed": seed})


def show_game(
    game: "Game",
    spec: str,
    seed: int | None = None,
    delay: float | None = None,
    gif: Path | None = None,
    trust: bool = False,
    yes: bool = False,
) -> None:
    from hm_envs.play.match import self_play

    seed = secrets.randbelow(100_000) if seed is None else seed
    delay = 0.7 * sys.stdout.isatty() if delay is None else delay
    states = [game.deal(seed)]
    with _paid_for(spec, game, seed, yes) as agent:
        moves = self_play(agent, game, seed, trust)
        options.show(f"{spec} plays the deal of seed {seed}.\n\n{states[0]}\n")
        for seat, action, state in moves:
            time.sleep(delay)
            options.show(f"> Seat {seat + 1}: {game.action_names[action]}\n\n{state}\n")
            states.append(state)
    if gif:
        from PIL import Image

        first, *rest = (Image.fromarray(state.picture()) for state in states)
        with replacing(gif) as file:
            first.save(
                file,
                "GIF",
                save_all=True,
                append_images=rest,
                duration=[900] * len(rest) + [3000],
                loop=0,
                comment=_comment(game),
            )
