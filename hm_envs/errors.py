"""The errors that bad input causes. The command line prints their message and exits with 2."""


class HmEnvsError(Exception):
    """Base of every error whose message is meant for the user."""


class SettingsError(HmEnvsError, ValueError):
    """An argument, a settings file or a run folder can't be used."""


class RulesError(SettingsError):
    """The game, its player count or its rules are unknown, impossible or oversized."""


class UnknownGameError(RulesError):
    """No game of this name is built in, installed, registered or loaded from a file."""


class TooLargeError(RulesError):
    """The rules can be played, but not solved within the memory limit."""


class PositionError(HmEnvsError, ValueError):
    """The data does not describe a position of this game."""


class UnknownMoveError(HmEnvsError, ValueError):
    """The text or number names no move of this game."""


class IllegalMoveError(HmEnvsError, ValueError):
    """The move exists, but the rules forbid it here. `rule` is a short name for the rule that does."""

    def __init__(self, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.rule = rule


class AgentError(HmEnvsError, ValueError):
    """An agent can't be loaded, or it raised or gave an answer that can't be played."""

    seat: int | None = None  # where the agent sat, if it was in a game


class MissingExtraError(HmEnvsError, ImportError):
    """The feature needs an optional part of the installation."""


class RulesWarning(UserWarning):
    """A policy plays under rules that it was not trained for."""


class LeftOutWarning(UserWarning):
    """One of many records or games is damaged, and the rest were read without it."""
