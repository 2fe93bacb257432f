"""What each game tells a table: facts for the board, effects of moves, endings and typed draws."""

import json
import random
import re
from collections.abc import Iterator

import numpy as np
import pytest

from hm_envs.engine.core import Array
from hm_envs.engine.game import Game
from hm_envs.engine.registry import make_game
from hm_envs.engine.state import State
from hm_envs.errors import PositionError, UnknownMoveError


def positions(game: Game, seed: int, style: str | None = None) -> Iterator[State]:
    """Every position of one game, played at random or by a rule of thumb."""
    rng, state = random.Random(seed), game.initial_state()
    while True:
        yield state.copy()
        if state.outcome:
            return
        moves = state.legal_moves() or list(state.chance_outcomes())
        if style and not state.is_chance:
            liked = int(game.style_picks(style, np.array([row(state)]))[0])
            moves = [name for action, name in enumerate(game.action_names) if liked >> action & 1]
        state.apply(rng.choice(moves))


def row(state: State) -> Array:
    return state.game.row_from(state.public_state())


def effect(state: State, move: str) -> str:
    return state.game.presenter.effect(row(state), state.game.action_names.index(move))


def after(state: State, *moves: str) -> State:
    state = state.copy()
    for move in moves:
        state.apply(move)
    return state


@pytest.mark.parametrize("name", ["mountain", "bridge"])
def test_every_rule_key_has_help(name: str) -> None:
    game = make_game(name)
    assert all(key.help for key in game.rule_keys.values())
    assert set(game.rule_keys) == set(game.rules_type.model_fields) >= set(game.deck_keys)


@pytest.mark.parametrize("name", ["mountain", "bridge"])
def test_every_position_can_be_told_and_no_ending_blames_the_story(name: str) -> None:
    game, outcomes = make_game(name), set()
    for seed, style in enumerate([None, *game.styles] * 2):
        for state in positions(game, seed, style):
            before = row(state).copy()
            facts, ending = game.presenter.facts(before), game.presenter.ending(before)
            assert json.loads(json.dumps(facts)) == facts
            assert all(game.presenter.effect(before, game.action_names.index(move)) for move in state.legal_moves())
            assert (before == row(state)).all()
            assert bool(ending) == bool(state.outcome)
            assert not re.search("Hanuman|Nala|army|fail", ending)
        outcomes.add(state.outcome)
    assert outcomes == {"won", "lost"}


@pytest.mark.parametrize("players", [1, 2, 3])
def test_mountain_facts_agree_with_play(players: int) -> None:
    game = make_game("mountain", players, {"gust_cost": 2, "tailwind_saving": 3, "dash_cost": 2})
    flights = 0
    for state in (state for seed in range(5) for state in positions(game, seed) if state.seat is not None):
        table, facts = state.public_state(), game.presenter.facts(row(state))
        assert facts["roles"][game.presenter.role(row(state))] == state.seat
        assert facts["action_stock"] + sum(sum(table[p].values()) for p in ("hand", "supply", "action_discards")) == 12
        assert facts["reach"] == {"stride": 1, "dash": 2}
        assert facts["weather_stock"] == max(0, 8 - table["round"])
        for move in {"play stride", "play dash"} & set(state.legal_moves()):
            paid = table["preparation"] - after(state, move).public_state()["preparation"]
            assert facts["costs"][table["weather"]][move.split()[1]] == paid
            assert effect(state, move).startswith(f"costs {paid or 'nothing'}, ")
            flights += 1
    assert flights > 10


def test_mountain_effects_give_real_costs_and_gains() -> None:
    cards = ("stride", "dash", "dash", "rest", "rest", "stride", "gust", "tailwind")
    state = after(make_game("mountain", rules={"distance": 2}).initial_state(), *(f"draw {card}" for card in cards))
    assert effect(state, "weather gust") == "Stride costs 2, Dash 4"
    state.apply("weather tailwind")
    assert effect(state, "play stride") == "costs nothing, to space 1"
    assert effect(state, "play dash") == "costs 2, to the Mountain"
    assert effect(state, "pause") == "gains nothing, leaving 8 preparation"
    state.apply("play dash")
    assert effect(state, "take rest") == "hand then holds 2 Rest"
    state = after(state, "take rest", "draw dash", "draw calm", "weather calm")
    assert effect(state, "play rest") == "gains 2, leaving 8 preparation"
    assert effect(state, "play dash") == "costs 5, to Camp"


