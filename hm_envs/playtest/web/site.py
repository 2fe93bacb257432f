"""What the routes share, and how they find out who is asking."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.requests import Request

from hm_envs.engine.game import Game
from hm_envs.errors import HmEnvsError
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.web.keys import LinkKeys, Viewer
from hm_envs.playtest.web.rooms import Rooms


class Site:
    def __init__(self, store: GameStore, pace: float, lan_origin: str | None, offered: Game | None) -> None:
        self.store, self.lan_origin = store, lan_origin
        self.offered = offered  # what the set-up starts with
        self.keys, self.rooms = LinkKeys(store.secret()), Rooms(store, pace)
        self.reporting = asyncio.Lock()  # reports and imports may solve game after game, so they take turns
        self.predicting = asyncio.Lock()  # so do predictions for other rules


def admit(request: Request, table: str | None = None) -> tuple[Site, Viewer]:
    """The host, or if a table is named, also someone with a link to it."""
    site: Site = request.app.state.site
    viewer = site.keys.holder(request.headers.get("authorization", "").removeprefix("Bearer "))
    if viewer is None:
        raise HTTPException(401, "Open the whole link that the host sent you, or the one that hm-envs serve printed.")
    if not viewer.is_host and viewer.table != table:
        raise HTTPException(403, "Only the host can see that.")
    request.state.is_host = viewer.is_host
    return site, viewer


def discreetly(error: HmEnvsError, is_host: bool) -> str:
    """Trouble with the disk or an agent, whose message may name the host's files."""
    if is_host:
        return str(error)
    return "The host's computer could not play or save that, and nothing changed. The host's page says why."
