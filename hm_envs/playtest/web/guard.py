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
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BODY_LIMIT = 64 << 10
NESTING_LIMIT = 8
BODY_SECONDS = 10
RATE, BURST = 300, 600  # requests a second from one address, and at once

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
]


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._allowances: dict[str, tuple[float, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        is_api = scope["path"].startswith("/api/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = (b"cache-control", b"no-store" if is_api else b"no-cache")
                message["headers"] = [*message["headers"], *_HEADERS, caching]
            await send(message)

        answer = self._refusal(scope, is_api) or self.app
        return await answer(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope, is_api: bool) -> JSONResponse | None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in reversed(scope["headers"])}
        host = headers.get("host", "")
        if not _is_address(host):
            return refuse(403, "Open the table by the address that hm-envs serve printed, not by a name.")
        foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        # A link in a chat may open the page, but another site may do no more than that.
        opens_page = not is_api and headers.get("sec-fetch-dest") == "document"
        if headers.get("origin", f"http://{host}") != f"http://{host}" or (foreign and not opens_page):
            return refuse(403, "Other sites can't use the table.")
        if not self._within_rate(scope["client"][0]):
            return refuse(429, f"Too many requests: the limit is {RATE} a second.")
        return None

    def _within_rate(self, address: str) -> bool:
        now = time.monotonic()
        left, then = self._allowances.get(address, (BURST, now))
        left = min(BURST, left + (now - then) * RATE)
        if len(self._allowances) > 4096:
            self._allowances.clear()
        self._allowances[address] = (left - (left >= 1), now)
        return left >= 1


@lru_cache(maxsize=16)
def _is_address(host: str) -> bool:
    """Another site can point its own name at this machine (DNS rebinding), but it can't own an address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def refuse(status: int, message: str, **more: Any) -> JSONResponse:
    return JSONResponse({"error": message, **more}, status)


async def read_body(request: Request, limit: int = BODY_LIMIT) -> bytes:
    too_large = HTTPException(413, f"That is too large: the limit is {limit >> 10} KiB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The request did not arrive within {BODY_SECONDS} seconds.") from None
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
