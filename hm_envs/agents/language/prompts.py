"""What a language model is shown. A prompt's version covers all that the model reads, the games' own texts included."""

from collections.abc import Mapping
from typing import Any

from hm_envs._settings import unknown
from hm_envs.agents.interface import NO_PROPOSAL
from hm_envs.engine.state import State
from hm_envs.errors import SettingsError
from hm_envs.reporting.wording import changes

FULL, COMPACT, UNLISTED = PROMPTS = "prompt-v1", "compact-v1", "unlisted-v1"
_FULL_WITH_ADVICE = "prompt-v2"  # the same for its own moves, and another text for a partner's proposal
RETRIES = 2
_QUOTED = 200  # characters of a refused answer


def checked(version: object) -> str:
    if version not in PROMPTS:
        raise SettingsError(unknown("prompt", version, PROMPTS))
    return str(version)


def reported(version: str, advice: bool) -> str:
    """What reports and transcripts call it."""
    return _FULL_WITH_ADVICE if advice and version == FULL else version


def prompt(
    state: State,
    retries: int = RETRIES,
    proposal: int = NO_PROPOSAL,
    advice_left: int = 0,
    version: str = FULL,
    partners: str = "",
) -> str:
    """The rules come first and never change, so that a service can cache them. `partners` says how those play."""
    more = [partners] if partners else []
    if proposal != NO_PROPOSAL:
        more.append(_proposal(state.game.action_names[proposal], advice_left))
    if version == COMPACT:
        return _compact(state, more)
    listed = ["LEGAL MOVES\n" + "\n".join(f"- {move}" for move in state.legal_moves())]
    chances = f"gets up to {retries} more tries, and then loses" if retries else "loses"
    return "\n\n".join(
        [
            "You are playing a cooperative tabletop game. Choose the move that gives the best chance to win.",
            state.game.explain_rules(),
            f"THE TABLE NOW\n{state}",
            *(listed if version == FULL else []),
            *more,
            'You may reason first. End with one line of the form "Move: NAME", where NAME is one of the legal moves. '
            f"An answer without exactly one legal move {chances} the game.",
        ]
    )


def refusal(answer: str, error: Exception) -> str:
    return f"{answer.strip()[-_QUOTED:]!r}, was refused: {error}"


def again(text: str, refused: str, tries_left: int) -> str:
    """The prompt after a refused answer."""
    return f"{text}\n\nYour answer, {refused}\nAnswer again with one of the legal moves. Tries left: {tries_left}."


def _compact(state: State, more: list[str]) -> str:
    """With no rules, for a model that is trained on the game."""
    game, table = state.game, state.public_state()
    facts = (f"{name} {_briefly(value)}" for name, value in table.items() if name not in ("outcome", "seat"))
    changed = changes(game.without_deal(game.changed_rules))
    lines = [f"{game.title} {changed}".strip(), "; ".join(facts), *more, "Moves: " + ", ".join(state.legal_moves())]
    return "\n".join([*lines, "Reply with only the best of these moves."])


def _briefly(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{count} {kind}" for kind, count in value.items() if count) or "none"
    if isinstance(value, list):
        return " ".join(map(_briefly, value)) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _proposal(move: str, advice_left: int) -> str:
    return (
        f"A PARTNER'S PROPOSAL\nIt is not your turn. The player whose turn it is proposes: {move}\n"
        "Name that same move to stay silent, which is free. Name another to advise it. The player may or may not take "
        f"your advice, and either way it uses up one piece. Pieces of advice left for this game: {advice_left}."
    )
