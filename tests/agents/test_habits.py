"""Partners with habits: the pool, and what `adaptive`, the table and `fit` make of them. All are simulated."""

import json
import re

import numpy as np
import pytest
from support import ROOT, SAMPLES, make, positions

import hm_envs
from hm_envs.playtest.store import GameStore

BRIDGE = {"spans": 3, "actions_per_day": 3, "commitments": [0, 0, 0, 1, 3], "windows": "teaching"}
CHECKER = "mix:0.9*habit:check; supply+0.1*perfect"
CHECKS = "chooses 'check' whenever it can"
FIGURES = {  # each member's ceiling, and what perfect play wins beside it
    ("bridge", "windows", "teaching"): {
        "tidy": (0.9961805, 0.1707),
        "builder": (1, 0.5851),
        "porter": (1, 0.3802),
        "stocker": (0.9416462, 0.0408),
        "mason": (0.7904883, 0.0129),
        "foreman": (1, 0.3316),
        "late-rush": (1, 0.5176),
    },
    ("mountain", "rounds", 8): {
        "strider": (0.9967173, 0.9456),
        "sleeper": (0.8582777, 0.6625),
        "stormy": (0.9988113, 0.9880),
        "wary": (0.9987920, 0.9483),
    },
}


@pytest.mark.parametrize(("game", "key", "value"), FIGURES)
def test_the_pools_exact_figures(game, key, value):
    rows = hm_envs.bench(game, "perfect", "habits", players=2, rules={key: value}).rows
    found = {row.partner.removeprefix("pool:habits:"): row.score for row in rows}
    assert found.keys() == FIGURES[game, key, value].keys()
    for member, (ceiling, wins) in FIGURES[game, key, value].items():
        assert found[member].ceiling == pytest.approx(ceiling, abs=1e-7)
        assert found[member].win_probability == pytest.approx(wins, abs=1e-4)


def test_a_habit_narrows_perfect_play_from_its_last_rule_to_its_first():
    solution = hm_envs.solve("bridge", 2, BRIDGE)
    game, changed = solution.game, 0
    habit = hm_envs.load_agent("habit: Build Stone or check if built<2 ; deliver 3;collect timber", game)
    for observation, mask in zip(*positions("bridge", 20, 10, rules=BRIDGE), strict=True):
        if (state := game.state_seen(observation)).outcome:
            continue
        legal, chosen = state.legal_moves(), set(solution.best_moves(state))
        loads = {move for move in legal if move.startswith("deliver") and sum(map(int, move.split()[1::2])) == 3}
        first = {move for move in legal if move.startswith(("build stone", "check")) and observation[9] < 2}
        for own in ({move for move in legal if move.startswith("collect") and "timber" in move}, loads, first):
            chosen = (chosen & own or own) if own else chosen
        (chances,) = habit.probabilities(observation[None], mask[None])
        assert {game.action_names[action] for action in np.flatnonzero(chances)} == chosen
        changed += chosen != set(solution.best_moves(state))
    assert changed > 20


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("habit:chek", "did you mean 'check'"),
        ("habit:", "1 to 20 rules"),
        ("habit:check if days_left = 2", "< or >"),
        ("habit:check if day_left < 2", "did you mean 'days_left'"),
    ],
)
def test_a_bad_habit_is_named(spec, message):
    with pytest.raises(hm_envs.AgentError, match=message):
        hm_envs.load_agent(spec, hm_envs.make_game("bridge", rules=BRIDGE))


@pytest.mark.parametrize("partner", ["habits", "pool:habits-v1:tidy", CHECKER])
def test_training_refuses_the_pool(partner, tmp_path):
    with pytest.raises(hm_envs.SettingsError, match="habits pool is kept out of training"):
        hm_envs.train("bridge", tmp_path / "run", rules=BRIDGE, partners=partner)
    assert not (tmp_path / "run").exists()


def test_drawn_habits_are_seeded_playable_and_never_the_pools():
    specs = hm_envs.draw_habits("mountain", 3000)
    assert specs[:5] == hm_envs.draw_habits("mountain", 5) != hm_envs.draw_habits("mountain", 5, seed=1)
    kinds = {frozenset(re.sub(r" if [^;]*", "", spec.split("habit:")[1].split("+")[0]).split("; ")) for spec in specs}
    assert {"play stride", "take dash"} in kinds and {"play stride", "take stride"} not in kinds
    assert not any(own & {"take", "weather"} for own in kinds)  # a player has no choice but to
    solution = hm_envs.solve("mountain", rules={"rounds": 3, "distance": 1})
    assert all(0 <= solution.score(spec).win_probability <= 1 for spec in specs[:10])


def test_a_habit_plays_rules_that_are_too_large_to_solve():
    game = hm_envs.make_game(ROOT / "examples" / "sea_wall.py")
    state = game.deal(0)
    for move in state.legal_moves()[:2]:
        action = hm_envs.load_agent(f"habit:{move}", game).act(state.observation(), state.action_mask())
        assert game.action_names[action].startswith(move)


def test_an_earlier_suite_can_still_be_run():
    def groups(**options):
        report = hm_envs.bench("bridge", "perfect", players=2, rules=BRIDGE, **options)
        return report.suite, list(dict.fromkeys(row.group for row in report.rows))

    assert groups() == ("standard-v2", ["self", "noisy", "habits", "test"])
    assert groups(suite="standard-v1") == ("standard-v1", ["self", "noisy", "test"])
    for options in ({"suite": "advice-v1"}, {"suite": "standard-v3"}, {"suite": "quick-v1", "partners": "test"}):
        with pytest.raises(hm_envs.SettingsError, match="suite"):
            groups(**options)


