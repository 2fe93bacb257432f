"""What must hold in every position of either game under the published rules."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.bridge import SHORTEST_WIN

import hm_envs

seeded = settings(max_examples=50, derandomize=True, database=None, deadline=None)
PLAYERS = {"mountain": (1, 3), "bridge": (2, 4)}


@st.composite
def histories(draw, name):
    """A game, and every state of one play of it from before the deal to the end."""
    game = hm_envs.make_game(name, players=draw(st.integers(*PLAYERS[name])))
    rng = draw(st.randoms(use_true_random=True))
    script = []
    if name == "bridge" and draw(st.booleans()):
        # Random play ends on day 2, so half the games start along a winning line.
        script = ["windows quarry grove carrying measuring open_road", *SHORTEST_WIN[: draw(st.integers(8, 22))]]
    states = [game.initial_state()]
    while states[-1].outcome is None:
        state = states[-1].copy()
        state.apply(script.pop(0) if script else rng.choice(state.legal_moves() or list(state.chance_outcomes())))
        states.append(state)
    return game, states


either_game = st.one_of(histories("mountain"), histories("bridge"))


@seeded
@given(histories("bridge"))
def test_sixteen_stone_and_sixteen_timber(history):
    for state in history[1]:
        table = state.public_state()
        stone_led, timber_led = table["spans"].count("stone"), table["spans"].count("timber")
        spent = {"stone": 2 * stone_led + timber_led, "timber": stone_led + 2 * timber_led + table["provisions_used"]}
        for material in spent:
            piles = [table[area][material] for area in ("reserve", "depot", "front")]
            assert min(piles) >= 0
            assert sum(piles) + spent[material] == 16
        assert sum(table["depot"].values()) <= 8
        assert sum(table["front"].values()) <= 6
        assert 0 <= table["convoy"] <= table["checked"] <= len(table["spans"]) <= 6


@seeded
@given(histories("mountain"))
def test_twelve_action_cards_and_nine_weather_cards(history):
    # The stocks are concealed, so they show only in the odds of a draw.
    for state in history[1]:
        table = state.public_state()
        actions = {
            kind: 4 - table["hand"][kind] - table["supply"][kind] - table["action_discards"][kind]
            for kind in table["hand"]
        }
        weathers = {
            kind: 3 - table["forecast"][kind] - table["weather_discards"][kind] - (table["weather"] == kind)
            for kind in table["forecast"]
        }
        assert min(*actions.values(), *weathers.values()) >= 0
        if state.is_chance:
            stock = weathers if table["drawing"] == "forecast" else actions
            odds = {f"draw {kind}": count / sum(stock.values()) for kind, count in stock.items() if count}
            assert state.chance_outcomes() == pytest.approx(odds)
        elif table["role"] == "scout":
            assert sum(table["hand"].values()) == 4
            assert sum(table["supply"].values()) == min(2, 8 - sum(table["action_discards"].values()))
            assert sum(table["weather_discards"].values()) == table["round"] - 1
            assert sum(table["forecast"].values()) == min(2, 10 - table["round"])
        assert 0 <= table["preparation"] <= 8
        assert 0 <= table["position"] <= 4


@seeded
@given(either_game)
def test_a_state_is_a_decision_a_chance_or_an_ending(history):
    for state in history[1]:
        assert [bool(state.legal_moves()), state.is_chance, state.outcome is not None].count(True) == 1
        assert (state.seat is not None) == bool(state.legal_moves())


@seeded
@given(either_game)
def test_json_round_trip(history):
    game, states = history
    previous = None
    for state in states:
        loaded = hm_envs.State.from_json(state.to_json())
        assert loaded == state
        assert loaded != previous
        assert loaded.public_state() == state.public_state()
        assert loaded.legal_moves() == state.legal_moves()
        assert game.state_from(json.loads(json.dumps(state.public_state()))) == state
        previous = state


@seeded
@given(either_game)
def test_illegal_moves_change_nothing(history):
    game, states = history
    for state in states:
        before = state.copy()
        legal = state.legal_moves()
        for move in game.action_names:
            if move not in legal:
                with pytest.raises(hm_envs.IllegalMoveError):
                    state.apply(move)
        with pytest.raises(hm_envs.UnknownMoveError):
            state.apply("fly home")
        assert state == before


@seeded
@given(either_game)
def test_every_legal_move_is_accepted_and_leaves_the_original_of_a_copy_alone(history):
    for state in history[1]:
        before = state.public_state()
        for move in state.legal_moves():
            after = state.copy()
            after.apply(move)
            assert after != state
        assert state.public_state() == before
