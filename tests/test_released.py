"""Seeded games, exact scores, JSON outputs and public names are still those of the release."""

import json

import pytest
import released
from support import assert_still_says

RECORDED = json.loads(released.RECORDED.read_text())


@pytest.mark.parametrize("case", released.CASES)
def test_it_does_what_the_release_did(case):
    assert_still_says(released.outcome(case), RECORDED[case])
