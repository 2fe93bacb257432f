"""Every ruling on Healing Mountain, and every worked example of its guide."""

import pytest
from reference.mountain import ACTION_NAMES, CARDS, WEATHERS

import hm_envs


def cards(stride=0, dash=0, rest=0):
    return {"stride": stride, "dash": dash, "rest": rest}


def skies(calm=0, gust=0, tailwind=0):
    return {"calm": calm, "gust": gust, "tailwind": tailwind}


def play(state, moves):
    for move in moves.split(", "):
        state.apply(move)
    return state


def shows(state, **expected):
    public = state.public_state()
    assert {key: public[key] for key in expected} == expected


def opening(players=3, **rules):
    """The opening that the interface shows as its example."""
    state = hm_envs.make_game("mountain", players=players, rules=rules).initial_state()
    return play(state, "draw stride, draw stride, draw dash, draw rest, draw dash, draw rest, draw calm, draw gust")


def navigator(weather="calm", **changes):
    """The Navigator's decision in round 5, with every kind of card in the hand."""
    table = {
        "outcome": None,
        "seat": 1,
        "role": "navigator",
        "round": 5,
        "position": 0,
        "carrying": False,
        "preparation": 8,
        "weather": weather,
        "forecast": skies(calm=1),
        "hand": cards(2, 1, 1),
        "supply": cards(0, 1, 1),
        "action_discards": cards(1, 2, 1),
        "weather_discards": skies(1, 2, 1),
    }
    return hm_envs.make_game("mountain").state_from(table | changes)


def settle(state):
    while state.is_chance:
        state.apply(next(iter(state.chance_outcomes())))
    return state


def play_round(state, move):
    """One round in which only the Navigator's move matters."""
    state.apply(state.legal_moves()[0])
    state.apply(move)
    if state.public_state()["role"] == "steward":
        state.apply(state.legal_moves()[0])
    return settle(state)


def at_round_nine(**changes):
    """The Scout's decision after eight cards were played, so that the supply is empty."""
    table = {
        "seat": 0,
        "role": "scout",
        "round": 9,
        "weather": None,
        "supply": cards(),
        "action_discards": cards(2, 3, 3),
        "weather_discards": skies(2, 3, 3),
    }
    return navigator(**table | changes)


def test_action_names():
    assert tuple(hm_envs.make_game("mountain").action_names) == ACTION_NAMES


def test_the_opening_is_the_example_of_the_interface():
    assert opening().public_state() == {
        "outcome": None,
        "seat": 1,
        "role": "scout",
        "round": 1,
        "position": 0,
        "carrying": False,
        "preparation": 8,
        "weather": None,
        "forecast": skies(1, 1, 0),
        "hand": cards(2, 1, 1),
        "supply": cards(0, 1, 1),
        "action_discards": cards(),
        "weather_discards": skies(),
    }


def test_the_assumed_mix_is_even():
    rules = hm_envs.make_game("mountain").rules
    assert [getattr(rules, f"{kind}_cards") for kind in CARDS + WEATHERS] == [4, 4, 4, 3, 3, 3]


def test_the_mix_is_a_rule_setting():
    state = hm_envs.make_game("mountain", rules={"stride_cards": 6, "dash_cards": 2}).initial_state()
    assert state.chance_outcomes() == pytest.approx({"draw stride": 6 / 12, "draw dash": 2 / 12, "draw rest": 4 / 12})


@pytest.mark.parametrize(
    ("players", "seats"),
    [
        (1, [(0, 0, 0)] * 4),
        (2, [(1, 0, 1), (0, 1, 0)] * 2),
        (3, [(1, 0, 2), (2, 1, 0), (0, 2, 1), (1, 0, 2)]),
    ],
)
def test_seat_zero_leads_first_and_the_lead_passes_to_the_scout(players, seats):
    state = opening(players)
    for round_seats in seats:
        for role, seat in zip(("scout", "navigator", "steward"), round_seats, strict=True):
            shows(state, role=role, seat=seat)
            assert state.seat == seat
            # The last legal move but Pause is a card, so every round has a Steward step.
            state.apply([move for move in state.legal_moves() if move != "pause"][-1])
        settle(state)


def test_a_decision_picks_a_kind_not_a_slot():
    assert navigator().legal_moves() == ["play stride", "play dash", "play rest", "pause"]


def test_one_legal_choice_is_still_a_step():
    state = play(opening(), "weather gust, pause, draw calm")
    shows(state, role="scout", forecast=skies(calm=2))
    assert state.legal_moves() == ["weather calm"]
    state = play(navigator(supply=cards(rest=2)), "play stride")
    assert state.legal_moves() == ["take rest"]


def test_the_unchosen_weather_stays_and_its_partner_comes_only_when_the_round_closes():
    state = play(opening(), "weather gust")
    shows(state, role="navigator", weather="gust", forecast=skies(calm=1))
    play(state, "play stride, take dash")
    shows(state, drawing="supply", weather="gust", hand=cards(1, 2, 1), action_discards=cards(stride=1))
    play(state, "draw stride")
    shows(state, drawing="forecast", weather=None, weather_discards=skies(gust=1), supply=cards(1, 0, 1), round=1)
    play(state, "draw tailwind")
    shows(state, role="scout", round=2, forecast=skies(1, 0, 1))


@pytest.mark.parametrize(("weather", "change"), [("calm", 0), ("gust", 1), ("tailwind", -1)])
@pytest.mark.parametrize(
    ("move", "carrying", "start", "end", "cost"),
    [
        ("play stride", False, 1, 2, 1),
        ("play stride", True, 3, 2, 2),
        ("play dash", False, 1, 3, 3),
        ("play dash", True, 3, 1, 5),
    ],
)
def test_weather_changes_only_the_first_edge(weather, change, move, carrying, start, end, cost):
    state = play(navigator(weather, carrying=carrying, position=start), move)
    shows(state, position=end, preparation=8 - cost - change)


