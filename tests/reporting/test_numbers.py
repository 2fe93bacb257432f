"""How a probability is printed, wherever it is."""

import pytest

from hm_envs.reporting.wording import between, percent


@pytest.mark.parametrize(
    ("value", "digits", "shown"),
    [
        *((0, 2, "0%"), (1 - 1e-12, 2, "100%"), (0.999991, 2, "99.999%"), (0.9996, 1, "99.96%"), (0.5, 0, "50%")),
        *((1e-4, 2, "0.01%"), (2.5e-6, 2, "1 in 400,000"), (1.0001e-6, 2, "1 in 1 million"), (4e-4, 1, "1 in 2,500")),
        *((5.876e-13, 2, "1 in 1.7 trillion"), (1e-20, 2, "almost never"), (-1e-17, 2, "0.00%"), (None, 2, "-")),
    ],
)
def test_only_certainties_are_round(value, digits, shown):
    assert percent(value, digits) == shown


def test_an_intervals_ends_are_in_one_unit():
    assert between((2.5e-6, 0.01)) == "[<0.01%, 1.00%]"
