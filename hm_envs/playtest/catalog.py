"""The AIs that a table may seat. Only the host's command line adds to them, so a label never names a file."""

import re
import threading
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from hm_envs._settings import unknown
from hm_envs.agents.interface import Agent
from hm_envs.agents.language.transcript import Transcript
from hm_envs.agents.loading import load, load_shipped, load_text_agent
from hm_envs.agents.networks.policy import Policy
from hm_envs.agents.spec import Kind, Spec
from hm_envs.engine.game import Game
from hm_envs.engine.registry import list_games, make_game
from hm_envs.errors import AgentError, HmEnvsError, RulesWarning, SettingsError, TooLargeError
from hm_envs.play.paid import Estimate, for_games
from hm_envs.records.events import LABEL
from hm_envs.solver.size import can_be_solved

DEFAULT = "ai"  # asks for the default AI of the rules
PERSON = "person"
SEARCH = "search"  # it stands in for an AI that needs the solver, under rules that are too large for that
REMEMBERING = "adaptive"  # the one AI that knows people from their earlier games
_TRAINED = ("teammate", "ppo")


class Offer(NamedTuple):
    spec: str
    about: str
    games: tuple[str, ...] | None = None  # None for every game
    objects: bool = False  # whether it ever speaks up against a person's move


class OnOffer(TypedDict):
    label: str
    about: str
    objects: bool
    remembers: bool


_BUILT_IN = {
    "teammate": Offer("teammate", "trained to play beside partners who slip", objects=True),
    "adaptive": Offer("adaptive", "learns how its partners play, under any rules that can be solved", objects=True),
    "perfect": Offer("perfect", "never errs, and expects the same of you"),
    SEARCH: Offer("search", "looks ahead, in a game of any size", objects=True),
    "ppo": Offer("ppo", "trained to play every seat by itself"),
    "casual": Offer("noisy:0.25", "weaker: one move in four is random"),
    "beginner": Offer("noisy:0.5", "weaker still: every other move is random"),
    "random": Offer("random", "any legal move"),
}


def _plays(offer: Offer, game: Game) -> bool:
    if offer.spec in _TRAINED:
        return game.data_file(f"{offer.spec}.safetensors") is not None
    return offer.games is None or game.name in offer.games


def rules_changed(game: Game) -> bool:
    return bool(game.without_deal(game.changed_rules))


def too_large(game: Game) -> bool:
    """Whether a table can't solve these rules, though it needs only one deal of them. It may take a few seconds."""
    if game.is_ours and not rules_changed(game):
        return False
    return not can_be_solved(game.with_deal(game.chance_names[0]) if game.deal_keys else game)


@lru_cache(maxsize=8)
def _shipped(game: Game, name: str) -> Policy:
    return load_shipped(game, name)  # without the warning, since `cautions` tells the players


