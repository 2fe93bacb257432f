"""Who is asking. Every link carries a key, and all keys come from one secret in the data folder.

Keys travel in a header and never in a cookie, which a browser would also hand to other sites on this machine.
"""

import base64
import hmac
from typing import NamedTuple


class Viewer(NamedTuple):
    """The host, or the holder of a link to one seat, or to a whole table that shares a device."""

    table: str | None = None
    seat: int | None = None

    @property
    def is_host(self) -> bool:
        return self.table is None


HOST = Viewer()


class LinkKeys:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def of(self, viewer: Viewer) -> str:
        name = "host" if viewer.is_host else f"{viewer.table}.{'all' if viewer.seat is None else viewer.seat}"
        proof = hmac.digest(self._secret, name.encode(), "sha256")[:18]
        return f"{name}.{base64.urlsafe_b64encode(proof).decode()}"

    def holder(self, key: str) -> Viewer | None:
        match key.split("."):
            case ["host", _]:
                viewer = HOST
            case [table, "all", _]:
                viewer = Viewer(table)
            case [table, seat, _] if seat.isdecimal() and len(seat) < 3:
                viewer = Viewer(table, int(seat))
            case _:
                return None
        return viewer if hmac.compare_digest(key.encode(), self.of(viewer).encode()) else None
