"""The solver against plain recursion over the reference rules, on small random variants."""

import random
from functools import cache

import pytest
from pytest import approx
from reference import GAMES, Solver
from reference.bridge import TEACHING
from reference.solver import TIE

import hm_envs

MOST_DECISIONS = 2500  # plain recursion takes a tenth of a millisecond for each
PLAYERS = {"mountain": (1, 2, 3), "bridge": (2, 3, 4)}


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setenv("HM_ENVS_CACHE_SIZE", "0")


def mountain_rules(rng):
    draw = rng.randint
    cap = draw(2, 6)
    return {
        **{f"{kind}_cards": draw(0, 2) for kind in ("stride", "dash", "rest", "calm", "gust", "tailwind")},
        **{key: draw(0, 2) for key in ("outward_cost", "return_cost", "dash_cost", "gust_cost", "tailwind_saving")},
        **{key: draw(1, 2) for key in ("distance", "hand_size", "forecast_size")},
        "supply_size": draw(0, 2),
        "rounds": draw(2, 5),
        "preparation": draw(1, cap),
        "preparation_cap": cap,
        "rest_gain": draw(1, 3),
        "pause_gain": draw(0, 2),
    }


def bridge_rules(rng):
    draw = rng.randint
    return {
        "windows": rng.choices([rng.sample([*TEACHING, "none"], 5) for _ in range(4)], k=5),
        "commitments": [0, 0, rng.choice([0, 0, 0, 1]), rng.choice([0, 0, 1]), 0],
        **{key: draw(1, 2) for key in ("spans", "actions_per_day", "collect_limit", "deliver_limit")},
        **{key: draw(2, 4) for key in ("stone", "timber", "depot_capacity", "front_capacity")},
        **{key: draw(0, 2) for key in ("depot_stone", "depot_timber", "check_limit", "supply_limit")},
        **{key: draw(0, 3) for key in ("quarry_stone", "quarry_timber", "grove_stone", "grove_timber")},
        **{key: draw(0, 4) for key in ("carrying_limit", "measuring_limit", "open_road_limit")},
        **{f"{led}_span_{material}": draw(0, 2) for led in ("stone", "timber") for material in ("stone", "timber")},
        "supply_cost": draw(0, 1),
    }


def variants(name, seed, **wanted):
    """Solutions with their reference games: so many that are `hopeless`, `certain` and `open`."""
    rng = random.Random(seed)
    for _ in range(2000):
        rules, players = {"mountain": mountain_rules, "bridge": bridge_rules}[name](rng), rng.choice(PLAYERS[name])
        try:
            solution = hm_envs.solve(name, players, rules)
        except hm_envs.RulesError:
            continue
        best = solution.win_probability
        kind = "hopeless" if best == 0 else "certain" if best > 1 - TIE else "open"
        if wanted.get(kind) and solution.decisions <= MOST_DECISIONS:
            wanted[kind] -= 1
            yield solution, GAMES[name](players, rules)
        if not any(wanted.values()):
            return
    pytest.fail(f"too few variants: {wanted} are missing")


def walk(game, reference, rng):
    """Our position and the reference's at each step of a random game, the draws and the end included."""
    state, theirs = game.initial_state(), reference.initial_state()
    while True:
        yield state, theirs
        if state.outcome:
            return
        move = rng.choice(state.legal_moves() or list(state.chance_outcomes()))
        state.apply(move)
        theirs = reference.apply(theirs, move)


def test_values_and_best_moves(name):
    rng = random.Random(0)
    for solution, reference in variants(name, 0, open=25, certain=5, hopeless=3):
        plain = Solver(reference)
        figures = solution.win_probability, solution.random_win_probability, solution.expected_finish
        assert figures == approx(plain.values(reference.initial_state()), rel=1e-9, abs=0), solution.game
        # The same three by a forward sweep, as any agent's are found.
        perfect = solution.score("perfect")
        swept = perfect.win_probability, solution.score("random").win_probability, perfect.pace
        assert swept == approx(figures, rel=1e-9, abs=0), solution.game
        for state, theirs in (pair for _ in range(3) for pair in walk(solution.game, reference, rng)):
            here = plain.values(theirs)
            after = {move: plain.values(reference.apply(theirs, move)) for move in reference.legal_moves(theirs)}
            assert solution.value(state) == approx(here.win_probability), state
            assert solution.action_values(state) == approx({m: v.win_probability for m, v in after.items()}), state
            if here.win_probability:
                best = {
                    move
                    for move, (win, _, finish) in after.items()
                    if win >= here.win_probability - TIE and finish <= here.expected_finish + TIE
                }
                assert set(solution.best_moves(state)) == best, state


