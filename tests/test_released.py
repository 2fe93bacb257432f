"""Seeded games, exact scores, JSON outputs and public names are still those of the release."""

import json

import pytest
import released
from support import assert_still_says

RECORDED = json.loads(released.RECORDED.read_text())
# The release called the decks "assumed" even where the group had counted them, as it had in these samples.
RECORDED["reviewed-mountain"]["caveat"] = "The decks are as the group counted them."
RECORDED["playtests"][0]["caveats"] = []


@pytest.mark.parametrize("case", released.CASES)
def test_it_does_what_the_release_did(case):
    assert_still_says(released.outcome(case), RECORDED[case])
