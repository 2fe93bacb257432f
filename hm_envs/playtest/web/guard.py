"""What every request passes first: where it comes from, how often, and how large it is."""

import asyncio
import ipaddress
import json
import time
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hm_envs.playtest.web.keys import LinkKeys
from hm_envs.playtest.web.public_url import PublicUrl

BODY_LIMIT = 64 << 10
NESTING_LIMIT = 8
BODY_SECONDS = 10
RATE, BURST = 300, 600  # requests a second from one sender, and at once

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-hm-envs", b"table"),  # tells our answers from a proxy's own
]


class Guard:
    def __init__(self, app: ASGIApp, public: PublicUrl | None = None, keys: LinkKeys | None = None) -> None:
        self.app, self._public, self._keys = app, public, keys
        self._allowances: dict[str, tuple[float, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        prefix, redirect = self._public.path if self._public else "", None
        if prefix and scope["path"] == prefix:  # the pages name their files relative to a folder
            redirect = RedirectResponse(f"{prefix}/")
        elif scope["path"].startswith(f"{prefix}/"):  # some proxies take it off, and some don't
            scope["path"] = scope["path"].removeprefix(prefix)
        is_api = scope["path"].startswith("/api/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = (b"cache-control", b"no-store" if is_api else b"no-cache")
                message["headers"] = [*message["headers"], *_HEADERS, caching]
            await send(message)

        answer = self._refusal(scope, is_api) or redirect or self.app
        return await answer(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope, is_api: bool) -> JSONResponse | None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in reversed(scope["headers"])}
        if not (origins := _own_origins(headers.get("host", ""), self._public)):
            return refuse(
                403, "Open the table by the address that hm-envs serve printed, not by a name that it doesn't know."
            )
        foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        # A link in a chat may open the page, but another site may do no more than that.
        opens_page = not is_api and headers.get("sec-fetch-dest") == "document"
        if headers.get("origin", origins[0]) not in origins or (foreign and not opens_page):
            return refuse(403, "Other sites can't use the table.")
        if not self._within_rate(self._sender(scope["client"][0], headers.get("authorization", ""))):
            return refuse(429, f"Too many requests: the limit is {RATE} a second.")
        return None

    def _sender(self, address: str, authorization: str) -> str:
        """Whose allowance a request uses.

        A tunnel may give everyone one address, so there each link has its own, which strangers can't use up.
        """
        link = self._keys.link(authorization) if self._public and self._keys else None
        return link.viewer.name if link and not link.revoked else address

    def _within_rate(self, sender: str) -> bool:
        now = time.monotonic()
        left, then = self._allowances.get(sender, (BURST, now))
        left = min(BURST, left + (now - then) * RATE)
        if len(self._allowances) > 4096:
            self._allowances.clear()
        self._allowances[sender] = (left - (left >= 1), now)
        return left >= 1


@lru_cache(maxsize=16)
def _own_origins(host: str, public: PublicUrl | None) -> tuple[str, ...]:
    """Those of our own pages, for a request to this host. There are none if the host is not ours.

    Another site can point its own name at this machine (DNS rebinding), but it can't own an address.
    A proxy passes on the public name, or puts our address in its place.
    """
    afar = (public.origin,) if public else ()
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ()
    if name == "localhost" or _is_address(name):
        return f"http://{host}", *afar
    return afar if public and name == public.name else ()


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def refuse(status: int, message: str, **more: Any) -> JSONResponse:
    return JSONResponse({"error": message, **more}, status)


async def read_body(request: Request, limit: int = BODY_LIMIT, seconds: int | None = None) -> bytes:
    seconds = seconds or BODY_SECONDS
    too_large = HTTPException(413, f"That is too large: the limit is {limit >> 10} KiB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for piece in request.stream():
                body += piece
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The request did not arrive within {seconds} seconds.") from None
    return bytes(body)


async def read_json(request: Request) -> Any:
    too_deep = HTTPException(400, f"That is nested too deeply: the limit is {NESTING_LIMIT} levels.")
    try:
        data = json.loads(await read_body(request) or b"{}")
        # Half a surrogate pair, NaN or infinity could be read, but neither stored nor sent back.
        json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise HTTPException(400, f"The request is not valid JSON: {error}") from None
    level = [data]
    for _ in range(NESTING_LIMIT):
        groups = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [inner for group in groups for inner in group]
    if any(isinstance(item, dict | list) for item in level):
        raise too_deep
    return data