def test_a_return_dash_in_tailwind_costs_four():
    state = play(navigator("tailwind", carrying=True, position=4, preparation=4), "play dash")
    shows(state, position=2, preparation=0)


def test_a_return_stride_in_gust_costs_three():
    state = play(navigator("gust", carrying=True, position=4, preparation=3), "play stride")
    shows(state, position=3, preparation=0)


def test_that_stride_is_illegal_with_two_and_spends_nothing():
    state = navigator("gust", carrying=True, position=4, preparation=2)
    before = state.copy()
    assert state.legal_moves() == ["play rest", "pause"]
    with pytest.raises(hm_envs.IllegalMoveError, match="that Stride costs 3 and you have 2"):
        state.apply("play stride")
    assert state == before


def test_tailwind_stops_at_zero_for_the_edge_and_never_pays_for_the_rest():
    state = play(opening(tailwind_saving=3), "weather gust, pause, draw tailwind, weather tailwind")
    shows(play(state.copy(), "play stride"), preparation=8)
    shows(play(state, "play dash"), preparation=6)


def test_a_dash_is_not_shortened_to_what_the_table_can_pay():
    assert navigator(preparation=2).legal_moves() == ["play stride", "play rest", "pause"]


@pytest.mark.parametrize(("carrying", "start", "end", "cost"), [(False, 3, 4, 2), (True, 1, 0, 3)])
def test_a_dash_of_one_edge_still_pays_for_coordination(carrying, start, end, cost):
    state = play(navigator(carrying=carrying, position=start), "play dash")
    shows(state, position=end, preparation=8 - cost, carrying=True)


def test_the_lift_is_automatic_and_free():
    state = play(navigator(position=3, preparation=1), "play stride")
    shows(state, position=4, carrying=True, preparation=0, round=5, role="steward")


@pytest.mark.parametrize("weather", WEATHERS)
@pytest.mark.parametrize(
    ("move", "before", "after"), [("play rest", 2, 5), ("play rest", 7, 8), ("pause", 0, 1), ("pause", 8, 8)]
)
def test_rest_and_pause_ignore_weather_and_stop_at_the_cap(weather, move, before, after):
    shows(play(navigator(weather, preparation=before), move), preparation=after, position=0)


def test_rest_is_legal_at_full_preparation():
    shows(play(navigator(), "play rest"), preparation=8, role="steward", action_discards=cards(1, 2, 2))


def test_resting_in_a_gust_keeps_a_tailwind():
    state = play(opening(), "weather calm, pause, draw tailwind, weather gust, play rest, take rest")
    assert "weather tailwind" in settle(state).legal_moves()


def test_pause_has_no_steward_step_but_spends_the_round_and_its_weather():
    state = play(opening(), "weather gust, pause")
    shows(state, drawing="forecast", weather_discards=skies(gust=1))
    shows(settle(state), role="scout", round=2, hand=cards(2, 1, 1), supply=cards(0, 1, 1), action_discards=cards())


def test_the_supply_runs_out_only_in_round_nine_and_nothing_is_reshuffled():
    # Free flight on a long route makes every card playable without ending the game.
    state = opening(distance=8, outward_cost=0, return_cost=0, dash_cost=0, gust_cost=0)
    sizes = []
    for _ in range(8):
        hand = state.public_state()["hand"]
        play_round(state, "play " + next(kind for kind in ("rest", "stride", "dash") if hand[kind]))
        sizes.append(sum(state.public_state()["supply"].values()))
    assert sizes == [2, 2, 2, 2, 2, 2, 1, 0]


def test_a_card_played_with_an_empty_supply_has_no_steward_step():
    shows(play(at_round_nine(), "weather calm, play rest"), outcome="lost", hand=cards(2, 1, 0))


def test_the_winning_move_is_followed_by_the_stewards_step():
    state = play(navigator(carrying=True, position=1), "play stride")
    shows(state, position=0, outcome=None, role="steward")
    settle(play(state, "take rest"))
    shows(state, outcome="won", seat=None, role=None, round=5)
    assert state.legal_moves() == []


def test_a_return_in_round_nine_wins():
    shows(play(at_round_nine(carrying=True, position=1), "weather calm, play stride"), outcome="won", round=9)


def test_round_nine_gets_its_replenishment():
    state = at_round_nine(supply=cards(rest=1), action_discards=cards(2, 3, 2))
    shows(play(state, "weather calm, play stride"), outcome=None, role="steward")
    shows(play(state, "take rest"), outcome="lost", hand=cards(1, 1, 2))


def test_a_hopeless_game_goes_on_to_round_nine_whose_forecast_holds_one_card():
    state = opening()
    for number in range(1, 10):
        shows(state, outcome=None, round=number)
        assert sum(state.public_state()["forecast"].values()) == (1 if number == 9 else 2)
        play_round(state, "pause")
    # At Camp, but without the mountain.
    shows(state, outcome="lost", round=9, position=0, seat=None, role=None, weather_discards=skies(3, 3, 3))


@pytest.mark.parametrize(("key", "value"), [("rounds", 10), ("preparation", 9)])
def test_more_rounds_than_weather_or_a_start_above_the_cap_is_an_error(key, value):
    with pytest.raises(hm_envs.RulesError, match=key):
        hm_envs.make_game("mountain", rules={key: value})
