"""The routes by which the host hands out links and revokes them."""

from typing import TypedDict

import segno
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hm_envs._settings import Settings, Whole
from hm_envs.playtest.web.guard import read_json
from hm_envs.playtest.web.keys import HOST, Viewer
from hm_envs.playtest.web.site import Site, admit
from hm_envs.playtest.web.threads import quickly, slowly
from hm_envs.records.history import History


class LinkCard(TypedDict):
    seat: int | None
    name: str
    place: str
    url: str
    qr: str


class RevokeRequest(Settings):
    seat: Whole | None = None  # None for the whole table's link


def _holders(history: History) -> list[int | None]:
    """A link for each person on separate devices, or else one for the whole table."""
    if history.setup.way != "devices":
        return [None]
    return [place for place, seat in enumerate(history.setup.seats) if seat.agent is None]


def _card(site: Site, request: Request, history: History, seat: int | None) -> LinkCard:
    place = f"#/join/{site.keys.of(Viewer(history.setup.id, seat))}"
    url = f"{site.shared_url or 'http://' + request.headers['host']}/{place}"
    # Any mask suits a random key, and trying all eight would take the interpreter from other tables.
    code = segno.make_qr(url, mask=2).svg_data_uri(scale=4, light="#fff")
    return LinkCard(seat=seat, name="The table" if seat is None else history.names[seat], place=place, url=url, qr=code)


async def links(request: Request) -> Response:
    site, _ = admit(request)
    history = (await quickly(site.store.table, request.path_params["id"])).history
    cards = await slowly(lambda: [_card(site, request, history, seat) for seat in _holders(history)])
    return JSONResponse({"links": cards, "shared": site.shared_url is not None})


async def revoke(request: Request) -> Response:
    """It answers with the link that replaces it."""
    site, _ = admit(request)
    seat = RevokeRequest.read(await read_json(request), "the link").seat
    history = (await quickly(site.store.table, id := request.path_params["id"])).history
    if seat not in _holders(history):
        raise HTTPException(404, "This table has no such link.")
    await quickly(site.keys.revoke, Viewer(id, seat))
    site.rooms.wake_all()
    return JSONResponse(await slowly(_card, site, request, history, seat))


async def revoke_all(request: Request) -> Response:
    site, _ = admit(request)
    await quickly(site.keys.revoke, HOST)
    site.rooms.wake_all()
    print(f"Every link was revoked. The host's is now:\n\n  {site.host_link(site.local_origin)}\n", flush=True)
    return JSONResponse({"key": site.keys.of(HOST)})


ROUTES = [
    Route("/api/tables/{id}/links", links, methods=["GET"]),
    Route("/api/tables/{id}/revoke", revoke, methods=["POST"]),
    Route("/api/revoke", revoke_all, methods=["POST"]),
]
