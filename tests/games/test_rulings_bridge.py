"""Every ruling on Bridge to Lanka, every worked example of its guide, and a shortest win."""

import pytest
from reference.bridge import ACTION_NAMES, SHORTEST_WIN, TEACHING

import hm_envs

NO_COMMITMENTS = [0, 0, 0, 0, 6]


def pile(stone, timber):
    return {"stone": stone, "timber": timber}


def play(state, moves):
    for move in moves.split(", ") if isinstance(moves, str) else moves:
        state.apply(move)
    return state


def shows(state, **expected):
    public = state.public_state()
    assert {key: public[key] for key in expected} == expected


def start(players=2, **rules):
    return hm_envs.make_game("bridge", players=players, rules={"windows": "teaching"} | rules).deal(0)


def under(window, **rules):
    """A game that opens with this window and has no other."""
    return start(windows=[window, "none", "none", "none", "none"], **rules)


def worksite(window):
    """Day 4 under this window: four spans built, and no limit but the day's binds a Check or a Supply of three."""
    state = start(
        windows=["none", "none", "none", window, "none"],
        commitments=NO_COMMITMENTS,
        depot_stone=4,
        depot_timber=4,
    )
    play(state, "deliver 2 stone 2 timber, build stone, deliver 2 stone 2 timber, build timber, collect 3 stone")
    play(state, "collect 3 timber, deliver 2 stone 2 timber, build stone, build timber, deliver 1 stone 1 timber")
    return play(state, ["pass"] * 5)


def moves(state, verb):
    return [move for move in state.legal_moves() if move.startswith(verb)]


def refuses(state, move):
    before = state.copy()
    assert move not in state.legal_moves()
    with pytest.raises(hm_envs.IllegalMoveError):
        state.apply(move)
    assert state == before


def test_action_names():
    assert tuple(hm_envs.make_game("bridge").action_names) == ACTION_NAMES


def test_the_opening_is_the_example_of_the_interface():
    assert start().public_state() == {
        "outcome": None,
        "seat": 0,
        "day": 1,
        "actions_taken": 0,
        "windows": ["quarry", "grove", "carrying", "measuring", "open_road"],
        "reserve": pile(13, 13),
        "depot": pile(3, 3),
        "front": pile(0, 0),
        "spans": [],
        "checked": 0,
        "convoy": 0,
        "provisions_used": 0,
    }


def test_the_shuffle_deals_120_orders_evenly():
    outcomes = hm_envs.make_game("bridge").initial_state().chance_outcomes()
    assert list(outcomes.values()) == pytest.approx([1 / 120] * 120)
    assert all(sorted(name.split()[1:]) == sorted(TEACHING) for name in outcomes)


@pytest.mark.parametrize(
    ("players", "seats"),
    [(2, "01010 10101 01010 10101 01010"), (3, "01201 12012 20120 01201 12012"), (4, "01230 12301 23012 30123 01230")],
)
def test_the_acting_seat_is_day_plus_action(players, seats):
    state = start(players, commitments=NO_COMMITMENTS)
    for seat in seats.replace(" ", ""):
        assert state.seat == int(seat)
        state.apply("pass")
    assert state.seat is None


@pytest.mark.parametrize(
    ("window", "stone", "timber"), [("none", 3, 3), ("quarry", 4, 2), ("grove", 2, 4), ("carrying", 3, 3)]
)
def test_quarry_and_grove_raise_one_limit_and_lower_the_other(window, stone, timber):
    state = under(window, depot_stone=0, depot_timber=0)
    assert moves(state, "collect") == [
        *(f"collect {n} stone" for n in range(1, stone + 1)),
        *(f"collect {n} timber" for n in range(1, timber + 1)),
    ]


def test_a_collect_takes_one_material_only():
    shows(play(start(), "collect 2 stone"), reserve=pile(11, 13), depot=pile(5, 3))
    with pytest.raises(hm_envs.UnknownMoveError):
        start().apply("collect 1 stone 1 timber")


def test_a_reserve_can_run_out():
    state = start(stone=4)
    refuses(state, "collect 2 stone")
    play(state, "collect 1 stone")
    assert moves(state, "collect") == ["collect 1 timber"]


def test_nothing_is_clipped_to_fit():
    state = start()
    refuses(state, "collect 3 stone")  # the depot has room for two
    refuses(state, "deliver 4 stone 0 timber")  # and holds three stone
    play(state, "deliver 2 stone 2 timber, collect 2 stone")
    refuses(state, "deliver 3 stone 0 timber")  # the front has room for two
    shows(play(state, "deliver 2 stone 0 timber"), front=pile(4, 2), actions_taken=3)


def test_only_carrying_delivers_five():
    refuses(under("none"), "deliver 3 stone 2 timber")
    shows(play(under("carrying"), "deliver 3 stone 2 timber"), front=pile(3, 2), depot=pile(0, 1))