class AgentCatalog:
    def __init__(self, own: Iterable[str] = (), transcripts: Path | None = None) -> None:
        """`own` holds the host's `NAME=SPEC`s. Each is loaded now, so that a bad one stops the command at its start."""
        self._offers = dict(_BUILT_IN)
        self.transcripts = transcripts  # the folder for the calls to text agents
        self._recording: dict[str, Transcript] = {}
        self._files, self._opening = ExitStack(), threading.Lock()
        for text in own:
            label, _, spec = (part.strip() for part in text.partition("="))
            if not spec or not re.fullmatch(LABEL, label):
                raise SettingsError(
                    f"--agent takes NAME=SPEC, such as mine=run/policy.safetensors, with a name of up to 30 letters, "
                    f"digits, - and _, not {text!r}"
                )
            if label.lower() in (DEFAULT, PERSON, *map(str.lower, self._offers)):
                raise SettingsError(f"--agent: the name {label!r} is taken")
            self._offers[label] = _own_offer(spec)

    def estimate(self) -> Estimate | None:
        """For the longest game, if the host offers a text agent."""
        if not any(Spec.parse(offer.spec).is_text for offer in self._offers.values()):
            return None
        estimates = []
        for game in playable_games()[0]:
            with suppress(HmEnvsError):  # a game with no text of its rules has no prompt, and so costs nothing
                estimates.append(for_games(game))
        longest = max(estimates, key=lambda estimate: estimate.calls)
        return replace(longest, subject="Each game with a text agent in every seat")

    def close(self) -> None:
        self._files.close()

    def offers(self, game: Game) -> list[OnOffer]:
        """Each AI that plays this game, the default first."""
        default = self.default(game)
        labels = sorted(self.labels(game), key=lambda label: label != default)
        return [
            {
                "label": label,
                "about": self._offers[label].about,
                "objects": self.objects(label, default == SEARCH),
                "remembers": label == REMEMBERING and default != SEARCH,
            }
            for label in labels
        ]

    def objects(self, label: str, too_large: bool) -> bool:
        """Whether it ever speaks up. `search` does, where the rules are so large that it stands in."""
        return label in self._offers and (self._offers[label].objects or (too_large and self.needs_solver(label)))

    def labels(self, game: Game) -> list[str]:
        return [label for label, offer in self._offers.items() if _plays(offer, game)]

    def default(self, game: Game) -> str:
        if too_large(game):
            return SEARCH
        return "adaptive" if rules_changed(game) or "teammate" not in self.labels(game) else "teammate"

    def is_text_agent(self, label: str) -> bool:
        return Spec.parse(self._offers[label].spec).is_text

    def needs_solver(self, label: str) -> bool:
        """As far as its spec shows. Any other AI finds out by trying."""
        return label in self._offers and Spec.parse(self._offers[label].spec).kind in (Kind.PERFECT, Kind.ADAPTIVE)

    def check(self, label: str, game: Game) -> str:
        """The label itself, or the default's for `ai`."""
        if label == DEFAULT:
            return self.default(game)
        if label in self._offers and label not in self.labels(game):
            played = " and ".join(self._offers[label].games or ["other games"])
            raise AgentError(f"the AI {label!r} plays {played}, not {game.name}")
        if label not in self._offers:
            offer = "The host offers others with --agent NAME=SPEC"
            raise AgentError(f"{unknown('AI', label, self.labels(game)).rstrip('?')}. {offer}")
        return label

    def load(self, label: str, game: Game, seed: int) -> Agent:
        """It may solve. `seed` tells this game and seat from the others in a text agent's transcript."""
        if not Spec.parse(spec := self._offers[self.check(label, game)].spec).is_text:
            return load(spec, game)
        with self._opening:  # all tables share the transcript, and so its limit on errors
            if label not in self._recording:
                transcript = Transcript(label, load_text_agent(spec, game), self.transcripts, False, advice=True)
                self._files.enter_context(transcript.recording())
                self._recording[label] = transcript
        return self._recording[label].agent(game, {"game": game.name, "rules": game.changed_rules, "seed": seed})

    def shipped(self, label: str, game: Game) -> Policy | None:
        """The game's own trained network, if that is what the label names. All tables share it."""
        spec = self._offers[label].spec if label in self._offers else None
        return _shipped(game, spec) if spec in _TRAINED else None


def untrained(game: Game, labels: Iterable[str | None]) -> list[str]:
    return sorted({label for label in labels if label in _TRAINED}) if rules_changed(game) else []


def playable_games() -> tuple[list[Game], list[str]]:
    """Each game under its published rules, and what is wrong with those from other packages that can't be loaded."""
    games, problems = [], []
    for name in list_games():
        try:
            games.append(make_game(name))
        except HmEnvsError as error:
            problems.append(str(error))
    return games, problems


def _own_offer(spec: str) -> Offer:
    played, errors, objects = [], [], False
    for game in playable_games()[0]:
        try:
            with warnings.catch_warnings(action="ignore", category=RulesWarning):  # a table's rules may well be its own
                objects |= load(spec, game.with_deal(game.chance_names[0]) if game.deal_keys else game).advises
            played.append(game.name)
        except TooLargeError:  # `search` will stand in
            played.append(game.name)
        except AgentError as error:
            errors.append(error)
    if not played:
        raise errors[0]
    return Offer(spec, "the host's own", tuple(played), objects)
