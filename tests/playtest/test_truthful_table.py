"""The table keeps up with the printed board, keeps what people typed, and says what is so: its model and its prompt."""

import re

import pytest
from support import EASY, output
from table_support import PERFECT, PERSON, best, idle, let_every_ai_object, play, start, stored
from test_table_talk import walks

import hm_envs
from hm_envs.playtest import reasons
from hm_envs.playtest.catalog import too_large
from hm_envs.playtest.cautions import before_starting
from hm_envs.playtest.values import values_for
from hm_envs.records.errors import DoubtError, StaleError

QUARRY, GROVE = ([*two, "carrying", "measuring", "open_road"] for two in (("quarry", "grove"), ("grove", "quarry")))
SMALL = {"spans": 1, "commitments": [0, 0, 0, 0, 1], "actions_per_day": 2}
ONE_MATERIAL_A_DAY = SMALL | dict.fromkeys(("depot_stone", "depot_timber", "quarry_timber", "grove_stone"), 0)
BRIDGE = "play bridge --set windows=teaching --set spans=1 --set commitments=0,0,0,0,1 --set actions_per_day=1 --seats "
GUEST = [{"name": "Guest"}, {"agent": "adaptive"}]


def printed(store, seats=(PERSON, PERSON), rules=ONE_MATERIAL_A_DAY):
    table = store.start(hm_envs.make_game("bridge", 2, rules), seats, "printed")
    table.enter(table.version, " ".join(QUARRY))
    return table


def lay(table, windows, **more):
    table.correct(table.version, table.history.state.public_state() | {"windows": windows, **more})


def illegal(store, table):
    return next(game["illegal"] for game in store.games() if game["id"] == table.id)


def test_an_ais_move_that_the_true_windows_forbid_is_taken_back_and_chosen_again(store, sit):
    table = printed(store, [PERFECT, PERSON])
    table.play_ai()
    (first,) = stored(store, table, "move")
    assert first.move.endswith("stone")
    shown = sit("play --resume last", f"fix windows={','.join(GROVE)}")
    assert f"the corrected deal rules it out. Undo these on the board: AI 1 (perfect)'s '{first.move}'" in shown
    view = store.table(table.id).view()
    assert (view["moves"], view["table"]["depot"]["stone"]) == (1, 0)
    assert (store.games()[0]["take_backs"], table.review()["help"]["take-back"]) == (0, 0)


def test_a_win_that_the_true_windows_forbid_is_no_result(store):
    table = printed(store, [PERFECT, PERSON], SMALL | {"supply_limit": 0})
    almost = {"spans": ["stone"], "checked": 1, "front": {"stone": 0, "timber": 1}, "day": 5, "actions_taken": 8}
    shown = table.view()["table"] | almost
    table.correct(table.version, {key: value for key, value in shown.items() if key != "reserve"})
    assert table.play_ai() and table.history.status == "won"
    lay(table, QUARRY[::-1])
    assert (play(table, idle).view()["first_ending"], store.games()[0]["result"]) == (None, "lost")


def test_a_forbidden_move_that_stays_is_named(store, sit):
    table = printed(store)
    table.move(table.version, "collect 2 stone")
    shown = sit("play --resume last", f"fix windows={','.join(GROVE)}")
    assert "Windows from (Quarry, Grove, Carrying, Measuring, Open road) to (Grove, Quarry," in shown
    assert "the game rules out move 1 ('collect 2 stone')" in shown


def test_windows_that_are_corrected_back_leave_no_trace_in_the_review(store):
    twin, table = play(printed(store)), printed(store)
    lay(table, GROVE)
    table.move(table.version, "pass")
    lay(table, QUARRY)
    assert all(frame["board"]["table"]["windows"] == QUARRY for frame in table.review()["frames"])
    assert [frame["decision"] for frame in table.review()["frames"]] == [None, None, 0, None]
    assert (twin.history.status, store.games()[0]["position_changed"]) == ("won", False)


