"""The address at which the host's own HTTPS proxy or tunnel offers the table."""

import re
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from hm_envs.errors import SettingsError

_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f:]*:[0-9a-f:.]+")
_PATH = re.compile(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*")
_OWN_FOLDERS = ("api", "games", "board")


class PublicUrl(NamedTuple):
    """Each part is spelt as a browser sends it."""

    name: str  # of the host, without a port
    origin: str
    path: str  # empty, or with a slash at its start and none at its end

    def __str__(self) -> str:
        return self.origin + self.path

    @classmethod
    def parse(cls, text: str) -> Self:
        def refusal(why: str) -> SettingsError:
            return SettingsError(f"--public-url takes https://HOST or https://HOST/PATH, not {text[:200]!r}: {why}")

        try:
            parts = urlsplit(text.strip())
            name, port, path = parts.hostname or "", parts.port, parts.path.rstrip("/")
        except ValueError:
            raise refusal("its host or port can't be read") from None
        if parts.scheme != "https":
            raise refusal("start it with https://, since anyone on the way could read a link's key over plain HTTP")
        if parts.query or parts.fragment or "@" in parts.netloc:
            raise refusal("leave out any user name, and all from a ? or # on")
        if not _NAME.fullmatch(name):
            raise refusal("give the host's name in plain letters, as its certificate has it")
        if not _PATH.fullmatch(path):
            raise refusal("a path may have only plain letters, digits, hyphens and the like")
        if path and path.split("/")[1] in _OWN_FOLDERS:
            raise refusal(f"the table has its own /{path.split('/')[1]}, so choose another path, such as /playtest")
        host = f"[{name}]" if ":" in name else name
        return cls(name, f"https://{host}" + f":{port}" * (port not in (None, 443)), path)
