"""The text and picture views show every kind of position, under the smallest and the largest rules."""

import random

import numpy as np
import pytest

import hm_envs
from hm_envs.games import canvas

LARGEST = {
    "mountain": {
        **{"rounds": 30, "distance": 12, "preparation": 30, "preparation_cap": 30},
        **{"hand_size": 8, "supply_size": 6, "forecast_size": 6},
        **{f"{kind}_cards": 20 for kind in ("stride", "dash", "rest", "calm", "gust", "tailwind")},
    },
    "bridge": {
        **{"spans": 12, "actions_per_day": 12, "commitments": [0, 0, 0, 0, 12]},
        **{"stone": 60, "timber": 60, "depot_capacity": 30, "front_capacity": 30},
        "windows": ["none", "grove", "quarry", "none", "open_road"],
    },
}
SMALLEST = {
    "mountain": {"rounds": 1, "distance": 1, "preparation": 0, "preparation_cap": 0, "hand_size": 1, "supply_size": 0},
    "bridge": {"spans": 1, "actions_per_day": 1, "stone": 0, "timber": 0, "depot_stone": 0, "depot_timber": 0},
}
# The favourite moves win these whatever the deal.
SHORT = {"mountain": {"distance": 1, "stride_cards": 12, "dash_cards": 0, "rest_cards": 0}, "bridge": {"spans": 1}}
FAVOURITES = ("supply 1", "check 1", "build stone", "deliver 2 stone 2 timber", "play stride")

both_games = pytest.mark.parametrize("name", ["mountain", "bridge"])


def history(game, choose):
    """Every state of one play, chance states included."""
    states = [game.initial_state()]
    while states[-1].outcome is None:
        state = states[-1].copy()
        state.apply(choose(list(state.chance_outcomes()) if state.is_chance else state.legal_moves()))
        states.append(state)
    return states


def colour_at(picture, x, y):
    return "#{:02x}{:02x}{:02x}".format(*picture[round(y), round(x)])


@pytest.fixture
def written(monkeypatch):
    """Gives a state's picture, and where each piece of text in it was written."""
    places, write = {}, canvas.Canvas.text

    def spy(self, at, words, *more):
        places.setdefault(words, []).append(at)
        write(self, at, words, *more)

    def draw(state):
        places.clear()
        return state.picture(), dict(places)

    monkeypatch.setattr(canvas.Canvas, "text", spy)
    return draw


def eager(moves):
    return next((move for move in FAVOURITES if move in moves), moves[0])


def idle(moves):
    return next((move for move in ("pass", "pause") if move in moves), moves[0])