def plain_value(reference, combine, ending=lambda state: state.outcome == "won"):
    """The value before the deal, where `combine(state, values by move)` gives a decision's."""

    @cache
    def value(state):
        if state.outcome:
            return ending(state)
        if odds := reference.chance_outcomes(state):
            return sum(chance * value(reference.apply(state, draw)) for draw, chance in odds.items())
        return combine(state, {move: value(reference.apply(state, move)) for move in reference.legal_moves(state)})

    return value(reference.initial_state())


def test_best_responses(name):
    helped = 0
    for solution, reference in variants(name, 1, open=6, certain=2):
        seat = solution.game.players - 1

        def combine(state, values, reference=reference, seat=seat):
            return max(values.values()) if reference.seat(state) == seat else sum(values.values()) / len(values)

        ceiling, response = plain_value(reference, combine), solution.best_response("random", seat)
        assert response.win_probability == approx(ceiling), solution.game
        assert solution.score(response, "random", seat).win_probability == approx(ceiling), solution.game
        helped += solution.score("perfect", "random", seat).win_probability < ceiling - TIE
    assert helped


def test_forbidden_moves(name):
    moves = {"mountain": ("pause", "take rest"), "bridge": ("build stone", "collect 1 timber")}[name]

    def combine(_, values):
        return max((value for move, value in values.items() if move not in moves), default=0)

    mattered = 0
    for solution, reference in variants(name, 2, open=6, certain=2):
        best = solution.win_probability_without(*moves)
        assert best == approx(plain_value(reference, combine)), solution.game
        mattered += best < solution.win_probability - TIE
    assert mattered


def test_where_no_win_is_possible_perfect_gets_furthest():
    reached = set()
    for solution, _ in variants("bridge", 3, hopeless=12):
        state, move = solution.best_line(0)[-1]
        state.apply(move)
        end = state.public_state()
        reference = GAMES["bridge"](2, solution.game.changed_rules | {"windows": end["windows"]})
        furthest = plain_value(reference, lambda _, v: max(v.values()), lambda s: len(s.spans) + s.checked + s.convoy)
        assert len(end["spans"]) + end["checked"] + end["convoy"] == furthest, solution.game
        reached.add(furthest)
    assert len(reached) >= 3


def test_positions_from_another_window_order():
    rules = {"spans": 2, "actions_per_day": 2, "commitments": [0] * 5, "stone": 4, "timber": 5}
    solution = hm_envs.solve("bridge", rules=rules | {"windows": "teaching"})
    rules["windows"] = [TEACHING[::-1], ["none"] * 5]
    reference, rng = GAMES["bridge"](3, rules), random.Random(0)
    plain, seen = Solver(reference), set()
    for _ in range(4):
        for state, theirs in walk(hm_envs.make_game("bridge", 3, rules), reference, rng):
            assert solution.value(state) == approx(plain.values(theirs).win_probability), state
            seen.add(solution.value(state))
    assert {0, 1} <= seen


def test_a_position_that_play_never_reaches():
    # Every real game starts round 1 with full preparation.
    rules = {"rounds": 3, "distance": 1, "preparation": 8, "hand_size": 2, "supply_size": 1, "forecast_size": 1}
    rules |= {f"{kind}_cards": 2 for kind in ("stride", "dash", "rest", "calm", "gust", "tailwind")}
    solution, reference = hm_envs.solve("mountain", rules=rules), GAMES["mountain"](3, rules)
    plain, agent, values = Solver(reference), hm_envs.load_agent("perfect", solution.game), set()
    for seed in range(8):
        theirs = next(s for _, s in walk(solution.game, reference, random.Random(seed)) if s.step == "scout")
        theirs = theirs._replace(preparation=1)
        state = solution.game.state_from(reference.public_state(theirs))
        assert solution.value(state) == approx(plain.values(theirs).win_probability), state
        assert solution.game.action_names[agent.act(state.observation(), state.action_mask())] in solution.best_moves(
            state
        )
        values.add(solution.value(state))
    assert any(0 < value < 1 for value in values)
