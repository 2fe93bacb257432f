"""A game whose observations are prompts and whose actions are answers."""

import string
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from cachetools import LRUCache
from gymnasium.error import ResetNeeded

from hm_envs._settings import check_number
from hm_envs.agents.interface import HEED, NO_PROPOSAL
from hm_envs.agents.language import prompts
from hm_envs.agents.language.answers import read_move
from hm_envs.agents.loading import load_agent
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.engine.core import NOBODY, TURN
from hm_envs.engine.game import Game
from hm_envs.engine.state import State
from hm_envs.envs.common import switch
from hm_envs.envs.single import GameEnv
from hm_envs.errors import IllegalMoveError, SettingsError, UnknownMoveError
from hm_envs.evaluation.exact import Evaluator
from hm_envs.play.talk import Advice
from hm_envs.solver.kernels import TIE
from hm_envs.solver.size import can_be_solved
from hm_envs.solver.solved import solved

LEAD_IN = "noisy:0.25"  # plays up to a late position, which is then one that does come up
_MOST_DEALS = 2000  # in search of one
_TABLES_KEPT = 8  # sets of partners, whose values take a hundred MiB each in a large game
_ONLY_FOR_NUMBERS = ("partner_history", "dict_observation", "fixed_info")


def make_text_env(
    game: str | Game,
    players: int | None = None,
    rules: Mapping[str, Any] | None = None,
    *,
    prompt: str = prompts.FULL,
    retries: int = prompts.RETRIES,
    turns_left: int | None = None,
    costs: bool = True,
    **options: Any,
) -> "TextEnv":
    """A Gymnasium environment whose observations are prompts and whose actions are a model's answers.

    Args:
        game: A game's name, or a game from `make_game`.
        players: The player count.
        rules: The rule keys that differ from the published ones.
        prompt: Its version: `"prompt-v1"`, `"compact-v1"` or `"unlisted-v1"`.
        retries: The further tries after an answer that names no legal move. Then the game is lost.
        turns_left: Start each game with at most this many rounds or days to go, in a position that can still be won.
        costs: Whether `info` gives the win probability that each move gives away. That takes a solve.
        **options: The other arguments of `gym.make`, such as `partners`, `advice` and `shaping`.
    """
    if refused := [name for name in _ONLY_FOR_NUMBERS if options.get(name)]:
        raise SettingsError(f"{refused[0]} is for observations that are numbers, and a text environment has prompts")
    advice = Advice(options.get("advice", 0), options.get("heed", HEED))
    return TextEnv(GameEnv(game, players, rules, **options), advice, prompt, retries, turns_left, costs)


