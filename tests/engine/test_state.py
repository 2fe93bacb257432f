"""The object layer, and the errors for rules that can't be played."""

import copy
import json
import pickle

import pytest
from support import SAMPLES, make, play

import hm_envs
from hm_envs import IllegalMoveError, PositionError, RulesError, State, UnknownMoveError, make_game


def teaching():
    return make_game("bridge", rules={"windows": "teaching"}).deal()


def sample(name):
    return (SAMPLES / f"state-{name}.json").read_text()


def test_the_sample_mountain_position_opens():
    state = State.from_json(sample("mountain"))
    assert state.game == make_game("mountain", 2, {"rounds": 8})
    assert state.public_state() == json.loads(sample("mountain"))["table"]
    assert state.legal_moves() == ["play rest", "pause"]


def test_the_sample_bridge_position_opens():
    state = State.from_json(sample("bridge"))
    assert state.game == make_game("bridge", 3, {"windows": "teaching"})
    assert state.public_state() == json.loads(sample("bridge"))["table"]
    assert "check 2" in state.legal_moves()


def test_an_illegal_move_gives_the_rule_and_the_numbers():
    state = State.from_json(sample("mountain"))
    with pytest.raises(IllegalMoveError, match="that Stride costs 3 and you have 2") as caught:
        state.apply("play stride")
    assert caught.value.rule == "preparation"
    assert state == State.from_json(sample("mountain"))


@pytest.mark.parametrize(
    "move", ["collect 2 stone", "COLLECT 2 Stone", "  collect\t2   stone\n", "collect2stone", "collect_2_stone", 1]
)
def test_a_move_is_read_whatever_its_case_or_spacing(move):
    state = teaching()
    state.apply(move)
    assert state.public_state()["depot"] == {"stone": 5, "timber": 3}


@pytest.mark.parametrize(
    ("move", "message"),
    [("biuld stone", "did you mean 'build stone'"), ("", "choose from"), (37, "0 to 36"), (-1, "0 to"), (None, "0 to")],
)
def test_an_unreadable_move_is_not_called_illegal(move, message):
    with pytest.raises(UnknownMoveError, match=message):
        teaching().apply(move)


def test_chance_is_explicit():
    state = make_game("mountain").initial_state()
    assert (state.is_chance, state.seat, state.legal_moves()) == (True, None, [])
    state.apply("Draw Dash")
    assert state.chance_outcomes() == pytest.approx({"draw stride": 4 / 11, "draw dash": 3 / 11, "draw rest": 4 / 11})
    for move in ("pause", "draw gust"):
        with pytest.raises(IllegalMoveError, match="chance comes next"):
            state.apply(move)
    with pytest.raises(IllegalMoveError, match="a player decides"):
        make_game("mountain").deal(0).apply("draw dash")


def test_a_finished_game_takes_no_move():
    state = teaching()
    for _ in range(10):
        state.apply("pass")
    assert (state.outcome, state.seat, state.is_chance, state.legal_moves()) == ("lost", None, False, [])
    with pytest.raises(IllegalMoveError, match="over"):
        state.apply("pass")


