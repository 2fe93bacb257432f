"""The routes that only the host may use: starting games, the list of them, and the reports."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from hm_envs.games import list_games, make_game
from hm_envs.playtest import limits, report_text
from hm_envs.playtest.table import Table
from hm_envs.playtest.web.guard import read_body, read_json
from hm_envs.playtest.web.requests import PlayOn, Start
from hm_envs.playtest.web.site import Site, admit
from hm_envs.playtest.web.threads import quickly, slowly

LISTED = 200  # unfinished games, and as many of the latest
router = APIRouter(prefix="/api")


def describe_game(site: Site, name: str) -> dict[str, Any]:
    """What the set-up form needs."""
    game, offered = make_game(name), site.offered if site.offered and site.offered.name == name else None
    fields = game.rules_type.model_json_schema()["properties"]
    return {
        "name": name,
        "title": game.title,
        "player_counts": game.player_counts,
        "players": game.players,
        "rules": game.rules.model_dump(mode="json"),
        "ranges": {key: {"min": field.get("minimum"), "max": field.get("maximum")} for key, field in fields.items()},
        "rule_help": dict(game.presenter.rule_help),
        "deal_keys": game.deal_keys,
        "deck_keys": game.deck_keys,
        "caveat": game.caveat,
        "agents": site.store.catalog.offers(game),
        "offered": offered and {"players": offered.players, "rules": offered.changed_rules},
    }


@router.get("/games")
async def games(request: Request) -> Response:
    site, _ = admit(request)
    return JSONResponse([describe_game(site, name) for name in list_games()])


@router.get("/tables")
async def tables(request: Request) -> Response:
    site, _ = admit(request)
    playing, latest = await slowly(lambda: (site.store.listing(LISTED, "playing"), site.store.listing(LISTED)))
    ended = [game for game in latest.games if game["status"] != "playing"]
    return JSONResponse({"playing": playing.games, "ended": ended, "damaged": playing.damaged | latest.damaged})


@router.get("/tables/{id}/setup")
async def setup(id: str, request: Request) -> Response:
    """For playing again: how the game was set up, with its decks as last counted."""
    site, _ = admit(request)
    history = (await quickly(site.store.table, id)).history
    chosen = history.setup.model_dump(include={"game", "way", "seats"})
    return JSONResponse(chosen | {"rules": history.game.changed_rules, "hints": history.hints})


def _opened(site: Site, table: Table) -> Response:
    site.rooms.add(table).stir()
    return JSONResponse({"id": table.id}, 201)


@router.post("/tables")
async def start(request: Request) -> Response:
    site, _ = admit(request)
    return _opened(site, await quickly(Start.read(await read_json(request), "the set-up").run, site.store))


@router.post("/tables/{id}/play-on")
async def play_on(id: str, request: Request) -> Response:
    site, _ = admit(request)
    return _opened(site, await quickly(site.store.play_on, id, PlayOn.read(await read_json(request), "play on").steps))


@router.post("/records")
async def import_record(request: Request) -> Response:
    site, _ = admit(request)
    text = await read_body(request, limits.RECORD_BYTES)
    async with site.reporting:
        id, result = await slowly(site.store.import_record, text)
    return JSONResponse({"id": id, "result": result})


async def _report(request: Request) -> dict[str, Any]:
    site, _ = admit(request)
    async with site.reporting:
        return await slowly(site.store.report)


@router.get("/playtests")
async def playtests(request: Request) -> Response:
    return JSONResponse(await _report(request))


@router.get("/playtests.csv")
async def playtests_csv(request: Request) -> Response:
    return Response(await slowly(report_text.groups_csv, await _report(request)), media_type="text/csv")


@router.get("/notes.csv")
async def notes_csv(request: Request) -> Response:
    return Response(await slowly(report_text.notes_csv, await _report(request)), media_type="text/csv")
