"""The routes that only the host may use: starting games, the list of them, and the reports."""

from typing import Any, TypedDict

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hm_envs.engine.game import Game
from hm_envs.engine.rule_keys import Key, NewCards
from hm_envs.playtest.analysis import layout, sheets
from hm_envs.playtest.analysis.findings import PlaytestReport
from hm_envs.playtest.catalog import OnOffer, playable_games, too_large
from hm_envs.playtest.cautions import TOO_LARGE, before_starting
from hm_envs.playtest.table import Table
from hm_envs.playtest.web.guard import read_body, read_json
from hm_envs.playtest.web.requests import ForgetRequest, PlayOnRequest, StartRequest, WhatIfRequest
from hm_envs.playtest.web.site import Site, admit
from hm_envs.playtest.web.threads import quickly, slowly
from hm_envs.records import archive, limits
from hm_envs.records.errors import DamagedGameError, RecordError

LISTED = 200  # unfinished games, and as many of the latest
UPLOAD_SECONDS = 120  # for a record or a zip to arrive


class Offered(TypedDict):
    players: int
    rules: dict[str, Any]


class GameForm(TypedDict):
    """What the set-up form needs."""

    name: str
    title: str
    author: str
    own_board: bool
    player_counts: tuple[int, ...]
    players: int
    rules: dict[str, Any]
    keys: dict[str, dict[str, Any]]
    deal_keys: tuple[str, ...]
    deck_keys: tuple[str, ...]
    caveat: str
    too_large: str  # what to say, if its usual rules can't be solved
    agents: list[OnOffer]
    offered: Offered | None


def _describe_key(key: Key | NewCards, usual: Any) -> dict[str, Any]:
    if isinstance(key, NewCards):
        numbers = {name: _describe_key(number, number.default) for name, number in key.numbers.items()}
        return {"help": key.help, "most": key.most, "numbers": numbers}
    return {"help": key.help, "usual": usual, "min": key.lowest, "max": key.most, "words": key.words}


def describe_game(site: Site, game: Game) -> GameForm:
    offered = site.offered if site.offered and site.offered.name == game.name else None
    usual = game.rules.model_dump(mode="json")
    return {
        "name": game.name,
        "title": game.title,
        "author": game.presenter.author,
        "own_board": game.folder is not None,
        "player_counts": game.player_counts,
        "players": game.players,
        "rules": usual,
        "keys": {name: _describe_key(key, usual[name]) for name, key in game.rule_keys.items()},
        "deal_keys": game.deal_keys,
        "deck_keys": game.deck_keys,
        "caveat": game.caveat,
        "too_large": TOO_LARGE * too_large(game),
        "agents": site.store.catalog.offers(game),
        "offered": {"players": offered.players, "rules": offered.changed_rules} if offered else None,
    }


async def games(request: Request) -> Response:
    site, _ = admit(request)
    return JSONResponse(await slowly(lambda: [describe_game(site, game) for game in playable_games()[0]]))


async def tables(request: Request) -> Response:
    site, _ = admit(request)
    playing, latest = await slowly(lambda: (site.store.listing(LISTED, "playing"), site.store.listing(LISTED)))
    ended = [game for game in latest.games if game["status"] != "playing"]
    return JSONResponse({"playing": playing.games, "ended": ended, "damaged": playing.damaged | latest.damaged})


async def setup(request: Request) -> Response:
    """For playing again: how the game was set up, with its decks as last counted."""
    site, _ = admit(request)
    history = (await quickly(site.store.table, request.path_params["id"])).history
    chosen = history.setup.model_dump(include={"game", "way", "seats", "advice", "no_memory"})
    return JSONResponse(chosen | {"rules": history.game.changed_rules, "hints": history.hints})


def _opened(site: Site, table: Table) -> Response:
    site.rooms.add(table).stir()
    return JSONResponse({"id": table.id}, 201)


async def start(request: Request) -> Response:
    site, _ = admit(request)
    asked = StartRequest.read(await read_json(request), "the set-up")
    # The default AI depends on the rules' size. Finding that out here keeps it off the one thread that writes.
    await slowly(lambda: too_large(asked.chosen_game()))
    return _opened(site, await quickly(asked.run, site.store))


