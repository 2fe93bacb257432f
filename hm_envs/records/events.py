"""What is stored of a game: how it was set up, and all that happened, in order.

A record's checks hash the fields that are not None, so a field that is added later has None for its default.
"""

import re
import unicodedata
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from hm_envs.records import limits
from hm_envs.records.errors import TableError

Way = Literal["screen", "devices", "printed"]
LABEL = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,29}$"
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
Time = Annotated[float, Field(ge=0, lt=1e10)]  # seconds since 1970
Count = Annotated[int, Field(ge=0, le=limits.EVENTS)]
Name = Annotated[str, Field(max_length=100)]
# An accent has two spellings, and a file that passes through another system may change from one to the other.
_ONE_SPELLING = BeforeValidator(lambda text: unicodedata.normalize("NFC", text) if isinstance(text, str) else text)
Text = Annotated[str, Field(max_length=limits.NOTE_LETTERS), _ONE_SPELLING]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


Kind = TypeVar("Kind", bound=Stored)


class SetupSeat(Stored):
    name: Annotated[str, Field(max_length=limits.NAME_LETTERS), _ONE_SPELLING] = ""
    agent: Annotated[str, Field(pattern=LABEL)] | None = None  # a label in the catalog, never a spec


class Origin(Stored):
    id: Id
    steps: Count  # how many of this game's first steps were copied from there


class Setup(Stored):
    id: Id
    at: Time
    game: Name
    game_file: Annotated[str, Field(max_length=255)] | None = None  # its rulebook's, which is never run unasked
    rules: dict[str, Any]  # those that differ from the published ones
    way: Way
    seats: list[SetupSeat]
    seed: Annotated[int, Field(ge=0, lt=1 << 53)]  # for draws yet to come; a replay never uses it
    hints: bool = False
    again_of: Id | None = None
    played_on: Origin | None = None
    advice: Annotated[int, Field(ge=1, le=limits.ADVICE)] | None = None  # how often each AI may speak up
    remembers: Annotated[list[Id], Field(max_length=limits.REMEMBERED_GAMES)] | None = None  # games, the oldest first
    knows: Annotated[list[Count], Field(max_length=64)] | None = None  # the seats of the people who played in them
    reviewed_deal: Literal[True] | None = None  # these cards were shown in an earlier game's review
    no_memory: Literal[True] | None = None  # the AIs were to meet everyone as a stranger


class Happening(Stored):
    kind: str
    at: Time = 0.0


class Move(Happening):
    kind: Literal["move"] = "move"
    seat: Count
    move: Name
    seconds: Annotated[float, Field(ge=0, le=limits.BREAK_SECONDS)] | None = None  # None after a break
    explanation: Text | None = None
    stand_in: bool = False  # the seat's AI needed a solve that was refused, so a shipped policy chose
    heeded: bool | None = None  # after an objection, this is the decision: True for the AI's move


class Proposal(Happening):
    """A person's move, put to the AIs that may still speak up."""

    kind: Literal["proposal"] = "proposal"
    seat: Count
    move: Name
    seconds: Annotated[float, Field(ge=0, le=limits.BREAK_SECONDS)] | None = None


class Objection(Happening):
    kind: Literal["objection"] = "objection"
    seat: Count  # the AI's
    move: Name
    text: Text


class Draw(Happening):
    kind: Literal["draw"] = "draw"
    outcome: Name
    entered: bool = False  # by people, from the printed game


class Correction(Happening):
    kind: Literal["correction"] = "correction"
    table: dict[str, Any]


class Recount(Happening):
    """The printed decks hold other counts, and have done since the start."""

    kind: Literal["recount"] = "recount"
    counts: dict[str, int]


class TakeBack(Happening):
    kind: Literal["take_back"] = "take_back"
    seat: Count | None = None
    steps: Count  # how many still stand
    ruled_out: Literal[True] | None = None  # nobody asked for it: the corrected deal that follows forbids an AI's move


class Abandon(Happening):
    kind: Literal["abandon"] = "abandon"


class Attempt(Happening):
    kind: Literal["illegal"] = "illegal"
    seat: Count
    move: Name
    rule: Name


class Hint(Happening):
    kind: Literal["hint"] = "hint"
    seat: Count
    text: Text


class AskedAdvice(Happening):
    kind: Literal["advice"] = "advice"
    seat: Count
    proposal: Name | None = None
    move: Name
    text: Text


class Hints(Happening):
    kind: Literal["hints"] = "hints"
    on: bool


class TesterNote(Happening):
    kind: Literal["note"] = "note"
    seat: Count | None = None
    move: Count  # the number of the move that it follows; 0 before the first
    serial: Count | None = None  # which of all the moves that were ever played, since take-backs reuse numbers
    text: Text


class Rating(Happening):
    kind: Literal["rating"] = "rating"
    seat: Count | None = None
    score: Annotated[int, Field(ge=1, le=5)]
    text: Text = ""


class Resume(Happening):
    kind: Literal["resume"] = "resume"


# These make older versions stale.
Change = Move | Proposal | Objection | Draw | Correction | Recount | TakeBack | Abandon
Event = Change | Attempt | Hint | AskedAdvice | Hints | TesterNote | Rating | Resume
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def problem(error: ValidationError) -> str:
    """The first thing wrong, without the value, which may be huge."""
    first = error.errors()[0]
    place = ".".join(str(part)[:40] for part in first["loc"])
    return f"{place}: {first['msg'][:200]}" if place else first["msg"][:200]


def make(kind: type[Kind], /, **fields: Any) -> Kind:
    """Build one from what people gave."""
    try:
        return kind(**fields)
    except ValidationError as error:
        noun = re.findall("[A-Z][a-z]*", kind.__name__)[-1].lower()
        raise TableError(f"{noun} {problem(error)}") from None