def test_an_attempt_is_illegal_only_if_the_board_forbade_it(store):
    table = printed(store)
    for move in ("collect 2 timber", "build stone"):
        with pytest.raises(hm_envs.errors.IllegalMoveError):
            table.move(table.version, move)
    table.move(table.version, "pass")
    both = {"day's limit": 1, "front materials": 1}
    for windows, rules in ((GROVE, {"front materials": 1}), (QUARRY, both)):
        lay(table, windows)
        assert illegal(store, table) == rules and table.review()["help"]["illegal attempt"] == len(rules)

    table = start(store, "mountain", rules=EASY["mountain"] | {"hand_size": 1, "supply_size": 0}, way="printed")
    for card in ("rest", "calm", "calm"):
        table.enter(table.version, card)
    with pytest.raises(hm_envs.errors.IllegalMoveError):
        table.move(table.version, "weather gust")
    assert illegal(store, table) == {"forecast": 1}
    table.take_back(table.version)
    table.enter(table.version, "gust")
    assert illegal(store, table) == {}


def test_a_take_back_is_not_made_stale_by_the_ais_reply(store):
    table = start(store, "bridge", [PERSON, PERFECT], SMALL)
    table.move(table.version, "pass")
    seen = table.version
    table.play_ai()
    table.take_back(seen)
    table.move(table.version, "pass")
    with pytest.raises(StaleError):
        table.take_back(seen)
    assert table.history.moves == 1


def test_deck_counts_with_another_total_are_questioned(store, sit):
    game = hm_envs.make_game("mountain", 2, EASY["mountain"] | {"stride_cards": 5})
    doubt = "These counts make 13 action cards, where the published game has 12."
    assert (before_starting(game, printed=True), before_starting(game)) == ([doubt], [])
    lines = ("stride 5", "n", "stride 5 dash 3", "deck rest 5 calm 2", "", "deck rest 5", "y")
    shown = sit("play mountain --printed --set distance=1 --set rounds=3 --seats A,B", *lines)
    assert shown.count(doubt) == 3 and "These counts make 8 weather cards" in shown
    assert "The host corrected the decks: Rest from 4 to 5." in shown
    table = store.find("last")
    assert [event.counts for event in stored(store, table, "recount")] == [{"rest_cards": 5}]
    table.recount(table.version, {"rest_cards": 4, "dash_cards": 4})  # it keeps the total that they confirmed
    with pytest.raises(DoubtError):
        table.recount(table.version, {"rest_cards": 5})


def test_a_settled_printed_game_says_what_it_still_waits_for(store, sit):
    table = start(store, "mountain", rules=EASY["mountain"], way="printed")
    while not (table.history.state.public_state()["carrying"] and table.view()["table"]["position"] == 0):
        assert table.view()["closing"] is None
        chance = table.view()["chance"]
        table.enter(table.version, chance["outcomes"][0]) if chance else table.move(table.version, best(table))
    shown = sit("play --resume last", table.history.state.legal_moves()[0])
    assert "won once this round is closed. Still to enter: the Steward's choice, a supply card, a forecast" in shown
    assert "Still to enter: a supply card, a forecast card." in shown


def test_at_the_prompt_each_person_rates_once_and_a_later_ending_is_listed(store, sit):
    shown = sit(BRIDGE + "Ana,Ben", *["pass"] * 5, "", "", "rate 2", "rate 4", "rate 5", "rate Ana: 3")
    assert "everyone has rated" in shown
    assert [(own["name"], own["score"]) for own in store.games()[0]["ratings"]] == [("Ana", 3), ("Ben", 4)]
    assert "Playtests lists it apart" in sit(f"play --resume {store.find('last').id}", "undo", "pass", "5", "")
    assert "rated 5 after reopening" in sit("playtests")


def test_a_note_just_after_an_undo_is_on_the_move_that_was_undone(store, sit):
    sit(BRIDGE + "Ana,Ben", "pass", "collect 1 stone", "undo", "note a slip")
    (note,) = store.find("last").view()["notes"]
    assert (note["move"], note["about"], note["taken_back"], note["seat"]) == (2, "collect 1 stone", True, 1)


@pytest.mark.parametrize(("game", "rules"), [("bridge", {"windows": "teaching"}), ("mountain", {"rounds": 6})])
def test_an_objection_says_what_is_at_stake_and_never_only_lists_effects(game, rules):
    game = hm_envs.make_game(game, rules=rules)
    solved, certain = hm_envs.solve(game), 0
    for state in walks(game, 4):
        values, advice = solved.action_values(state), solved.best_moves(state)[0]
        for proposal in (values.keys() - {advice}) if values[advice] else ():
            said = reasons.for_objection(state, proposal, advice, values_for(game).of)
            final = bool(re.search("time for only|No play can win|the game is over", said))
            assert "Yours:" not in said and (final == (values[proposal] == 0) or "wins the game" in said), said
            assert not (final and "with time for" in said)
            if values[advice] > values[proposal] + 1e-6 and not final:
                assert "With best play, it keeps a chance" in said or "wins the game" in said
            certain += final
    assert certain > 5


