"""Known values of the published games and of variants near them, worked out apart from this solver."""

from collections import Counter
from itertools import permutations

import pytest
from pytest import approx
from reference.bridge import SHORTEST_WIN, TEACHING

import hm_envs

CERTAIN = approx(1, abs=1e-12)


@pytest.fixture
def solve_once(monkeypatch):
    """For rules that no other test needs, and that would only fill the disk."""

    def solve(name, **rules):
        with monkeypatch.context() as patch:
            patch.setenv("HM_ENVS_CACHE_SIZE", "0")
            return hm_envs.solve(name, rules=rules)

    return solve


def test_mountain():
    solution = hm_envs.solve("mountain")
    assert (solution.deals, solution.decisions) == (450, 2_744_101)
    assert solution.win_probability == CERTAIN
    assert solution.random_win_probability == approx(0.051226277345, abs=1e-12)
    assert solution.expected_finish == approx(6.749284718, abs=1e-9)


def test_mountains_hardest_and_easiest_openings():
    deals = hm_envs.solve("mountain").by_deal()
    wins = sorted(deal.random_win_probability for deal in deals)
    assert (wins[0], wins[-1]) == approx((0.000856683343, 0.130032091187), abs=1e-12)
    assert sum(deal.probability * deal.random_win_probability for deal in deals) == approx(0.051226277345, abs=1e-12)


@pytest.mark.parametrize(
    ("move", "best", "error"),
    [
        ("pause", 1455299 / 1455300, 1e-12),
        ("play stride", 0.9596, 5e-5),
        ("play rest", 0.8195, 5e-5),
        ("play dash", 0, 0),
    ],
)
def test_mountain_with_a_move_forbidden(move, best, error):
    assert hm_envs.solve("mountain").win_probability_without(move) == approx(best, abs=error)


@pytest.mark.parametrize(
    ("name", "rules", "wins"),
    [
        ("mountain", {}, (0.989165, 0.895441, 0.553665)),
        ("bridge", {"windows": "teaching"}, (0.679433, 0.143484, 0.001308)),
    ],
)
def test_noisy_play_in_every_seat(name, rules, wins):
    solution = hm_envs.solve(name, rules=rules)
    assert [solution.score(f"noisy:{slips}").win_probability for slips in (0.1, 0.25, 0.5)] == approx(wins, abs=5e-7)


@pytest.mark.parametrize(
    ("name", "players", "rules", "ceiling"),
    [("mountain", 2, {}, 0.992258), ("bridge", 3, {"windows": "teaching"}, 0.482019)],
)
def test_best_responses_attain_the_ceiling(name, players, rules, ceiling):
    solution = hm_envs.solve(name, players, rules)
    responses = [solution.best_response("noisy:0.25", seat) for seat in range(players)]
    assert sum(response.win_probability for response in responses) / players == approx(ceiling, abs=5e-7)
    won = solution.score(responses[1], "noisy:0.25", seat=1).win_probability
    assert won == approx(responses[1].win_probability, abs=1e-7)


def test_mountain_in_eight_rounds(solve_once):
    assert solve_once("mountain", rounds=8).win_probability == approx(19403903 / 19404000, abs=1e-12)


@pytest.mark.parametrize(
    ("rounds", "best", "random", "finish"),
    [
        (7, 7172443 / 7276500, 0.001666897058, 6.752044836),
        (6, 7815919 / 29106000, 0.000033729287, 6.731467086),
        (5, 0, 0, 6),
    ],
)
def test_mountain_in_fewer_rounds(rounds, best, random, finish):
    solution = hm_envs.solve("mountain", rules={"rounds": rounds})
    assert (solution.win_probability, solution.random_win_probability) == approx((best, random), abs=1e-12)
    assert solution.expected_finish == approx(finish, abs=1e-9)


@pytest.mark.parametrize(
    ("kinds", "mix"),
    [
        *((("stride", "dash", "rest"), mix) for mix in [(5, 4, 3), (6, 3, 3), (5, 3, 4), (6, 2, 4)]),
        *((("calm", "gust", "tailwind"), mix) for mix in [(3, 4, 2), (5, 2, 2)]),
    ],
)
def test_mountain_can_always_be_won_with_other_decks(solve_once, kinds, mix):
    solution = solve_once("mountain", **{f"{kind}_cards": count for kind, count in zip(kinds, mix, strict=True)})
    assert solution.win_probability == CERTAIN
    assert solution.random_win_probability != approx(0.051226277345)


def test_bridge_in_the_teaching_order():
    solution = hm_envs.solve("bridge", rules={"windows": "teaching"})
    assert (solution.deals, solution.decisions) == (1, 600_062)
    assert (solution.win_probability, solution.expected_finish) == (1, 22)
    assert solution.random_win_probability == approx(5.87590554391e-13, rel=1e-11, abs=0)
    state = solution.game.deal(0)
    for move in SHORTEST_WIN:
        assert move in solution.best_moves(state)
        state.apply(move)
    assert state.outcome == "won"


def fewest_actions(solution):
    return {tuple(deal.state.public_state()["windows"]): deal.expected_finish for deal in solution.by_deal()}


def test_bridge_in_every_order():
    solution = hm_envs.solve("bridge")
    assert [deal.win_probability for deal in solution.by_deal()] == [1] * 120
    assert Counter(fewest_actions(solution).values()) == {21: 14, 22: 82, 23: 24}
    assert fewest_actions(solution)[TEACHING] == 22
    assert solution.expected_finish == approx(22.083333, abs=1e-6)
    assert solution.random_win_probability == approx(5.60182984474e-13, rel=1e-11, abs=0)


def test_either_building_method_alone_wins_every_order():
    solution = hm_envs.solve("bridge")
    assert solution.win_probability_without("build stone") == CERTAIN
    assert solution.win_probability_without("build timber") == CERTAIN
    assert solution.win_probability_without("build stone", "build timber") == 0


@pytest.mark.parametrize(("window", "changed"), [("none", 0), ("carrying", 62), ("quarry", 38), ("grove", 38)])
def test_which_windows_change_the_shortest_win(solve_once, window, changed):
    # Measuring and Open road change nothing, so they stay blank in every case, which leaves far fewer orders to solve.
    blank = {"measuring", "open_road", window}
    orders = {order: tuple("none" if day in blank else day for day in order) for order in permutations(TEACHING)}
    usual = fewest_actions(hm_envs.solve("bridge"))
    blanked = fewest_actions(solve_once("bridge", windows=sorted(set(orders.values()))))
    assert sum(usual[order] != blanked[other] for order, other in orders.items()) == changed


@pytest.mark.parametrize(
    ("rules", "fewest"),
    [({"windows": ["none"] * 5}, 23), ({"windows": "teaching", "commitments": [0, 0, 0, 0, 6]}, 20)],
)
def test_bridge_without_windows_or_commitments(solve_once, rules, fewest):
    assert solve_once("bridge", **rules).expected_finish == fewest
