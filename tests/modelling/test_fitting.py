"""Models fitted to recorded games, and what is built on them. Every player here is simulated."""

import json
import shutil

import numpy as np
import pytest
from support import SAMPLES, assert_refused, output
from table_support import PERFECT, TwoStones, flowed, play_out

import hm_envs
from hm_envs.errors import LeftOutWarning
from hm_envs.playtest.store import GameStore

RULES = {"distance": 2, "rounds": 4, "preparation": 5, "hand_size": 2}
FLAGS = [word for key, value in RULES.items() for word in ("--set", f"{key}={value}")]
HABIT = "mix:0.9*style:hoarding+0.1*random"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """30 games of a pair with one habit, and 4 of a flawless third player beside an AI."""
    folder, game = tmp_path_factory.mktemp("data"), hm_envs.make_game("mountain", 2, RULES)
    with GameStore(folder) as store:
        for seed in range(30):
            play_out(store.start(game, [{"name": "Zoë"}, {"name": "Player 2"}], seed=seed), HABIT, seed)
        for seed in range(4):
            play_out(store.start(game, [{"name": "Player 3"}, {"agent": "random"}], seed=seed), "perfect", seed)
        (folder / "records").mkdir()
        for _, name, record in store.export_all(None, {}):
            (folder / "records" / name).write_text(record, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def model(data):
    hm_envs.fit("mountain", data=data, out=data / "group.json")
    return data / "group.json"


def test_a_model_predicts_its_players_under_other_rules(model):
    for rules in (RULES, RULES | {"rounds": 5}, RULES | {"preparation": 8}):
        solution = hm_envs.solve("mountain", 2, rules)
        predicted, true = (solution.score(spec).win_probability for spec in (model, HABIT))
        assert predicted == pytest.approx(true, abs=0.12)
    assert hm_envs.bench("mountain", "perfect", model, rules=RULES).rows[0].score.method == "exact"


def test_records_and_the_database_give_the_same_model(data):
    stored = hm_envs.fit("mountain", data=data, player="Zoë")
    filed = hm_envs.fit("mountain", [data / "records", *data.glob("records/*")], player=" ZOE\u0308 ")
    assert (filed.player, filed.games, filed.moves) == ("Zoë", 30, stored.moves)
    assert filed.model == pytest.approx(stored.model, abs=1e-3)


def test_the_command_says_what_it_found(cli_here, data):
    said = flowed(output(cli_here("fit", "mountain", "--data", data, "--player", "zoë", "--out", "zoe.json")))
    for words in ("Zoë, from", "in 30 games", "How often:", "Where:", "Which way:", "did not see"):
        assert words in said
    said = output(cli_here("fit", "mountain", "--data", data, "--player", "Player 3", "--out", "third.json"))
    assert "No slips" in said  # though the AI beside them played at random


def test_one_game_stays_close_to_the_population(data, tmp_path):
    record = next(path for path in data.glob("records/*") if "Zoë" in path.read_text(encoding="utf-8"))
    found = hm_envs.fit("mountain", record, out=tmp_path / "one.json")
    assert "one game" in found.findings[-1]
    assert 0.02 < hm_envs.solve("mountain", 2, RULES).score(tmp_path / "one.json").win_probability < 0.98


def test_hinted_moves_and_ai_moves_are_marked_and_left_out(tmp_path):
    with GameStore(tmp_path) as store:
        table = store.start(hm_envs.make_game("mountain", 2, RULES), [PERFECT, {}], seed=1, hints=True)
        table.hint(table.version)
        play_out(table, "perfect", 0)
    games = hm_envs.read_games("mountain", data=tmp_path)
    assert games.assisted.tolist() == [True] + [False] * (len(games.actions) - 1)
    assert (games.person == (games.seats == 1)).all() and not games.person.all()
    assert games.rewards.tolist() == [0] * (len(games.actions) - 1) + [games.results == ["won"]]
    state = table.game.deal(1)
    assert (games.observations[0] == state.observation()).all() and (games.masks[0] == state.action_mask()).all()
    found = hm_envs.fit("mountain", data=tmp_path)
    assert (found.moves, found.observed) == (games.person.sum() - 1, [])


def test_mixed_rules_make_one_model(data):
    found = hm_envs.fit("mountain", SAMPLES / "record-mountain.json", data=data)
    assert found.games == 35


def test_a_damaged_record_costs_only_itself(cli_here, data, tmp_path):
    records = shutil.copytree(data / "records", tmp_path / "records")
    damaged = next(records.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:400])
    with pytest.warns(LeftOutWarning, match="cut short"):
        assert len(hm_envs.read_games("mountain", records).ids) == 33
    done = cli_here("fit", "mountain", records, "--out", "model.json")
    assert done.returncode == 1 and damaged.name in done.stderr and "33 games" in done.stdout
    assert_refused(cli_here("fit", "mountain", damaged, "--out", "model.json"), "cut short")