def test_no_card_is_saved_for_a_round_that_will_not_come():
    game, ends = hm_envs.make_game("mountain", rules=EASY["mountain"]), 0
    for state in walks(game, 30):
        shown = state.public_state()
        for move in state.legal_moves():
            said = game.presenter.purpose(state.row, game.action_names.index(move))
            (after := state.copy()).apply(move)
            home_next = shown["role"] == "scout" and shown["carrying"] and "play stride" in after.legal_moves()
            if shown["round"] == 3 or home_next:
                ends += 1
                assert not re.search("later|the next|One costs|One gains", said), said
    assert ends > 10


def test_the_review_keeps_an_objection_that_was_taken_back(store, sit, monkeypatch):
    let_every_ai_object(monkeypatch.setattr)
    table = start(store, "bridge", [PERSON, PERFECT], SMALL, advice=2)
    for _ in range(2):
        table.move(table.version, "pass")
    table.take_back(table.version)
    review = table.review()
    assert [gone["played"] for gone in review["frames"][0]["withdrawn"]] == ["pass"]
    assert "The AI's advice was taken at 0 of 1 objection." in review["verdict"]
    assert "'pass' was played, and taken back." in sit("review last")


def test_forgetting_reaches_a_game_in_play_even_from_another_process(store, sit):
    play(start(store, "bridge", GUEST, SMALL))
    table = play(start(store, "bridge", GUEST, SMALL), moves=2)
    assert table.view()["known_players"] and sit("playtests --remembered") == "Guest, from 1 game"
    sit("playtests --forget everyone")
    play(table)
    assert table.view()["known_players"] is None and table.memory == {}
    assert sit("playtests --remembered") == "The AI remembers nobody."


def test_playing_again_leaves_memory_off(store, sit):
    play(start(store, "bridge", GUEST, SMALL))
    start(store, "bridge", GUEST, SMALL, memory=False)
    assert "knows Guest" not in sit("play --again last", "again")
    assert "knows Guest" in sit("play --again last --memory")


@pytest.mark.parametrize("judged", [False, True])
def test_an_earlier_game_that_is_too_large_costs_only_itself(store, judged):
    vast = {"stone": 60, "timber": 60, "depot_capacity": 30, "front_capacity": 30, "spans": 12}
    vast |= {"actions_per_day": 12, "commitments": [1, 1, 1, 1, 12], "depot_stone": 9, "depot_timber": 9}
    play(start(store, "bridge", GUEST, SMALL))
    large = play(start(store, "bridge", [GUEST[0], PERSON], SMALL | vast), idle)
    assert too_large(large.game)
    if judged:
        large.judge()
    table = play(start(store, "bridge", GUEST, SMALL))
    assert not any(move.stand_in for move in stored(store, table, "move"))
    assert not judged or table.view()["known_players"].endswith("from 1 earlier game.")


def test_only_ais_that_object_are_given_advice(store, sit):
    assert "--advice does nothing" in sit(BRIDGE + "Ana,perfect --advice 2")
    assert store.games()[0]["speak_up"] == 0
    assert start(store, "bridge", [*GUEST, PERFECT], SMALL, advice=2).view()["advice_left"] == 2


def test_the_prompt_states_the_goal_what_spans_change_and_what_a_hint_costs(sit):
    shown = sit("play bridge --set windows=teaching --set spans=3 --seats A,B --hints", "fix checked=1", "fix convoy=1")
    assert "The commitments 0, 2, 0, 4, 6 are played as 0, 2, 0, 3, 3" in shown
    assert "Goal: build and check the spans, and bring the convoy to Lanka, at space 3 by day 5." in shown
    assert "A hint makes the game count as assisted" in shown
    assert "a span is built before it is checked" in shown and "from 0 to 0" not in shown


def test_the_prompt_leaves_a_game_that_was_deleted(store, cli_here, monkeypatch):
    table = start(store, "bridge", rules=SMALL)

    def delete_then_type(_):
        store.delete(table.id)
        return "pass"

    monkeypatch.setattr("builtins.input", delete_then_type)
    shown = output(cli_here("play", "--resume", "last"))
    assert "was deleted" in shown and "Saved" not in shown
