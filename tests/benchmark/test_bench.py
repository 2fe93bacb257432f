"""`hm_envs.bench`: exact and sampled scores, the suite, summaries and failures."""

import json
import time
import tracemalloc
from itertools import count
from typing import ClassVar

import numpy as np
import pytest
from support import EASY, ROOT, make, play, random_legal

import hm_envs

TEACHING = {"windows": "teaching"}
NOISY = ["noisy:0.1", "noisy:0.25", "noisy:0.5"]
# Even perfect play loses some of these, so the cards' luck counts.
SMALL = {"players": 2, "rules": {"distance": 2, "rounds": 3, "preparation": 5}}


def small(agents, partners=None, **options):
    return hm_envs.bench("mountain", agents, partners, **{**SMALL, **options})


def only_score(*arguments, **options):
    (row,) = small(*arguments, **options).rows
    return row.score


class Acts:
    """Plays at random, through `act` alone."""

    def __init__(self, game, seed=None):
        self.game, self.random = game, np.random.default_rng(seed)

    def act(self, observation, mask):
        return self.random.choice(np.flatnonzero(mask))


class Evenly:
    def __init__(self, game):
        self.game = game

    def probabilities(self, observations, masks):
        return masks / masks.sum(axis=1, keepdims=True)


class Remembers:
    """Plays perfectly, and checks that it is told of one seat's game only."""

    def __init__(self, game):
        self.game, self.perfect = game, hm_envs.load_agent("perfect", game, seed=0)
        self.probabilities = self.perfect.probabilities

    def reset(self, seat):
        self.seat, self.acted = seat, False

    def observe(self, seat, action):
        assert self.acted == (seat == self.seat)
        self.acted = False

    def act(self, observation, mask):
        self.acted = True
        return self.perfect.act(observation, mask)


@pytest.mark.parametrize(
    ("game", "rules", "players", "figures"),
    [
        ("mountain", {}, 2, [(0.999357, 0.998302), (0.992258, 0.983517), (0.947428, 0.903248)]),
        ("mountain", {}, 3, [(0.997737, 0.996309), (0.974475, 0.963326), (0.847540, 0.800546)]),
        ("bridge", TEACHING, 2, [(0.965541, 0.884572), (0.740347, 0.554986), (0.234403, 0.107045)]),
        ("bridge", TEACHING, 3, [(0.893871, 0.822764), (0.482019, 0.380545), (0.052157, 0.030298)]),
        ("bridge", TEACHING, 4, [(0.845138, 0.788838), (0.366561, 0.303046), (0.021469, 0.013637)]),
    ],
)
def test_perfect_beside_noisy_partners(game, rules, players, figures):
    report = hm_envs.bench(game, "perfect", NOISY, players=players, rules=rules)
    for row, (ceiling, wins) in zip(report.rows, figures, strict=True):
        assert (row.score.ceiling, row.score.win_probability) == pytest.approx((ceiling, wins), abs=6e-7)
        assert row.score.share == pytest.approx(wins / ceiling, abs=1e-4)
        assert row.perfect_share == pytest.approx(row.score.share, abs=1e-12)  # by the other pass
        assert (row.players, row.score.method, row.score.interval) == (players, "exact", None)


@pytest.mark.parametrize(
    ("game", "rules", "figures", "random", "pace"),
    [
        ("mountain", {}, [0.989165, 0.895441, 0.553665], 0.051226277345, 6.749284718),
        ("bridge", TEACHING, [0.679433, 0.143484, 0.001308], 5.87590554391e-13, 22),
    ],
)
def test_in_every_seat(game, rules, figures, random, pace):
    *noisy, guessing, perfect = (
        row.score for row in hm_envs.bench(game, [*NOISY, "random", "perfect"], "self", rules=rules).rows
    )
    assert [score.win_probability for score in noisy] == pytest.approx(figures, abs=6e-7)
    assert guessing.win_probability == pytest.approx(random, rel=1e-9, abs=0)
    assert (perfect.share, perfect.pace, perfect.mistakes) == (pytest.approx(1), pytest.approx(pace), ())


def test_the_quick_suite_has_the_harder_mountains():
    report = hm_envs.bench("mountain", "perfect", quick=True)
    assert report.suite == "quick-v1"
    assert [(row.partner, row.rules) for row in report.rows] == [
        *(("self", rules) for rules in ({}, {"rounds": 7}, {"rounds": 6})),
        *((partner, {}) for partner in NOISY),
    ]
    assert [row.score.ceiling for row in report.rows[1:3]] == pytest.approx([7172443 / 7276500, 7815919 / 29106000])


