"""`hm-envs serve`."""

import sys
from functools import partial
from typing import Annotated

import typer

from hm_envs._extras import require
from hm_envs.cli import options, paying, table_options
from hm_envs.cli.stopping import stopping_in_order
from hm_envs.engine.registry import list_games
from hm_envs.errors import SettingsError


@stopping_in_order()
def serve(
    game: options.OptionalGame = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8765,
    data: table_options.Data = None,
    lan: Annotated[bool, typer.Option("--lan", help="Let devices on your network join, and print a QR code.")] = False,
    address: Annotated[
        str | None, typer.Option(metavar="IP", help="With --lan: which of this computer's addresses to use.")
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The https address at which your own proxy or tunnel offers it.")
    ] = None,
    revoke_links: Annotated[bool, typer.Option("--revoke-links", help="Make every earlier link stop working.")] = False,
    agents: table_options.OwnAgents = None,
    yes: paying.Yes = False,
    pace: Annotated[float, typer.Option(min=0, max=30, metavar="S", help="Seconds before each AI move.")] = 1.2,
    players: options.Players = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
) -> None:
    """Open the playtest table in a browser. A game and its rules, if given, fill in the set-up."""
    require("web")
    from hm_envs.playtest.web import network, server
    from hm_envs.playtest.web.public_url import PublicUrl

    name = options.named_game(game, rules)
    if name is None and (players is not None or rules or changes):
        raise SettingsError(f"say which game these rules are for: {' or '.join(list_games())}")
    offered = None if name is None else options.chosen_game(name, players, rules, changes)
    public = None if public_url is None else PublicUrl.parse(public_url)
    if public and lan:
        raise SettingsError("--public-url serves devices in the room too, so leave out --lan")
    if address is not None and not lan:
        raise SettingsError("--address goes with --lan")
    if lan and address is None:
        if not (found := network.lan_addresses()):
            raise SettingsError(
                "--lan found no local network: join one, or give this computer's address with --address"
            )
        address, *others = found
        if others:
            print(f"If phones can't connect, try --address {' or '.join(others)}.", file=sys.stderr)
    lan_address = address and network.checked_address(address)
    confirm = partial(paying.confirm_offers, yes=yes)
    server.serve(port, data, lan_address, public, agents or [], pace, offered, revoke_links, confirm)
