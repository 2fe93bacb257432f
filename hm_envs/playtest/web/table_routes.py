"""The routes of one table, for anyone with a link to it."""

from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hm_envs.playtest.table import Table
from hm_envs.playtest.view import for_seat
from hm_envs.playtest.web.guard import read_json
from hm_envs.playtest.web.keys import Viewer
from hm_envs.playtest.web.requests import ACTIONS, player
from hm_envs.playtest.web.rooms import Room
from hm_envs.playtest.web.site import Site, admit, discreetly
from hm_envs.playtest.web.threads import quickly
from hm_envs.records.record_file import write_record

HOLD_SECONDS = 20  # how long a request for news waits for some


def _view(room: Room, viewer: Viewer) -> Response:
    table, problem, stamp = room.table, room.problem, room.stamp  # first, so that it is never newer than the view
    own = {
        "stamp": stamp,
        "revision": table.history.revision,
        "problem": problem and discreetly(problem, viewer.is_host),
        "viewer": {"seat": viewer.seat, "host": viewer.is_host},
    }
    # Every move sends three of these, and the standard library takes four times as long to write one.
    return Response(to_json({**table.view(player(table, viewer)), **own}), media_type="application/json")


async def watch(request: Request) -> Response:
    """With `after`, the answer waits until the view's `stamp` is another. Pages follow a game by asking again."""
    site, viewer = admit(request, id := request.path_params["id"])
    room, after = await site.rooms.enter(id), request.query_params.get("after")
    room.stir()
    if after == room.stamp:
        await room.wait_for_news(_departure(request), HOLD_SECONDS)
    if after in (None, room.stamp):
        await quickly(room.table.refresh)  # a terminal may be playing this game too
        room.stir()
    admit(request, id)  # its link may have been revoked meanwhile
    return _view(room, viewer)


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def act(request: Request) -> Response:
    id, name = request.path_params["id"], request.path_params["name"]
    site, viewer = admit(request, id)
    if name not in ACTIONS:
        raise HTTPException(404, "A table has no such action.")
    if viewer.seat is not None and not ACTIONS[name].for_seats:
        raise HTTPException(403, "Only the host can do that.")
    action = ACTIONS[name].read(await read_json(request), name)
    room = await site.rooms.enter(id)
    admit(request, id)  # its link may have been revoked while it arrived
    try:
        if action.solves(room.table):
            async with room.solving:
                await room.run(action.run, room.table, viewer)
        else:
            await quickly(action.run, room.table, viewer)
    finally:
        room.stir()
    return _view(room, viewer)


async def retry(request: Request) -> Response:
    site, viewer = admit(request, id := request.path_params["id"])
    room = await site.rooms.enter(id)
    room.retry()
    return _view(room, viewer)


async def rules(request: Request) -> Response:
    site, _ = admit(request, id := request.path_params["id"])
    history = (await quickly(site.store.table, id)).history
    caveat = "" if history.decks_counted else history.game.caveat
    return JSONResponse({"text": history.game.explain_rules(), "caveat": caveat})


async def _revealed(request: Request) -> tuple[Site, Viewer, Table]:
    """A review shows the best moves and a record the cards to come, so a seat gets them only at the end."""
    site, viewer = admit(request, id := request.path_params["id"])
    table = await quickly(site.store.table, id)
    if viewer.seat is not None and not table.over:
        raise HTTPException(403, "Only the host can see that before the game is over.")
    return site, viewer, table


async def review(request: Request) -> Response:
    site, viewer, table = await _revealed(request)
    async with (room := site.rooms.add(table)).solving:
        found = await room.run(table.review, viewer.seat, looking_back=True)
    return JSONResponse({**found, "viewer": {"seat": viewer.seat, "host": viewer.is_host}})


async def record(request: Request) -> Response:
    _, viewer, table = await _revealed(request)
    history = table.history if viewer.seat is None else await quickly(for_seat, table.history, viewer.seat)
    return Response(await quickly(write_record, history), media_type="application/json")


ROUTES = [
    Route("/api/tables/{id}", watch, methods=["GET"]),
    Route("/api/tables/{id}/retry", retry, methods=["POST"]),
    Route("/api/tables/{id}/{name}", act, methods=["POST"]),
    Route("/api/tables/{id}/rules", rules, methods=["GET"]),
    Route("/api/tables/{id}/review", review, methods=["GET"]),
    Route("/api/tables/{id}/record", record, methods=["GET"]),
]