def test_the_suite_covers_each_player_count_and_sums_up_each_group():
    report = small(["random", "perfect"], players=None, cross_play=False)
    assert report.suite == "standard-v2"
    assert [row.players for row in report.rows if (row.agent, row.partner) == ("random", "self")] == [1, 2, 3]
    summaries = {(each.agent, each.group, each.players): each for each in report.summaries}
    assert {key[1:] for key in summaries} == {(group, n) for group in ("noisy", "habits", "test") for n in (2, 3)}
    rows = [row for row in report.rows if (row.agent, row.group, row.players) == ("random", "test", 3)]
    shares = {row.partner: row.score.share for row in rows}
    found, perfect = summaries["random", "test", 3], summaries["perfect", "test", 3]
    assert found.partners == len(shares) >= 10
    assert found.mean_share == pytest.approx(np.mean(list(shares.values())))
    assert found.worst_share == shares[found.worst_partner] == min(shares.values())
    assert (found.perfect_mean_share, found.perfect_worst_share) == pytest.approx(
        (perfect.mean_share, perfect.worst_share), abs=1e-12
    )


@pytest.mark.parametrize("seat", [{}, {"seat": "random", "partners": "noisy:0.5"}], ids=["alone", "partnered"])
def test_exact_scores_agree_with_games_played_through_gym(name, seat):
    options = SMALL if name == "mountain" else {"players": 3, "rules": {**EASY[name], "actions_per_day": 1}}
    env, count = make(name, **options, **seat), 1500
    agent = hm_envs.load_agent("noisy:0.4", env.unwrapped.game, seed=0)
    wins = np.mean([sum(step[1] for step in play(env, seed, agent)) for seed in range(count)])
    exact = hm_envs.bench(name, "noisy:0.4", seat.get("partners", "self"), **options).rows[0].score.win_probability
    assert 0.1 < exact < 0.9
    assert abs(wins - exact) < 3 * np.sqrt(exact * (1 - exact) / count)


def test_a_class_with_probabilities_is_exact():
    own, built_in = (row.score for row in small([Evenly, "random"], "noisy:0.5").rows)
    assert (own.method, own.win_probability) == ("exact", pytest.approx(built_in.win_probability))


@pytest.mark.parametrize(
    ("agent", "partner", "spread"),
    [("noisy:0.1", "self", 0.9), ("noisy:0.1", "noisy:0.5", 0.6), ("random", "self", 1.1)],
)
def test_taking_out_the_luck_adds_no_bias(agent, partner, spread):
    """Few games and a weak agent are the hard case, since an estimate can't go below 0."""
    exact = only_score(agent, partner).win_probability
    scores = [only_score(agent, partner, method="sampled", games=12, seed=seed) for seed in range(250)]
    estimates, plain = np.array([(score.win_probability, score.plain_win_rate) for score in scores]).T
    assert abs(estimates.mean() - exact) < 2.5 * estimates.std() / np.sqrt(len(scores))
    assert estimates.std() < spread * plain.std()
    assert np.mean([score.interval[0] <= exact <= score.interval[1] for score in scores]) >= 0.95


def test_an_agent_that_never_wins_is_credited_with_no_luck():
    class Pauses(Acts):
        def act(self, observation, mask):
            pause = self.game.action_names.index("pause")
            return pause if mask[pause] else mask.argmax()

    assert {only_score(Pauses, "self", games=12, seed=seed).win_probability for seed in range(10)} == {0}


def test_taking_out_the_luck_narrows_the_interval_on_the_same_games():
    score = only_score("perfect", "noisy:0.5", method="sampled", games=400)
    assert np.ptp(score.interval) < np.ptp(score.plain_interval) / 2
    assert score.interval[0] < only_score("perfect", "noisy:0.5").win_probability < score.interval[1]


def test_each_agent_gets_the_same_deals_and_another_seed_gets_others():
    class First(Acts):
        openings: ClassVar = []

        def reset(self, seat):
            self.opens = True

        def act(self, observation, mask):
            if self.opens:
                self.openings.append(observation.tolist())
            self.opens = False
            return super().act(observation, mask)

    class Second(First):
        openings: ClassVar = []

        def act(self, observation, mask):
            super().act(observation, mask)
            return mask.argmax()

    small([First, Second], "self", players=1, games=20)
    assert First.openings == Second.openings
    small(Second, "self", players=1, games=20, seed=1)
    assert len(Second.openings) == 40
    assert First.openings != Second.openings[20:]


@pytest.mark.parametrize("built", [False, True], ids=["class", "object"])
def test_an_agent_with_memory_gets_an_instance_a_seat_and_is_never_exact(built):
    agent = Remembers(hm_envs.make_game("mountain", **SMALL)) if built else Remembers
    report = small([agent, "random"], quick=True, games=10)
    assert not report.failures
    assert ("Remembers", "Remembers") in [(row.agent, row.partner) for row in report.rows]
    assert {row.score.method for row in report.rows if "Remembers" in (row.agent, row.partner)} == {"sampled"}
    with pytest.raises(hm_envs.AgentError, match="can't be scored exactly"):
        small(agent, "self", method="exact")


