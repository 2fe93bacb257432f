"""New weather, action cards and work windows, which a designer adds by rule keys alone."""

import io
import json
import sys

import numpy as np
import pytest
from support import assert_refused, make, output, play

import hm_envs

STORM = {"new_weather": {"storm": {"cards": 1, "first_edge": 2}}}
GLIDE = {"new_actions": {"glide": {"cards": 1, "edges": 3, "cost": 1, "gain": 0}}}
FERRY = {"new_windows": {"ferry": {"deliver": 6, "check": 1}}}
FERRY_DAYS = {"windows": ["quarry", "ferry", "carrying", "grove", "ferry"], **FERRY}
SMALL = {
    "distance": 2,
    "rounds": 4,
    "hand_size": 2,
    "supply_size": 1,
    "stride_cards": 2,
    "dash_cards": 1,
    "rest_cards": 1,
}
RULES_FILE = """game = "mountain"
[rules]
distance = 2
rounds = 4
hand_size = 2
supply_size = 1
[rules.new_weather."Ice Storm"]
cards = 3
first_edge = 2
[rules.new_actions.glide]
cards = 3
edges = 3
cost = 1
"""


@pytest.mark.parametrize(
    ("name", "rules", "decisions", "best", "random", "noisy"),
    [
        ("mountain", {"rounds": 7, "calm_cards": 2, **STORM}, 5_164_850, 0.962287816, 0.000876162140, 0.336526877),
        ("mountain", {"rounds": 6, "dash_cards": 3, **GLIDE}, 5_477_983, 0.678911530, 0.000674637200, 0.212271937),
        ("bridge", FERRY_DAYS, 448_469, 1, 6.47968109e-16, 0.016784276),
    ],
)
def test_the_exact_figures(name, rules, decisions, best, random, noisy):
    solution = hm_envs.solve(name, rules=rules)
    assert solution.decisions == decisions
    assert solution.win_probability == pytest.approx(best, abs=1e-9)
    assert solution.random_win_probability == pytest.approx(random, rel=1e-8)
    assert solution.score("noisy:0.25").win_probability == pytest.approx(noisy, abs=1e-9)


def navigating(rules, weather, card, **table):
    game = hm_envs.make_game("mountain", rules={"hand_size": 1, "forecast_size": 1, "supply_size": 0, **rules})
    state = game.initial_state()
    for step in (f"draw {card}", f"draw {weather}", f"weather {weather}"):
        state.apply(step)
    return game.state_from(state.public_state() | table)


@pytest.mark.parametrize(
    ("card", "weather", "start", "after"),
    [
        ({"edges": 3, "cost": 1}, "storm", {}, (3, 8 - (1 + 2) - 2 - 1)),
        ({"edges": 3, "cost": 1}, "breeze", {}, (3, 8 - 0 - 2 - 1)),  # the first edge never falls below 0
        ({"edges": 3}, "calm", {"position": 3}, (4, 7)),  # it stops at the Mountain
        ({"edges": 1, "gain": 5}, "calm", {"preparation": 6}, (1, 8)),  # it gains after paying, up to the cap
        ({"cost": 2, "gain": 3}, "storm", {"preparation": 2}, (0, 3)),  # with no edges it ignores the weather
    ],
)
def test_what_a_new_card_does(card, weather, start, after):
    weathers = {"storm": {"first_edge": 2}, "breeze": {"first_edge": -3}}
    state = navigating({"new_actions": {"new": card}, "new_weather": weathers}, weather, "new", **start)
    state.apply("play new")
    assert (state.public_state()["position"], state.public_state()["preparation"]) == after


def test_a_card_must_be_paid_for_before_its_gain():
    state = navigating({"new_actions.sky_hook": {"cost": 3, "gain": 6}}, "calm", "sky_hook", preparation=2)
    with pytest.raises(hm_envs.IllegalMoveError, match="that Sky hook costs 3 and you have 2 preparation"):
        state.apply("play sky hook")


@pytest.mark.parametrize(("name", "rules"), [("mountain", STORM | GLIDE), ("bridge", FERRY)])
def test_the_published_actions_and_observation_keep_their_places(name, rules):
    usual, game = hm_envs.make_game(name), hm_envs.make_game(name, rules=rules)
    assert game.action_names[: len(usual.action_names)] == usual.action_names
    assert game.observation_names[: len(usual.fields)] == usual.observation_names
    assert hm_envs.check_game(game, games=3) == []
    env = make(name, rules=rules)
    with pytest.warns(hm_envs.RulesWarning):
        teammate = hm_envs.load_agent("teammate", game)
    steps = [step for seed in range(8) for step in play(env, seed, teammate)]
    assert all(env.observation_space.contains(seen) and not info["illegal"] for seen, *_, info in steps)
    assert any(seen[len(usual.fields) :].any() for seen, *_ in steps)
    assert env.unwrapped.state().picture().shape == (480, 768, 3)


