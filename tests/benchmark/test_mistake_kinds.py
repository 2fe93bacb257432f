"""What a report says of mistakes, and of differences under several sets of rules."""

import dataclasses
import json
import re

import numpy as np
import pytest
from advice_support import Pedant
from browsing import chromium

import hm_envs
from hm_envs.evaluation.losses import LossSample

RULES = {"distance": 2, "rounds": 4}


def only_score(agent, partner, **options):
    return hm_envs.bench("mountain", agent, partner, players=2, rules=RULES, **options).rows[0].score


def shares(score):
    total = sum(kind.loss for kind in score.mistake_kinds)
    return {(kind.kind, kind.move, kind.better): kind.loss / total for kind in score.mistake_kinds}


@pytest.mark.parametrize(("agent", "partner", "advice"), [("noisy:0.5", "self", 0), (Pedant, "noisy:0.5", 1)])
def test_the_kinds_agree_between_every_position_a_sample_of_them_and_played_games(agent, partner, advice, monkeypatch):
    monkeypatch.setattr(LossSample, "SIZE", 1000)
    drawn = only_score(agent, partner, advice=advice)
    played = only_score(agent, partner, advice=advice, method="sampled", games=8000)
    monkeypatch.setattr(LossSample, "SIZE", 10**9)
    whole = only_score(agent, partner, advice=advice)
    assert shares(drawn) != shares(whole)
    for kind, share in shares(whole).items():
        assert shares(drawn).get(kind, 0) == pytest.approx(share, abs=0.025)
        assert shares(played).get(kind, 0) == pytest.approx(share, abs=0.04)
    assert sum(kind.loss for kind in played.mistake_kinds) == pytest.approx(whole.ceiling - whole.win_probability, 0.1)
    for kind in (drawn.mistake_kinds[0], played.mistake_kinds[0]):
        assert (kind.example.kind, kind.example.move, kind.example.better) == (kind.kind, kind.move, kind.better)


def test_a_silent_agents_sampled_score_is_not_raised_by_advice_that_it_cannot_give():
    low, high = only_score("noisy:0.5", "noisy:0.5", advice=1, method="sampled", games=6000, seed=1).interval
    assert low < only_score("noisy:0.5", "noisy:0.5", advice=1).win_probability < high


class Passes:
    def __init__(self, game):
        self.move = game.action_names.index("pass")

    def act(self, observation, mask):
        return self.move

    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[[self.move] * len(masks)]


def test_a_move_that_loses_for_certain_is_named_and_amounts_are_left_out():
    report = hm_envs.bench("bridge", Passes, "self", rules={"windows": "teaching"})
    (kind,) = json.loads(report.to_json())["results"][0]["mistake_kinds"]
    assert (kind["move"], kind["loss"]) == ("pass", 1)
    assert re.search(r"'pass' where '[a-z]+' is better +100%", str(report))


def test_the_kinds_on_the_set_of_positions_add_up_to_the_value_lost():
    (score,) = hm_envs.bench("mountain", "random", positions=True).positions
    assert sum(kind.loss for kind in score.mistake_kinds) == pytest.approx(score.value_lost)


@pytest.fixture(scope="module")
def two_sets_of_rules():
    """As a suite has under the published rules, which take too long to solve here."""
    agents = {"steady": "noisy:0.1", "shaky": "noisy:0.5"}
    easy = hm_envs.bench("mountain", agents, rules=RULES, quick=True)
    hard = hm_envs.bench("mountain", agents, "self", rules=RULES | {"rounds": 3})
    return dataclasses.replace(easy, rows=[*easy.rows, *hard.rows]), easy, hard


def test_a_difference_is_under_one_set_of_rules_and_says_which(two_sets_of_rules):
    both, easy, hard = two_sets_of_rules
    assert both.compare("steady", "shaky", group="self") == easy.comparisons[0]
    assert both.compare("steady", "shaky", rules={"rounds": 3}) == hard.comparisons[0]
    for alone in (easy.comparisons[0], hard.comparisons[0]):
        assert re.search(rf"self .*rounds={alone.rules['rounds']}.* \+{100 * alone.difference:.2f}", str(both))


def test_on_a_phone_the_answer_is_short_and_every_scrolled_row_can_be_told_apart(two_sets_of_rules):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.set_content(two_sets_of_rules[0].to_html())
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.locator(".answer strong").inner_text().count(". ") == 0
        assert page.locator(".answer").evaluate("it => getComputedStyle(it).fontWeight") == "400"
        for table in page.locator("table").all():
            labels = table.locator("td:first-child").all_inner_texts()
            assert len(set(labels)) == len(labels)