def test_refusals_name_their_cause(cli_here, data, model, tmp_path):
    record, out = next(data.glob("records/*")), ("--out", "model.json")
    assert_refused(cli_here("fit", "mountain", "--data", "nowhere", *out), "no game of mountain", "nowhere")
    assert_refused(cli_here("fit", "bridge", "--data", data, *out), "no game of bridge")
    assert_refused(cli_here("fit", "bridge", record, *out), "a record of mountain, not bridge")
    assert_refused(cli_here("fit", "mountain", "--data", data, "--player", "Zoe", *out), "'Zoe'", "Zoë")
    assert_refused(cli_here("fit", "mountain", record, "--out", "model.txt"), ".json")
    assert_refused(cli_here("fit", "mountain", record, "--out", record), "not a player model")
    assert_refused(cli_here("watch", "mountain", "--agent", record), "not a player model")
    assert_refused(cli_here("balance", "bridge", "--table", model), "of mountain, not bridge")
    assert_refused(cli_here("balance", "mountain", "--table", "adaptive"), "exact probabilities")
    assert not list(tmp_path.iterdir())


def test_the_sample_model_loads():
    solution = hm_envs.solve("mountain", 2, RULES)
    assert solution.score(SAMPLES / "player-model.json").win_probability == pytest.approx(0.39191, abs=1e-4)


def test_balance_with_a_model_and_with_advice(cli_here, model):
    asked = ("--vary", "rounds=4,5", "--target", f"{model}=60%", "--advice", 1, "--heed", 1, "--players", 2)
    said = output(cli_here("balance", "mountain", "--table", model, *asked, *FLAGS, "--out", "out", "--workers", 1))
    assert "How often your tables win" in said and "of 30)" in said and "With one player who advises" in said
    with open("out/report.json") as file:  # noqa: PTH123
        report = json.load(file)
    for row, observed in zip(report["variants"], (30, 0), strict=True):
        solution, own = hm_envs.solve("mountain", 2, row["rules"]), row["predictions"][str(model)]
        assert own["win_probability"] == pytest.approx(solution.score(model).win_probability, abs=1e-5)
        assert own["low"] < solution.score(HABIT).win_probability < own["high"]
        assert own["observed_games"] == observed
        ceilings = [solution.ceiling("noisy:0.5", advice=pieces, heed=1) for pieces in (0, 1)]
        assert row["with_advice"]["noisy:0.5"] == pytest.approx(ceilings)
    assert report["target"]["table"] == str(model)


def test_adaptive_learns_a_habit_that_no_style_has():
    rules = {"spans": 3, "commitments": [0, 0, 0, 2, 3], "actions_per_day": 3, "windows": "teaching"}
    report = hm_envs.bench("bridge", "adaptive", TwoStones, rules=rules, players=2, together=10, games=20)
    assert [row.together for row in report.rows] == [0, 1, 3, 10]
    first, *_, last = (row.score.share for row in report.rows)
    unaware = hm_envs.solve("bridge", 2, rules).score("perfect", TwoStones).share
    assert last > first > unaware + 0.4
    assert "As it gets to know its partners" in report.to_html()


class Counting:
    """Written for batches. It plays at random until it has finished two games with its partners."""

    calls = 0

    def __init__(self, game):
        self.perfect = hm_envs.load_agent("perfect", game)

    def initial_memory(self, places, earlier):
        return np.zeros((len(places), 2), int) if earlier is None else earlier + np.array([1, 0])

    def choose(self, decisions, memory):
        Counting.calls += 1
        assert (decisions.deciding == decisions.seats).all()
        anything = decisions.masks / decisions.masks.sum(axis=1, keepdims=True)
        best = self.perfect.probabilities(decisions.observations, decisions.masks)
        return np.where(memory[:, :1] >= 2, best, anything)

    def update(self, memory, moves):
        assert moves.masks[np.arange(len(moves)), moves.actions].all()
        return memory + np.array([0, 1])


class CountingStepwise:
    def __init__(self, game):
        self.games, self.agents = -1, [hm_envs.load_agent(spec, game, 0) for spec in ("random", "perfect")]

    def reset(self, seat):
        self.games += 1

    def act(self, observation, mask):
        return self.agents[self.games >= 2].act(observation, mask)


@pytest.mark.parametrize("agent", [Counting, CountingStepwise])
def test_your_own_agent_may_remember_too(agent):
    report = hm_envs.bench("mountain", agent, "perfect", rules=RULES, players=2, together=3, games=40)
    stranger, after_one, after_three = (row.score.share for row in report.rows)
    assert max(stranger, after_one) < 0.9 and after_three == pytest.approx(1, abs=0.03)


def test_a_batch_agent_is_asked_once_a_step():
    Counting.calls = 0
    hm_envs.bench("mountain", Counting, "noisy:0.25", rules=RULES, games=600)
    assert 0 < Counting.calls <= 3 * RULES["rounds"]


@pytest.mark.parametrize(
    ("method", "broken", "message"),
    [
        ("initial_memory", lambda *_: None, "NumPy array of length"),
        ("update", lambda _, memory, moves: memory[:, :1], "changed its shape"),
        ("choose", lambda _, decisions, memory: decisions.masks.argmin(axis=1), "illegal"),
        ("choose", lambda _, decisions, memory: decisions.masks.argmax(axis=1) * 1.0, "not an action"),
        ("choose", lambda _, decisions, memory: decisions.masks * 2.0, "sum to"),
        ("choose", lambda *_: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_batch_agents_faults_are_named(method, broken, message):
    report = hm_envs.bench("mountain", type("Broken", (Counting,), {method: broken}), "random", rules=RULES, games=6)
    assert message in report.failures[0].message and not report.rows