def test_shuffled_windows_are_five_of_all_and_a_limit_that_is_not_given_stays():
    game = hm_envs.make_game("bridge", rules={"collect_limit": 2, **FERRY})
    assert len(game.initial_state().chance_outcomes()) == 6 * 5 * 4 * 3 * 2
    (state := game.initial_state()).apply("windows ferry quarry grove carrying measuring")
    assert {"deliver 3 stone 3 timber", "collect 2 stone"} <= set(state.legal_moves())
    assert "- Ferry: deliver 6, check 1" in game.explain_rules()
    assert game.presenter.read_draw("fe, qu, gr, ca, open road") == "windows ferry quarry grove carrying open_road"


def test_a_card_with_a_published_cards_numbers_is_played_alike_by_every_style():
    """The styles go by a card's numbers, so new names for Gust and Dash change none of their wins."""
    renamed = {"gust_cards": 0, "dash_cards": 0, "new_weather.squall": {"cards": 3, "first_edge": 1}}
    renamed |= {"new_actions.burst": {"cards": 1, "edges": 2, "cost": 1}}
    usual, other = (hm_envs.solve("mountain", rules=SMALL | rules) for rules in ({}, renamed))
    wins = [[each.score(f"style:{style}").win_probability for style in usual.game.styles] for each in (usual, other)]
    assert wins[0] == pytest.approx(wins[1]) and len(set(np.round(wins[0], 6))) > 3


def test_the_rules_text_states_the_new_cards():
    text = " ".join(hm_envs.make_game("mountain", rules=STORM | GLIDE).explain_rules().split())
    for words in ("3 Tailwind and 1 Storm", "Storm makes it 2 dearer", "Glide crosses 3 edges", "'take glide'"):
        assert words in text


def test_dotted_names_change_one_number_and_the_order_of_cards_does_not_matter():
    game = hm_envs.make_game("mountain", rules={"new_weather": {"storm": {"first_edge": 2}, "fog": {}}})
    twin = hm_envs.make_game("mountain", rules={"new_weather.fog.cards": 1, "New-Weather.Storm.first_edge": "2"})
    assert game == twin and game.deal(3) == twin.deal(3)
    changed = game.variant(rules={"new_weather.storm.cards": 4}).changed_rules["new_weather"]
    assert changed == {"fog": {"cards": 1, "first_edge": 0}, "storm": {"cards": 4, "first_edge": 2}}


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("mountain", "new_weather.gust.cards=1", "the name gust is taken"),
        ("mountain", "new_weather.storm.first_egde=1", "did you mean 'first_edge'"),
        ("mountain", "new_weather.storm=1", "should be a table"),
        ("mountain", "new_actions.glide.edges=-1", "greater than or equal to 0"),
        ("mountain", "new_actions.<b>.edges=1", "letters and digits"),
        ("bridge", "new_windows.ferry.deliver=8", "less than or equal to 7"),
        ("bridge", "windows=ferry,grove,quarry,carrying,none", "unknown window 'ferry'"),
    ],
)
def test_a_bad_card_is_refused(cli_here, name, change, words):
    assert_refused(cli_here("solve", name, "--set", change), words)


def test_a_rules_file_with_new_cards_is_played_reviewed_trained_and_balanced(cli_here, tmp_path, monkeypatch):
    (tmp_path / "storm.toml").write_text(RULES_FILE)
    rules = ("--rules", "storm.toml", "--set", "stride_cards=1", "--set", "dash_cards=0", "--set", "rest_cards=1")
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n" * 12))
    output(cli_here("play", "mountain", *rules, "--players", 1, "--seed", 2, "--data", "data"))
    assert "ice_storm" in output(cli_here("review", "last", "--json", "--data", "data"))

    trained = json.loads(output(cli_here("train", "mountain", *rules, "--steps", 20_000, "--json")))
    vary = ("--vary", "new_weather.ice_storm.cards=3,6", "--workers", 2, "--out", "report", "--json")
    usual, stormy = json.loads(output(cli_here("balance", "mountain", *rules, *vary)))["variants"]
    assert stormy["name"] == "new_weather.ice_storm.cards=6"
    assert usual["win_probability"]["random"] < trained["win_rate"] <= usual["win_probability"]["perfect"] + 1e-9
    assert stormy["win_probability"]["random"] < usual["win_probability"]["random"]
    saved = json.loads(output(cli_here("solve", "mountain", "--rules", f"report/{stormy['rules_file']}", "--json")))
    assert saved["win_probability"] == pytest.approx(stormy["win_probability"]["perfect"])


def test_a_policy_finds_its_cards_by_name(tmp_path):
    """Fog comes before Storm in the observation, and there is none of it, so the policy wins just as often."""
    rules = SMALL | STORM
    trained = hm_envs.train("mountain", rules=rules, steps=10_000, out=tmp_path / "run")
    foggy = hm_envs.solve("mountain", rules=rules | {"new_weather.fog.cards": 0})
    with pytest.warns(hm_envs.RulesWarning):
        assert foggy.score(str(trained.policy)).win_probability == pytest.approx(trained.win_rate)
