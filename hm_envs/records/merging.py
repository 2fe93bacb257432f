"""Two copies of one game made into one, as when a record is imported again."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from hm_envs.errors import HmEnvsError
from hm_envs.records import events as e
from hm_envs.records import limits
from hm_envs.records.errors import RecordError
from hm_envs.records.history import History

_TIMING = {"at", "seconds", "explanation"}  # an AI makes the same move on both computers, but not at the same moment


def merged(old: History, new: History) -> History:
    """The copy in which the game went on, with the other's notes and ratings where they were made.

    Abandoning a copy, looking at it, or letting its AIs move is not going on, and leaves no mark on a game that did.
    """
    lines = [[event for event in history.events if isinstance(event, e.Change)] for history in (old, new)]
    pairs = enumerate(zip(*lines, strict=False))
    differing = (i for i, (a, b) in pairs if a.model_dump(exclude=_TIMING) != b.model_dump(exclude=_TIMING))
    shared = next(differing, min(map(len, lines)))
    ours, theirs = (_progress(history, line[shared:]) for history, line in zip((old, new), lines, strict=True))
    if old.setup != new.setup or (ours[0] and theirs[0]):
        raise RecordError(f"game {old.setup.id[:8]} is stored already, and went differently here than in the record")
    main, other = (new, old) if theirs > ours else (old, new)

    known = Counter(map(_wording, main.events))
    extra: defaultdict[int, list[e.Event]] = defaultdict(list)
    for place, event in _asides(other, shared, remarks_only=ours[0] or theirs[0]):
        known[text := _wording(event)] -= 1
        if known[text] < 0:
            extra[place].append(event)
    if not extra:
        return main
    events: list[e.Event] = []
    place = 0
    for event in main.events:
        if isinstance(event, e.Change):
            events += extra[place]
            place += 1
        events.append(event)
    try:
        return History.begin(main.setup).then([*events, *extra[place]])
    except HmEnvsError as error:
        raise RecordError(f"the record doesn't fit game {old.setup.id[:8]} as it is stored: {error}") from None


def _wording(event: e.Event) -> str:
    return event.model_dump_json(exclude={"move", "serial"} if isinstance(event, e.TesterNote) else None)


def _progress(history: History, own: list[e.Change]) -> tuple[bool, bool, int]:
    """How far a copy got by its own changes. The first says whether the game went on in it."""
    by_people = any(
        history.by_person(event) if isinstance(event, e.Move | e.Draw) else not isinstance(event, e.Abandon)
        for event in own
    )
    return by_people or (bool(own) and history.status in ("won", "lost")), history.abandoned, len(own)


def _asides(history: History, shared: int, remarks_only: bool) -> Iterator[tuple[int, e.Event]]:
    """The events that change nothing, each with the number of changes before it.

    What people wrote after the `shared` changes is kept as a note at that point.
    """
    replayed, place = History.begin(history.setup), 0
    for event in history.events:
        if isinstance(event, e.Change):
            if (place := place + 1) <= shared:
                replayed = replayed.then([event])
        elif place <= shared:
            if not remarks_only or isinstance(event, e.TesterNote | e.Rating):
                yield place, event
        elif isinstance(event, e.TesterNote):
            kept = event.serial is not None and event.serial <= len(replayed.played)
            yield (
                shared,
                event if kept else event.model_copy(update={"move": min(event.move, replayed.moves), "serial": None}),
            )
        elif isinstance(event, e.Rating):
            text = f"Rated {event.score} while it was abandoned. {event.text}".strip()[: limits.NOTE_LETTERS]
            yield shared, e.TesterNote(at=event.at, seat=event.seat, move=replayed.moves, text=text)
