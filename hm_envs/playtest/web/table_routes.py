"""The routes of one table, for anyone with a link to it."""

import asyncio

import segno
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from hm_envs.playtest.records import write_record
from hm_envs.playtest.table import Table
from hm_envs.playtest.view import without_others_remarks
from hm_envs.playtest.web.guard import read_json
from hm_envs.playtest.web.keys import Viewer
from hm_envs.playtest.web.requests import ACTIONS, player
from hm_envs.playtest.web.rooms import Room
from hm_envs.playtest.web.site import Site, admit, discreetly
from hm_envs.playtest.web.threads import quickly, slowly

HOLD_SECONDS = 20  # how long a request for news waits for some
router = APIRouter(prefix="/api/tables/{id}")


def _view(room: Room, viewer: Viewer) -> Response:
    table, problem, stamp = room.table, room.problem, room.stamp  # first, so that it is never newer than the view
    own = {
        "stamp": stamp,
        "revision": table.history.revision,
        "problem": problem and discreetly(problem, viewer.is_host),
        "viewer": {"seat": viewer.seat, "host": viewer.is_host},
    }
    return JSONResponse({**table.view(player(table, viewer)), **own})


@router.get("")
async def watch(id: str, request: Request) -> Response:
    """With `after`, the answer waits until the view's `stamp` is another. Pages follow a game by asking again."""
    site, viewer = admit(request, id)
    room = await site.rooms.enter(id)
    room.stir()
    if request.query_params.get("after") == room.stamp:
        waits = [asyncio.create_task(room.news.wait()), asyncio.create_task(_departure(request))]
        await asyncio.wait(waits, timeout=HOLD_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
    if request.query_params.get("after") in (None, room.stamp):
        await quickly(room.table.refresh)  # a terminal may be playing this game too
        room.stir()
    return _view(room, viewer)


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


@router.post("/{name}")
async def act(id: str, name: str, request: Request) -> Response:
    site, viewer = admit(request, id)
    if name not in ACTIONS:
        raise HTTPException(404, "A table has no such action.")
    if viewer.seat is not None and not ACTIONS[name].for_seats:
        raise HTTPException(403, "Only the host can do that.")
    action = ACTIONS[name].read(await read_json(request), name)
    room = await site.rooms.enter(id)
    try:
        if action.solves(room.table):
            async with room.solving:
                await slowly(action.run, room.table, viewer)
        else:
            await quickly(action.run, room.table, viewer)
    finally:
        room.stir()
    return _view(room, viewer)


@router.get("/rules")
async def rules(id: str, request: Request) -> Response:
    site, _ = admit(request, id)
    history = (await quickly(site.store.table, id)).history
    caveat = "" if history.decks_counted else history.game.caveat
    return JSONResponse({"text": history.game.explain_rules(), "caveat": caveat})


async def _revealed(id: str, request: Request) -> tuple[Site, Viewer, Table]:
    """A review shows the best moves and a record the cards to come, so a seat gets them only at the end."""
    site, viewer = admit(request, id)
    table = await quickly(site.store.table, id)
    if viewer.seat is not None and not table.over:
        raise HTTPException(403, "Only the host can see that before the game is over.")
    return site, viewer, table


@router.get("/review")
async def review(id: str, request: Request) -> Response:
    site, viewer, table = await _revealed(id, request)
    async with site.rooms.add(table).solving:
        found = await slowly(table.review, viewer.seat)
    return JSONResponse({**found, "viewer": {"seat": viewer.seat, "host": viewer.is_host}})


@router.get("/record")
async def record(id: str, request: Request) -> Response:
    _, viewer, table = await _revealed(id, request)
    history = (
        table.history if viewer.seat is None else await quickly(without_others_remarks, table.history, viewer.seat)
    )
    return Response(await quickly(write_record, history), media_type="application/json")


@router.get("/links")
async def links(id: str, request: Request) -> Response:
    """One for each person on separate devices, or else one for the whole table."""
    site, _ = admit(request)
    history = (await quickly(site.store.table, id)).history
    setup = history.setup
    origin = site.lan_origin or f"http://{request.headers['host']}"

    def link(seat: int | None) -> dict[str, int | str | None]:
        place = f"#/join/{site.keys.of(Viewer(id, seat))}"
        url, name = f"{origin}/{place}", "The table" if seat is None else history.names[seat]
        # Any mask suits a random key, and trying all eight would take the interpreter from other tables.
        code = segno.make_qr(url, mask=2).svg_data_uri(scale=4, light="#fff")
        return {"seat": seat, "name": name, "place": place, "url": url, "qr": code}

    people = [place for place, seat in enumerate(setup.seats) if seat.agent is None]
    found = await slowly(lambda: [link(seat) for seat in people] if setup.way == "devices" else [link(None)])
    return JSONResponse({"links": found, "lan": site.lan_origin is not None})