@both_games
@pytest.mark.parametrize("variant", [{}, SMALLEST, LARGEST], ids=["published", "smallest", "largest"])
def test_every_state_fits_a_terminal_and_a_video_frame(name, variant, written):
    game = hm_envs.make_game(name, rules=variant.get(name, {}))
    states = history(game, random.Random(0).choice)
    for text in [game.explain_rules(), *map(str, states)]:
        assert text.isascii()
        assert "None" not in text
        assert max(map(len, text.splitlines())) <= 80
    for state in [*states[:: len(states) // 5 + 1], states[-1]]:
        picture, places = written(state)
        assert (picture.shape, picture.dtype) == ((480, 768, 3), np.uint8)
        assert str(state).splitlines()[-1] in places
        assert all(0 < x < 768 and 0 < y < 480 for each in places.values() for x, y in each)
        assert colour_at(picture, 2, 2) == {None: canvas.INK, "won": canvas.GREEN, "lost": canvas.RUST}[state.outcome]


def test_mountains_picture_shows_the_marker_the_preparation_the_cards_and_who_decides(written):
    states = history(hm_envs.make_game("mountain", rules={"rounds": 5}), random.Random(1).choice)
    decisions = [state for state in states if state.seat is not None]
    for state in decisions:
        (picture, places), table = written(state), state.public_state()
        route = [places[str(space)][0] for space in range(5)]
        marked = [space for space, (x, y) in enumerate(route) if colour_at(picture, x - 9, y) == canvas.GOLD]
        assert marked == [table["position"]]
        track = [colour_at(picture, 400 + cell * 362 / 8, 279) == canvas.TEAL for cell in range(8)]
        assert track == [cell < table["preparation"] for cell in range(8)]
        for role, pile in (("scout", "forecast"), ("navigator", "hand"), ("steward", "supply")):
            ((left, y),) = places[pile.title()]
            assert (colour_at(picture, left + 90, y) == canvas.GLOW) == (table["role"] == role)
            counts = sorted((x, int(text[2:])) for text in places if text.startswith("x ") for x, _ in places[text])
            assert [n for x, n in counts if left < x < left + 230] == [n for n in table[pile].values() if n]
    assert len({state.public_state()["position"] for state in decisions}) > 1


def test_bridges_picture_shows_the_spans_the_checks_the_convoy_and_the_stocks(written):
    state = hm_envs.make_game("bridge", rules={"windows": "teaching"}).deal(0)
    for move in ("deliver 2 stone 2 timber", "build stone", "check 1", "supply 1", "collect 3 stone"):
        state.apply(move)
        (picture, places), table = written(state), state.public_state()
        middles = [45, *(90 + 98 * (space + 0.5) for space in range(6))]
        assert [colour_at(picture, x + 3, 112) == canvas.RUST for x in middles].index(True) == table["convoy"]
        assert sum(colour_at(picture, x + 6, 141) == "#b4bcc4" for x in middles[1:]) == len(table["spans"])
        assert sum(colour_at(picture, x, 173) == canvas.GREEN for x in middles[1:]) == table["checked"]
        for area in ("reserve", "depot", "front"):
            ((x, _),) = places[area.title()]
            for y, material in ((275, "stone"), (303, "timber")):
                assert (x + 21, y) in places[str(table[area][material])]


@both_games
def test_every_move_changes_both_views(name):
    states = history(hm_envs.make_game(name, rules=SHORT[name]), eager)
    assert len({str(state) for state in states}) == len(states)
    assert len({state.picture().tobytes() for state in states}) == len(states)


@both_games
@pytest.mark.parametrize(("choose", "ending"), [(eager, "Won: "), (idle, "Lost: this plan ")])
def test_an_ending_speaks_of_the_plan_and_not_of_the_story(name, choose, ending):
    text = str(history(hm_envs.make_game(name, rules=SHORT[name]), choose)[-1])
    assert text.splitlines()[-1].startswith(ending)
    assert not any(word in text for word in ("Hanuman", "Nala", "army", "fail", "Seat"))


def test_mountain_text_shows_the_route_the_decision_and_the_stocks():
    state = hm_envs.make_game("mountain", players=3).deal(0)
    for part in ("Round 1 of 9", "Camp [0]--1--2--3--4 Mountain", "Seat 2, as Scout", "6 face down", "7 face down"):
        assert part in str(state)
    state.apply(state.legal_moves()[0])
    assert "Seat 1, as Navigator" in str(state)
    assert "7 face down" in str(state)


def test_bridge_text_shows_the_spans_the_decision_and_the_limits():
    state = hm_envs.make_game("bridge", players=3, rules={"windows": "teaching"}).deal(0)
    assert "Seat 1: take action 1 of 5" in str(state)
    assert "collect 4 stone or 2 timber, deliver 4, check 2, supply 2" in str(state)
    for move in ("deliver 2 stone 2 timber", "build stone", "check 1", "supply 1", "pass"):
        state.apply(move)
    for part in ("Shore [S+][  ]", "at space 1 of 6", "> Day 2", "Seat 2: take action 1 of 5", "2 stone or 4 timber"):
        assert part in str(state)


@both_games
def test_every_rule_number_reaches_the_explanation(name):
    base = {"mountain": {"rounds": 8, "preparation": 7}, "bridge": {}}[name]
    game = hm_envs.make_game(name, rules=base)
    for key, value in game.rules.model_dump().items():
        if isinstance(value, int):
            variant = hm_envs.make_game(name, rules={**base, key: value + 1})
            assert variant.explain_rules() != game.explain_rules(), key


def test_the_explanation_names_every_mountain_move():
    game = hm_envs.make_game("mountain")
    assert all(f"'{move}'" in game.explain_rules() for move in game.action_names)