def test_adaptive_wins_back_what_a_habit_costs_perfect_play():
    report = hm_envs.bench("bridge", ["adaptive", "perfect"], CHECKER, rules=BRIDGE, games=40, together=1)
    shares = {(row.agent, row.together): row.score.share for row in report.rows}
    assert shares["adaptive", 1] > 0.9 > 0.7 > shares["perfect", 0]


def after_three_games(partners, players, seed):
    env = make("bridge", players=players, rules=BRIDGE, seat=0, partners=partners)
    agent = hm_envs.load_agent("adaptive", env.unwrapped.game)
    assert agent.habits() == {seat: [] for seat in range(1, players)}
    for game in range(3):
        observation, info = env.reset(seed=3 * seed + game)
        agent.reset(0, same_partners=game > 0)
        while "is_success" not in info:
            for seat, action in zip(info["partner_seats"], info["partner_actions"], strict=True):
                agent.observe(seat, action)
            observation, *_, info = env.step(agent.act(observation, info["action_mask"]))
    return agent.habits()


def test_adaptive_names_each_partners_own_habit():
    said = [after_three_games(["habit:collect 1", "perfect"], 3, seed) for seed in range(5)]
    assert sum("Seat 2 chooses 'collect 1' whenever it can." in each[1] for each in said) >= 4
    assert not any(each[2] for each in said)


def test_adaptive_seldom_claims_a_habit_of_a_partner_who_only_slips():
    assert sum(bool(after_three_games("noisy:0.25", 2, seed)[1]) for seed in range(20)) <= 1


def test_adaptive_plays_a_game_alike_whatever_it_has_played_before():
    def scores(*partners):
        return [row.score.results for row in hm_envs.bench("bridge", "adaptive", partners, rules=BRIDGE, games=8).rows]

    assert scores(CHECKER)[-1] == scores("habit:build", "random", CHECKER)[-1]


def test_the_table_says_a_habit_once_in_a_game(tmp_path):
    game, told = hm_envs.make_game("bridge", 2, BRIDGE), []
    person = hm_envs.load_agent("habit:collect 1", game, 0)
    with GameStore(tmp_path) as store:
        for seed in range(3):
            table = store.start(game, [{"name": "Guest"}, {"agent": "adaptive"}], seed=seed)
            while not table.over:
                if not table.play_ai():
                    state = table.history.state
                    table.move(table.version, game.action_names[person.act(state.observation(), state.action_mask())])
            reasons = " ".join(getattr(event, "explanation", None) or "" for event in table.history.events)
            told.append(reasons.count("Seat 1 chooses 'collect 1' whenever it can, so I am planning around that."))
    assert told[1:] == [1, 1] and told[0] <= 1


def moves_of(spec, game, seed):
    state, agent = game.initial_state(), hm_envs.load_agent(spec, game, seed)
    while state.outcome is None:
        move = next(iter(state.chance_outcomes())) if state.is_chance else None
        yield (move := move or game.action_names[agent.act(state.observation(), state.action_mask())])
        state.apply(move)


def test_fit_reports_a_habit_with_its_cost_and_plays_it(tmp_path):
    solution = hm_envs.solve("bridge", 2, BRIDGE)
    spec, game = "mix:0.9*habit:check+0.1*perfect", solution.game
    (tmp_path / "records").mkdir()
    for seed in range(20):
        record = hm_envs.make_record(game, moves_of(spec, game, seed), ["Left", "Right"])
        (tmp_path / f"records/{seed}.json").write_text(record)
    model = hm_envs.fit("bridge", tmp_path / "records", out=tmp_path / "group.json")
    wins, true = (solution.score(each).win_probability for each in (tmp_path / "group.json", spec))
    (finding,) = (line for line in model.findings if "habit" in line)
    assert CHECKS in finding and f"wins {wins:.0%}" in finding
    assert wins == pytest.approx(true, abs=0.05)
    assert int(finding.split("would win ")[1].split("%")[0]) > 100 * wins + 10


def test_a_stored_model_with_rules_plays_by_them():
    stored = json.loads((SAMPLES / "player-model-2.json").read_text())
    assert (stored["format"], stored["rules"]) == (2, ["check"])
    score = hm_envs.solve("bridge", 2, BRIDGE).score(SAMPLES / "player-model-2.json")
    assert f"wins {score.win_probability:.0%}" in " ".join(stored["findings"])


def test_a_made_record_opens_at_the_table(tmp_path, cli_here):
    game = hm_envs.make_game("bridge", 3, BRIDGE)
    moves = [move.upper() for move in moves_of("perfect", game, 0)]
    (tmp_path / "won.json").write_text(hm_envs.make_record(game, moves))
    (tmp_path / "begun.json").write_text(hm_envs.make_record(game, moves[:3]))
    assert hm_envs.read_games("bridge", tmp_path / "won.json").rewards.sum() == 1
    assert len(hm_envs.read_games("bridge", tmp_path / "begun.json").actions) == 2
    assert "Player 3" in cli_here("review", tmp_path / "won.json").stdout
    for wrong, message in (([*moves[:2], "build"], "entry 3"), ([*moves, "pass"], "game is over"), ("pass", "list")):
        with pytest.raises(hm_envs.HmEnvsError, match=message):
            hm_envs.make_record(game, wrong)