async def check(request: Request) -> Response:
    """What to tell the host before starting a game with this set-up."""
    admit(request)
    asked = StartRequest.read(await read_json(request), "the set-up")
    game = await quickly(asked.chosen_game)
    return JSONResponse({"warnings": await slowly(before_starting, game, asked.way == "printed")})


async def play_on(request: Request) -> Response:
    site, _ = admit(request)
    asked = PlayOnRequest.read(await read_json(request), "play on")
    id = request.path_params["id"]
    return _opened(site, await quickly(site.store.play_on, id, asked.steps, None, asked.take_seat, asked.id))


async def delete(request: Request) -> Response:
    site, _ = admit(request)
    await quickly(site.store.delete, id := request.path_params["id"])
    site.rooms.remove(id)
    return JSONResponse({"id": id})


async def export_all(request: Request) -> Response:
    def pack() -> bytes:
        problems: dict[str, str] = {}
        return archive.zipped(((name, record) for _, name, record in site.store.export_all(None, problems)), problems)

    site, _ = admit(request)
    async with site.reporting:
        return Response(await slowly(pack), media_type="application/zip")


async def import_record(request: Request) -> Response:
    site, _ = admit(request)
    text = await read_body(request, limits.RECORD_BYTES, UPLOAD_SECONDS)
    async with site.reporting:
        id, result = await slowly(site.store.import_record, text)
    site.rooms.stir(id)
    return JSONResponse({"id": id, "result": result})


async def import_zip(request: Request) -> Response:
    """What became of each record in it."""

    def imported(source: archive.Source) -> dict[str, str]:
        try:
            id, result = site.store.import_record(source.read())
        except (RecordError, DamagedGameError) as error:
            return {"name": source.name, "error": str(error)}
        return {"name": source.name, "id": id, "result": result}

    site, _ = admit(request)
    data = await read_body(request, limits.ZIP_BYTES, UPLOAD_SECONDS)
    async with site.reporting:
        results = await slowly(lambda: list(map(imported, archive.in_zip(data))))
    for each in results:
        site.rooms.stir(each.get("id", ""))
    return JSONResponse(results)


async def _report(request: Request) -> PlaytestReport:
    site, _ = admit(request)
    async with site.reporting:
        return await slowly(site.store.report, None, None, request.query_params.getlist("person"))


async def playtests(request: Request) -> Response:
    return JSONResponse(await slowly(layout.for_browser, await _report(request)))


async def what_if(request: Request) -> Response:
    site, _ = admit(request)
    asked = WhatIfRequest.read(await read_json(request), "the question")
    async with site.predicting:
        return JSONResponse(layout.what_if_for_browser(await slowly(asked.run, site.store)))


async def forget(request: Request) -> Response:
    site, _ = admit(request)
    asked = ForgetRequest.read(await read_json(request), "whom to forget")
    await slowly(site.store.forget, asked.name)
    site.rooms.tell_all()
    return JSONResponse({"name": asked.name})


async def remembered(request: Request) -> Response:
    site, _ = admit(request)
    return JSONResponse(await slowly(site.store.known_people))


async def playtests_csv(request: Request) -> Response:
    return Response(await slowly(sheets.groups_csv, await _report(request)), media_type="text/csv")


async def notes_csv(request: Request) -> Response:
    return Response(await slowly(sheets.notes_csv, await _report(request)), media_type="text/csv")


ROUTES = [
    Route("/api/games", games, methods=["GET"]),
    Route("/api/tables", tables, methods=["GET"]),
    Route("/api/tables/{id}/setup", setup, methods=["GET"]),
    Route("/api/tables", start, methods=["POST"]),
    Route("/api/check", check, methods=["POST"]),
    Route("/api/tables/{id}/play-on", play_on, methods=["POST"]),
    Route("/api/tables/{id}/delete", delete, methods=["POST"]),
    Route("/api/records.zip", export_all, methods=["GET"]),
    Route("/api/records.zip", import_zip, methods=["POST"]),
    Route("/api/records", import_record, methods=["POST"]),
    Route("/api/playtests", playtests, methods=["GET"]),
    Route("/api/what-if", what_if, methods=["POST"]),
    Route("/api/remembered", remembered, methods=["GET"]),
    Route("/api/forget", forget, methods=["POST"]),
    Route("/api/playtests.csv", playtests_csv, methods=["GET"]),
    Route("/api/notes.csv", notes_csv, methods=["GET"]),
]