def test_beside_a_partner_with_memory_there_is_no_ceiling():
    report = small("noisy:0.3", Remembers, games=300)
    score = report.rows[0].score
    assert (score.ceiling, score.share, score.method, report.summaries) == (None, None, "sampled", [])
    assert score.interval[0] < only_score("noisy:0.3", "perfect").win_probability < score.interval[1]


@pytest.mark.parametrize("agent", ["perfect", Acts])
@pytest.mark.parametrize("partner", ["self", "noisy:0.5"])
def test_a_zero_ceiling_has_no_share(agent, partner):
    report = small(agent, partner, rules={"rounds": 2}, games=4)
    score = report.rows[0].score
    assert (score.win_probability, score.ceiling, score.share, score.pace) == (0, 0, None, 3)
    assert "there is no share" in str(report)
    assert "<table>" in report.to_html()


def test_the_method_does_not_depend_on_the_machines_load(monkeypatch):
    expected, clock = only_score(Evenly, "self"), count(step=100)
    monkeypatch.setattr(time, "perf_counter", lambda: next(clock))
    with pytest.warns(UserWarning, match="minutes to answer for every position"):
        assert only_score(Evenly, "self") == expected
    assert expected.method == "exact"


class DrawsLots(Acts):
    act = None

    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[random_legal(masks, self.random)]


class CountsRows(Evenly):
    def probabilities(self, observations, masks):
        chances = masks * (1 + np.arange(masks.shape[1])) ** np.log(len(masks))
        return chances / chances.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("agent", "words"), [(DrawsLots, "asked again"), (CountsRows, "rest of its batch")])
def test_an_agent_whose_answers_depend_on_more_than_the_position_gets_no_exact_score(agent, words):
    report = small(agent, "self")
    assert not report.rows
    assert words in report.failures[0].message
    with pytest.raises(hm_envs.AgentError, match=words):
        hm_envs.solve("mountain", **SMALL).ceiling(agent)


def test_memory_grows_by_a_few_numbers_a_game_and_not_by_its_moves():
    rules = {"distance": 3, "rounds": 6, "hand_size": 1, "supply_size": 1, "forecast_size": 1}

    def peak(games):
        tracemalloc.start()
        try:
            small("random", "self", rules=rules, method="sampled", games=games)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    small("random", "self", rules=rules, method="sampled", games=2)  # the solve
    assert (peak(2 * 4096) - peak(4096)) / 4096 < 2000  # bytes


def test_cross_play_pairs_every_agent_with_every_other():
    agents = ["perfect", "random"]
    rows = [row for row in small(agents, players=3, quick=True).rows if row.group == "cross-play"]
    matrix = {(row.agent, row.partner): row.score.win_probability for row in rows}
    assert len(matrix) == 4
    for agent, partner in matrix:
        alone = only_score(agent, "self" if agent == partner else partner, players=3)
        assert matrix[agent, partner] == pytest.approx(alone.win_probability)
    assert matrix["random", "perfect"] > matrix["perfect", "random"]


def test_training_seeds_are_summed_up_by_their_middle_half():
    report = small({"mine": ["random", "noisy:0.2", "perfect", "noisy:0.3"], "other": "random"}, ["self", *NOISY[1:]])
    alone, partnered = report.seed_summaries
    wins = {row.agent: row.score.win_probability for row in report.rows if row.partner == "self"}
    shares = sorted(row.score.share for row in report.rows if row.partner != "self" and row.agent != "other")
    assert len(shares) == 8
    for summary, middle in ((alone, [wins["mine#2"], wins["mine#4"]]), (partnered, shares[2:6])):
        assert (summary.agent, summary.seeds) == ("mine", 4)
        assert summary.interquartile_mean == pytest.approx(sum(middle) / len(middle))
        assert 0 <= summary.interval[0] < summary.interquartile_mean < summary.interval[1] <= 1


def test_a_pattern_gives_the_seeds_of_one_agent():
    pattern = f"runs={ROOT}/hm_envs/games/bridge/data/bridge-ppo-10[12]*"
    report = hm_envs.bench("bridge", pattern, "self", rules=TEACHING)
    assert [row.agent for row in report.rows] == ["runs#1", "runs#2"]
    assert report.specs["runs#2"].endswith("102.safetensors")


