"""Who is asking. Every link carries a key, and all keys come from one secret in the data folder.

Keys travel in a header and never in a cookie, which a browser would also hand to other sites on this machine.
"""

import base64
import hmac
import re
from typing import NamedTuple

from hm_envs.records.database import Database

# The holder, how many of their links were revoked before this one, and the proof.
_KEY = re.compile(r"(?:host|([^.]+)\.(all|[0-9]{1,2}))(?:\.([1-9][0-9]{0,8}))?\.[^.]+")


class Viewer(NamedTuple):
    """The host, or the holder of a link to one seat, or to a whole table that shares a device."""

    table: str | None = None
    seat: int | None = None

    @property
    def is_host(self) -> bool:
        return self.table is None

    @property
    def name(self) -> str:
        return "host" if self.is_host else f"{self.table}.{'all' if self.seat is None else self.seat}"


HOST = Viewer()


class Link(NamedTuple):
    viewer: Viewer
    revoked: bool


class LinkKeys:
    """It checks a key without the disk. Only one thread at a time may revoke."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._secret, self._revoked = database.secret(), database.revoked_links()

    def of(self, viewer: Viewer) -> str:
        return self._key(viewer, self._revoked.get(viewer.name, 0))

    def _key(self, viewer: Viewer, revoked: int) -> str:
        signed = f"{viewer.name}.{revoked}" if revoked else viewer.name
        proof = hmac.digest(self._secret, signed.encode(), "sha256")[:18]
        return f"{signed}.{base64.urlsafe_b64encode(proof).decode()}"

    def link(self, authorization: str) -> Link | None:
        """The one whose key is in that header. None if it was never made from this secret."""
        if not (found := _KEY.fullmatch(key := authorization.removeprefix("Bearer "))):
            return None
        table, seat, revoked = found.groups()
        viewer, before = Viewer(table, None if seat in (None, "all") else int(seat)), int(revoked or 0)
        if not hmac.compare_digest(key.encode(), self._key(viewer, before).encode()):
            return None
        return Link(viewer, revoked=before != self._revoked.get(viewer.name, 0))

    def revoke(self, viewer: Viewer) -> None:
        """The viewer then has a new key. The host's link could fetch any other, so with it they all go."""
        if viewer.is_host:
            self._secret = self._database.replace_secret()
        else:
            self._revoked[viewer.name] = self._database.revoke_link(viewer.name)
