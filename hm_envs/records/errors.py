"""What a table refuses, beyond the games' own errors."""

from hm_envs.errors import HmEnvsError
from hm_envs.reporting.wording import plain


class TableError(HmEnvsError, ValueError):
    """The request makes no sense at this table, or is past a limit. Nothing changed."""

    def __init__(self, message: str) -> None:
        super().__init__(plain(message))  # it may quote a name or a record


class NoSuchGameError(TableError):
    """No stored game has that id."""


class StaleError(TableError):
    """The position has changed since the version that the request was made for."""


class SeatError(TableError):
    """The decision belongs to another seat."""


class DoubtError(TableError):
    """The request is possible, but more likely a slip. Ask, and if people are sure, send it again and say so."""

    rule = "doubt"


class RecordError(TableError):
    """A record is damaged, edited, too large or too new."""


class DatabaseError(HmEnvsError):
    """The database can't be read or written, as when the disk is full. Nothing changed."""


class DamagedGameError(DatabaseError):
    """What is stored of one game can't be read or replayed. The other games are as they were."""

    def __init__(self, id: str, reason: str, state: str = "is damaged") -> None:
        super().__init__(plain(f"game {id[:40]} {state}: {reason}"))
        self.id = id