@pytest.mark.parametrize("method", ["exact", "sampled"])
def test_the_costliest_positions_carry_the_solvers_values(method):
    score, solution = only_score("noisy:0.5", "self", method=method), hm_envs.solve("mountain", **SMALL)
    assert len(score.mistakes) == 3
    assert [each.loss for each in score.mistakes] == sorted((each.loss for each in score.mistakes), reverse=True)
    for each in score.mistakes:
        values = solution.action_values(each.state)
        assert (each.move_value, each.better_value) == pytest.approx((values[each.move], values[each.better]))
        assert each.move_value < each.better_value == pytest.approx(max(values.values()))


def test_an_agents_one_bad_move_is_found_and_costs_all_that_it_loses():
    class Passes(Evenly):
        def probabilities(self, observations, masks):
            return np.eye(masks.shape[1])[[self.game.action_names.index("pass")] * len(masks)]

    (found,) = hm_envs.bench("bridge", Passes, "self", rules=TEACHING).rows[0].score.mistakes
    assert (found.move, found.reached, found.loss) == ("pass", 1, 1)
    assert found.state.public_state()["actions_taken"] < 4


def late(agent, observations):
    return np.atleast_2d(observations)[:, agent.game.observation_names.index("rounds_left")] == 2


class Raises(Acts):
    def act(self, observation, mask):
        return 1 // 0 if late(self, observation).any() else super().act(observation, mask)


class Cheats(Acts):
    def act(self, observation, mask):
        return mask.argmin() if late(self, observation).any() else super().act(observation, mask)


class AnswersNaN(Acts):
    def act(self, observation, mask):
        return np.nan if late(self, observation).any() else super().act(observation, mask)


class WeighsNaN(Evenly):
    def probabilities(self, observations, masks):
        return np.where(late(self, observations)[:, None], np.nan, super().probabilities(observations, masks))


class WeighsIllegal(Evenly):
    def probabilities(self, observations, masks):
        return super().probabilities(observations, masks | late(self, observations)[:, None])


class RaisesInBatch(Evenly):
    def probabilities(self, observations, masks):
        return 1 // 0 if late(self, observations).any() else super().probabilities(observations, masks)


FAULTS = {
    Raises: "ZeroDivisionError",
    Cheats: "illegal",
    AnswersNaN: "nan",
    WeighsNaN: "NaN",
    WeighsIllegal: "illegal",
    RaisesInBatch: "ZeroDivisionError",
}


@pytest.mark.parametrize("agent", FAULTS)
def test_a_faulty_agent_is_reported_with_the_position_and_the_others_stay(agent):
    report = small([agent, "perfect"], quick=True)
    (failure,) = report.failures
    assert failure.agent == agent.__name__
    assert FAULTS[agent] in failure.message
    assert failure.message.count("Round 2 of 3") == 1 and "raised AgentError" not in failure.message
    assert [row for row in report.rows if row.group != "cross-play"] == small("perfect", quick=True).rows


@pytest.mark.parametrize("partner", [Raises, WeighsNaN])
def test_a_partners_fault_is_not_the_agents(partner):
    report = small("perfect", [partner, "random"])
    assert [failure.agent for failure in report.failures] == [partner.__name__]
    assert [row.partner for row in report.rows] == ["random"]


def test_a_group_that_an_agent_did_not_finish_is_not_summed_up():
    class Tires(Remembers):
        games = 0

        def reset(self, seat):
            type(self).games += 1
            assert self.games <= 8
            super().reset(seat)

    report = small([Tires, "random"], NOISY, games=4)
    assert [row.partner for row in report.rows if row.agent == "Tires"] == NOISY[:2]
    assert [summary.agent for summary in report.summaries] == ["random"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "exakt"}, "did you mean 'exact'"),
        ({"games": 1}, "games should be"),
        ({"seed": -1}, "seed should be"),
        ({"concurrency": 0}, "concurrency should be"),
        ({"agents": []}, "no agent"),
        ({"agents": "nowhere/*.safetensors"}, "no file matches"),
        ({"partners": "random", "players": 1}, "no seat for random"),
        ({"partners": "perfekt"}, "did you mean 'perfect'"),
        ({"positions": True}, "published rules"),
        ({"positions": True, "partners": "self"}, "no partners"),
        ({"resume": True}, "transcripts"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(hm_envs.HmEnvsError, match=words):
        small(**{"agents": "random", **options})


def test_a_damaged_policy_among_many_costs_only_itself(cli_here, tmp_path):
    whole = (ROOT / "agents/mountain-small.safetensors").read_bytes()
    for name, content in (("a", whole), ("b", whole[:900]), ("c", whole)):
        (tmp_path / f"{name}.safetensors").write_bytes(content)
    done = cli_here("bench", "mountain", "--agent", "run=*.safetensors", "--partner", "self", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 1 and [row["agent"] for row in report["results"]] == ["run#1", "run#3"]
    assert "b.safetensors is damaged" in report["failures"][0]["message"]