@pytest.mark.parametrize(("method", "left"), [("stone", pile(0, 1)), ("timber", pile(1, 0))])
def test_a_build_pays_from_the_front(method, left):
    state = start()
    refuses(state, f"build {method}")
    play(state, f"deliver 2 stone 2 timber, build {method}")
    shows(state, front=left, spans=[method], checked=0, reserve=pile(13, 13))


def test_there_is_no_site_after_the_last():
    state = play(start(spans=1), "deliver 2 stone 2 timber, deliver 1 stone 1 timber, build stone")
    refuses(state, "build timber")


@pytest.mark.parametrize(("window", "limit"), [("none", 2), ("measuring", 3), ("open_road", 2)])
def test_only_measuring_checks_three_and_a_check_spends_no_material(window, limit):
    state = worksite(window)
    assert moves(state, "check") == [f"check {n}" for n in range(1, limit + 1)]
    shows(play(state, f"check {limit}"), checked=limit, front=pile(1, 1), actions_taken=16)


@pytest.mark.parametrize(("window", "limit"), [("none", 2), ("measuring", 2), ("open_road", 3)])
def test_only_open_road_supplies_three_and_any_supply_costs_one_timber(window, limit):
    state = play(worksite(window), "check 2, check 2")
    assert moves(state, "supply") == [f"supply {n}" for n in range(1, limit + 1)]
    shows(play(state, f"supply {limit}"), convoy=limit, front=pile(1, 0), provisions_used=1)
    refuses(state, "supply 1")  # a checked span lies ahead, but no timber is left


def test_a_bonus_needs_the_earlier_steps():
    refuses(under("measuring"), "check 1")
    state = worksite("open_road")
    refuses(state, "supply 1")
    refuses(play(state, "check 1"), "supply 2")


def test_a_window_lasts_one_day():
    state = play(under("carrying"), ["pass"] * 4)
    assert "deliver 3 stone 2 timber" in state.legal_moves()
    refuses(play(state, "pass"), "deliver 3 stone 2 timber")


def test_pass_only_spends_a_counter():
    before = start().public_state()
    assert play(start(), "pass").public_state() == before | {"actions_taken": 1, "seat": 1}


def test_one_legal_choice_is_still_a_step():
    state = start(stone=3, timber=3, front_capacity=3)
    play(state, "deliver 3 stone 0 timber")
    for taken in range(1, 10):
        shows(state, actions_taken=taken)
        assert state.legal_moves() == ["pass"]
        state.apply("pass")


def test_six_stone_block_the_front_for_good_and_play_continues():
    state = play(start(), "deliver 3 stone 0 timber, collect 3 stone, deliver 3 stone 0 timber")
    for _ in range(7):
        shows(state, front=pile(6, 0), outcome=None)
        assert {move.split()[0] for move in state.legal_moves()} <= {"collect", "pass"}
        state.apply(state.legal_moves()[0])
    assert state.outcome == "lost"


def test_timber_spent_on_a_span_is_not_there_for_the_convoy():
    state = play(start(), "deliver 2 stone 2 timber")
    assert "supply 1" in play(state.copy(), "build stone, check 1").legal_moves()
    refuses(play(state, "build timber, check 1"), "supply 1")


@pytest.mark.parametrize(("day", "needed"), [(2, 2), (4, 4), (5, 6)])
def test_commitments_fall_due_at_the_end_of_days_two_four_and_five(day, needed):
    line = [*SHORTEST_WIN, "pass", "pass", "pass"][: day * 5]
    line[max(index for index, move in enumerate(line) if move == "supply 2")] = "supply 1"
    state = play(start(), line[:-1])
    assert state.outcome is None
    shows(play(state, line[-1]), outcome="lost", convoy=needed - 1, day=day, seat=None)
    assert state.legal_moves() == []


def test_the_shortest_win_in_the_teaching_order():
    state = play(start(), SHORTEST_WIN)
    shows(state, outcome="won", actions_taken=22, day=5, seat=None, convoy=6, checked=6, provisions_used=3)
    refuses(state, "pass")


def test_a_win_on_the_25th_action_counts():
    state = play(start(), [*SHORTEST_WIN[:-1], "pass", "pass", "pass", "supply 2"])
    shows(state, outcome="won", actions_taken=25, day=5)


def test_a_finished_road_can_still_miss_its_delivery():
    state = play(start(), [*SHORTEST_WIN[:-1], "pass", "pass", "pass", "pass"])
    shows(state, outcome="lost", checked=6, convoy=4)


def test_day_five_always_requires_every_span():
    shows(play(start(commitments=[0] * 5), ["pass"] * 25), outcome="lost", day=5)


def test_a_commitment_is_capped_at_the_spans():
    state = play(start(spans=1), ["pass"] * 6)
    shows(play(state, "deliver 2 stone 2 timber, build stone, check 1, supply 1"), outcome="won", day=2)


def test_a_start_above_the_depots_capacity_is_an_error():
    with pytest.raises(hm_envs.RulesError, match="depot_"):
        hm_envs.make_game("bridge", rules={"depot_stone": 6})