class AnyText(gymnasium.spaces.Text):
    """Gymnasium's own space holds only listed characters, and a model may write any."""

    def __init__(self) -> None:
        super().__init__(100, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class TextEnv(gymnasium.Env[str, str]):
    """Its prompts, its reader of answers and its forfeits are those of `bench`."""

    def __init__(
        self, env: GameEnv, advice: Advice, prompt: str, retries: int, turns_left: int | None, costs: bool
    ) -> None:
        self._env, self._advice, self.game, self.partner_names = env, advice, env.game, env.partner_names
        self.metadata, self.render_mode = env.metadata, env.render_mode
        self.observation_space, self.action_space = AnyText(), AnyText()
        check_number("retries", retries, 0, 100)
        if turns_left is not None:
            check_number("turns_left", turns_left, 1, env.game.layout.turns)
        self.prompt_version, self._retries, self._turns_left = prompts.checked(prompt), retries, turns_left
        all_exact = all(agent.exact for agent in env.partner_agents)
        self._has_costs = switch("costs", costs) and all_exact and can_be_solved(env.game)
        self._evaluators: LRUCache[tuple[int, ...], Evaluator] = LRUCache(_TABLES_KEPT)
        self._asked_values: dict[str, float] = {}  # of the moves that the last prompt offers
        self._text, self._waiting = "", False  # the last prompt, and whether it awaits an answer

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self._info = self._env.reset(seed=seed)[1]
        if self._turns_left:
            self._play_until_late(self._turns_left)
        self._waiting = True
        return self._ask(), self._facts()

    def _play_until_late(self, turns_left: int) -> None:
        game, env = self.game, self._env
        lead_in = load_agent(LEAD_IN, game, seed=int(self.np_random.integers(1 << 32)))
        for _ in range(_MOST_DEALS):
            while (state := env.state()).outcome is None and game.layout.turns - state.row[TURN] > turns_left:
                silent = self._proposal != NO_PROPOSAL
                action = self._proposal if silent else lead_in.act(state.observation(), state.action_mask())
                self._info = env.step(action)[4]
            if state.outcome is None and (not self._has_costs or max(self._values().values()) > 0):
                return
            self._info = env.reset()[1]
        raise SettingsError(f"in {_MOST_DEALS:,} games, none could still be won with turns_left={turns_left}")

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise UnknownMoveError(f'an action is a model\'s answer as text, such as "Move: NAME", not {action!r}')
        if not self._waiting:
            raise ResetNeeded("call reset() before step(), and after each game")
        state, values = self._env.state(), self._asked_values
        try:  # the partners may have ended the game before your first move
            move = self.game.idle_action if state.outcome else read_move(state, action)
        except (UnknownMoveError, IllegalMoveError) as error:
            if self._env.on_illegal == "raise":
                raise
            return self._refuse(prompts.refusal(action, error), values)
        _, reward, over, _, self._info = self._env.step(move)
        self._waiting, name = not over, self.game.action_names[move]
        cost = {"cost": _costs(values).get(name, 0.0)} if self._has_costs else {}
        return self._ask(), reward, over, False, self._facts() | {"move": name} | cost

    def _refuse(self, refusal: str, values: dict[str, float]) -> tuple[str, float, bool, bool, dict[str, Any]]:
        forfeits, info = not self._tries_left, self._facts() | {"illegal": True, "move": None}
        if self._has_costs:
            info["cost"] = max(values.values()) * forfeits
        if forfeits:
            self._waiting = False
            return f"The game is lost. Your last answer, {refusal}", 0.0, True, False, info | {"is_success": False}
        self._text = prompts.again(self._text, refusal, self._tries_left)
        self._tries_left -= 1
        return self._text, 0.0, False, False, info

    def _ask(self) -> str:
        state, self._tries_left, self._asked_values = self._env.state(), self._retries, self._values()
        talk = self._proposal, self._info.get("advice_left", 0)
        self._text = str(state) if state.outcome else prompts.prompt(state, self._retries, *talk, self.prompt_version)
        return self._text

    @property
    def _proposal(self) -> int:
        return int(self._info.get("proposal", NO_PROPOSAL))

    def _facts(self) -> dict[str, Any]:
        info = {key: value.copy() if isinstance(value, np.ndarray) else value for key, value in self._info.items()}
        info["legal_moves"] = [] if (state := self._env.state()).outcome else state.legal_moves()
        return info | ({"move_costs": _costs(self._asked_values)} if self._has_costs else {})

    def _values(self) -> dict[str, float]:
        """Each legal move's win probability, with best play beside these partners after it."""
        if not self._has_costs or (state := self._env.state()).outcome:
            return {}
        evaluator, seat = self._evaluator(), self._info.get("own_seat", NOBODY)
        talk = np.array([self._proposal]), np.array([self._info.get("advice_left", 0)])
        (values,) = evaluator.action_values(seat, evaluator.graph.find(state.row[None]), *talk)
        return {self.game.action_names[action]: float(values[action]) for action in np.flatnonzero(state.action_mask())}

    def _evaluator(self) -> Evaluator:
        game, seat = self.game, self._info.get("own_seat", NOBODY)
        clockwise = np.roll(self._info["partner_ids"], -seat)[1:].tolist() if seat != NOBODY else []
        if (key := (seat, *clockwise)) not in self._evaluators:
            graph = solved(game).graph
            partners = [TabularPolicy(self._env.partner_agents[each], game, graph) for each in clockwise]
            self._evaluators[key] = Evaluator(game, graph, partners, [seat], self._advice)
        return self._evaluators[key]

    def state(self) -> State:
        """A copy of the position."""
        return self._env.state()

    def render(self) -> Any:
        return self._env.render()


def _costs(values: dict[str, float]) -> dict[str, float]:
    best = max(values.values(), default=0.0)
    return {move: best - value if best - value > TIE else 0.0 for move, value in values.items()}
