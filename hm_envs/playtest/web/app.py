"""The routes, the pages and the errors, put together behind the guard."""

import mimetypes
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from hm_envs.errors import AgentError, HmEnvsError, IllegalMoveError
from hm_envs.playtest.catalog import playable_games
from hm_envs.playtest.web import host_routes, link_routes, table_routes
from hm_envs.playtest.web.guard import Guard, refuse
from hm_envs.playtest.web.site import Site, discreetly
from hm_envs.records.errors import DamagedGameError, DatabaseError, NoSuchGameError, SeatError, StaleError

STATIC = Path(__file__).parent / "static"
_STATUSES = {SeatError: 403, NoSuchGameError: 404, StaleError: 409, DamagedGameError: 410, IllegalMoveError: 422}


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refuse(error.status_code, error.detail)
    if isinstance(error, DatabaseError) and type(error) not in _STATUSES:
        return refuse(507, discreetly(error, request.state.is_host))
    if isinstance(error, AgentError):
        return refuse(400, discreetly(error, request.state.is_host))
    if isinstance(error, HmEnvsError):
        return refuse(_STATUSES.get(type(error), 400), str(error), rule=getattr(error, "rule", None))
    return refuse(500, "The server went wrong. The host's terminal has the details.")


def make_app(site: Site) -> Guard:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers won't run
    app = Starlette(routes=[*host_routes.ROUTES, *link_routes.ROUTES, *table_routes.ROUTES])
    app.router.redirect_slashes = False
    app.state.site = site
    for kind in (HTTPException, HmEnvsError, Exception):
        app.add_exception_handler(kind, _explain)
    for game in playable_games()[0]:
        if game.folder:
            app.mount(f"/games/{game.name}", StaticFiles(directory=game.folder / "web"))
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return Guard(app, site.public, site.keys)
