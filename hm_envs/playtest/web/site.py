"""What the routes share, and how they find out who is asking."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.requests import Request

from hm_envs.engine.game import Game
from hm_envs.errors import HmEnvsError
from hm_envs.playtest.store import GameStore
from hm_envs.playtest.web.keys import HOST, LinkKeys, Viewer
from hm_envs.playtest.web.public_url import PublicUrl
from hm_envs.playtest.web.rooms import Rooms


class Site:
    def __init__(
        self, store: GameStore, pace: float, local_origin: str, shared: str | PublicUrl | None, offered: Game | None
    ) -> None:
        """`shared` is where other devices reach it, if they can: an origin on the LAN, or the host's proxy."""
        self.store, self.public = store, shared if isinstance(shared, PublicUrl) else None
        self.local_origin, self.shared_url = local_origin, None if shared is None else str(shared)
        self.offered = offered  # what the set-up starts with
        self.keys, self.rooms = LinkKeys(store.database), Rooms(store, pace)
        self.reporting = asyncio.Lock()  # reports and imports may solve game after game, so they take turns
        self.predicting = asyncio.Lock()  # so do predictions for other rules

    def host_link(self, url: str) -> str:
        return f"{url}/#/host/{self.keys.of(HOST)}" + ("/new" if self.offered else "")


def admit(request: Request, table: str | None = None) -> tuple[Site, Viewer]:
    """The host, or if a table is named, also someone with a link to it."""
    site: Site = request.app.state.site
    if (link := site.keys.link(request.headers.get("authorization", ""))) is None:
        whole = "Open the whole link that the host sent you, or the one that hm-envs serve printed."
        raise HTTPException(401, f"{whole} If you did, it has been revoked: ask for a new one.")
    if link.revoked:
        raise HTTPException(401, "The host has revoked this link. Ask them for a new one.")
    if not (viewer := link.viewer).is_host and viewer.table != table:
        raise HTTPException(403, "Only the host can see that.")
    request.state.is_host = viewer.is_host
    return site, viewer


def discreetly(error: HmEnvsError, is_host: bool) -> str:
    """Trouble with the disk or an agent, whose message may name the host's files."""
    if is_host:
        return str(error)
    return "The host's computer could not play or save that, and nothing changed. The host's page says why."