@pytest.mark.parametrize("players", [2, 3, 4])
def test_bridge_counters_name_the_seats_that_go_on_to_act(players: int) -> None:
    game = make_game("bridge", players, {"actions_per_day": 3, "commitments": [0, 0, 0, 0, 6]})
    decisions = [state for state in positions(game, 0) if state.seat is not None]
    assert len(decisions) == 15
    for taken, state in enumerate(decisions):
        facts, first = game.presenter.facts(row(state)), taken - taken % 3
        assert facts["counters"] == [today.seat for today in decisions[first : first + 3]]
        assert facts["counters_spent"] == taken % 3


def test_bridge_effects_give_real_costs_and_warn_of_a_missed_commitment() -> None:
    state = make_game("bridge", rules={"windows": "teaching", "commitments": [1, 2, 0, 4, 6]}).deal(0)
    assert effect(state, "collect 2 stone") == "depot then holds 5 stone and 3 timber"
    state.apply("deliver 2 stone 2 timber")
    assert effect(state, "build timber") == "costs 1 stone and 2 timber, builds span 1"
    state = after(state, "build stone", "check 1", "pass")
    assert effect(state, "supply 1") == "costs 1 timber, convoy to space 1"
    assert effect(state, "pass") == "spends a counter, misses today's commitment"
    assert "due at space 1 by the end of day 1, and stood at 0" in state.game.presenter.ending(
        row(after(state, "pass"))
    )


def test_a_bridge_position_may_leave_out_the_reserve() -> None:
    game = make_game("bridge", rules={"windows": "teaching"})
    for state in (state for state in positions(game, 0, next(iter(game.styles))) if not state.is_chance):
        table = {key: value for key, value in state.public_state().items() if key != "reserve"}
        assert game.state_from(table) == state
    with pytest.raises(PositionError, match=r"add up to \d+ timber, and the game has 16"):
        game.state_from(table | {"provisions_used": 16})


def test_fixing_the_deal_keeps_the_other_rules_and_the_position() -> None:
    game, deal = make_game("bridge", 3, {"spans": 5}), "windows open_road grove quarry measuring carrying"
    fixed = game.with_deal(deal)
    assert (fixed.players, fixed.rules.spans, fixed.chance_names) == (3, 5, (deal,))
    assert fixed.deal(0).public_state() == after(game.initial_state(), deal).public_state()
    assert make_game("mountain").with_deal("draw gust") == make_game("mountain")


@pytest.mark.parametrize(
    ("name", "typed", "outcome"),
    [
        ("mountain", " Gust ", "draw gust"),
        ("mountain", "d", "draw dash"),
        ("mountain", "draw tail", "draw tailwind"),
        (
            "bridge",
            "Open road, Grove, Quarry, Measuring, Carrying",
            "windows open_road grove quarry measuring carrying",
        ),
        ("bridge", "g o q c m", "windows grove open_road quarry carrying measuring"),
        ("bridge", "windows c m open_road q g", "windows carrying measuring open_road quarry grove"),
    ],
)
def test_a_draw_is_read_from_what_people_type(name: str, typed: str, outcome: str) -> None:
    assert make_game(name).presenter.read_draw(typed) == outcome


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("mountain", "gsut", "did you mean 'gust'"),
        ("mountain", "", "choose from stride"),
        ("bridge", "q g c m", "once each"),
        ("bridge", "q q c m o", "once each"),
        ("bridge", "qaurry g c m o", "did you mean 'quarry'"),
    ],
)
def test_a_mistyped_draw_is_refused_with_a_way_out(name: str, typed: str, message: str) -> None:
    with pytest.raises(UnknownMoveError, match=message):
        make_game(name).presenter.read_draw(typed)