@pytest.mark.parametrize("clone", [State.copy, copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_is_independent(clone):
    state = teaching()
    twin = clone(state)
    assert twin == state
    twin.apply("pass")
    assert twin != state == teaching()


def test_it_agrees_with_the_environment(name):
    env = make(name)
    env.reset(seed=4)
    game = env.unwrapped.game
    assert env.unwrapped.state() == game.deal(4)
    for observation, *_, info in play(env, 4):
        state = env.unwrapped.state()
        assert state.observation().tolist() == observation.tolist()
        assert state.action_mask().tolist() == info["action_mask"].tolist()
        assert game.state_from(env.unwrapped.public_state()) == state
        assert game.state_seen(observation).legal_moves() == state.legal_moves()
        if state.outcome is None:
            state.apply(state.legal_moves()[0])
            assert env.unwrapped.state() != state


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_position_saved_on_windows_opens(encoding):
    text = sample("bridge")
    assert State.from_json(text.replace("\n", "\r\n").encode(encoding)) == State.from_json(text)
    assert State.from_json("\ufeff" + text) == State.from_json(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (b"\xff\x00\x80", "not valid JSON"),
        ("[]", "object with the keys"),
        ('{"format": 2}', "upgrade hm-envs"),
        ('{"format": 1}', "lacks 'game'"),
        (" " * (2 << 20), "at most 1 MiB"),
    ],
    ids=range(7),
)
def test_text_that_is_no_position_is_refused(text, message):
    with pytest.raises(PositionError, match=message):
        State.from_json(text)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("mountain", {"preparation": 9}, "preparation should be a whole number from 0 to 8"),
        ("mountain", {"hand": {"stride": 4, "dash": 4, "rest": 4}}, "more than the deck's"),
        ("mountain", {"seat": 7}, "seat is 7"),
        ("mountain", {"rounds": 3}, "did you mean 'round'"),
        ("bridge", {"reserve": {"stone": 0, "timber": 0}}, "the game has 16"),
        ("bridge", {"convoy": 5}, "convoy"),
        ("bridge", {"outcome": "won"}, "won when the convoy reaches 6"),
    ],
)
def test_an_impossible_table_is_refused(name, change, message):
    data = json.loads(sample(name))
    data["table"] |= change
    with pytest.raises(PositionError, match=message):
        State.from_json(json.dumps(data))


@pytest.mark.parametrize("value", [[[1]], {"x": 1}, "x", -1, 1.5, 10**30], ids=repr)
def test_nonsense_under_any_key_gets_our_own_error(name, value):
    data = json.loads(sample(name))
    broken = [{**data, key: value} for key in data]
    broken += [{**data, "table": {**data["table"], key: value}} for key in data["table"]]
    for position in broken:
        with pytest.raises(hm_envs.HmEnvsError):
            State.from_json(json.dumps(position))


@pytest.mark.parametrize(
    ("name", "rules", "message"),
    [
        ("mountain", {"round": 7}, "did you mean 'rounds'"),
        ("mountain", {"rounds": 0}, "rounds"),
        ("mountain", {"rounds": 10}, "rounds is 10, more than the 9 weather cards"),
        ("mountain", {"rounds": 7.5}, "rounds"),
        ("mountain", {"rounds": True}, "rounds"),
        ("mountain", {"rounds": 7, "Rounds": 8}, "rounds is given twice"),
        ("mountain", {"stride_cards": 1000}, "stride_cards.*20"),
        ("mountain", {"hand_size": 8, "supply_size": 6}, "hand_size 8 and supply_size 6"),
        ("bridge", {"comitments": []}, "did you mean 'commitments'"),
        ("bridge", {"commitments": [2, 4, 6]}, "commitments needs a number for each of the 5 days"),
        ("bridge", {"spans": 200}, "spans.*12"),
        ("bridge", {"stone": 2}, "depot_stone is 3"),
        ("bridge", {"windows": "teach"}, "windows.*did you mean 'teaching'"),
        ("bridge", {"windows": ["quary", "none", "none", "none", "none"]}, "windows.*did you mean 'quarry'"),
        ("bridge", {"windows": []}, "windows"),
        ("bridge", "spans=3", "table of keys"),
        ("brigde", {}, "did you mean 'bridge'"),
    ],
)
def test_impossible_rules_name_the_key(name, rules, message):
    with pytest.raises(RulesError, match=message):
        make_game(name, rules=rules)


@pytest.mark.parametrize(("name", "players"), [("mountain", 0), ("mountain", 4), ("bridge", 1), ("bridge", "2")])
def test_a_wrong_player_count_is_refused(name, players):
    with pytest.raises(RulesError, match=r"players: .* takes"):
        make_game(name, players)
