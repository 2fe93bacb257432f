"""docs/adding-a-game.md, followed in a copy of the package."""

import re
import shlex
import shutil
import sys

import pytest
from support import ROOT, assert_refused, output, python, run

GUIDE = (ROOT / "docs/adding-a-game.md").read_text(encoding="utf-8")
CHECK = """
import functools, gymnasium, hm_envs
from gymnasium.utils.env_checker import check_env

check_env(gymnasium.make("hm_envs/Ford-v0").unwrapped)

@functools.cache
def best(rounds, stones, breath):
    if stones <= 0 or rounds == 0:
        return float(stones <= 0)
    safe = max(best(rounds - 1, stones - 1, breath), best(rounds - 1, stones, 3))
    leaps = [max(safe, best(rounds - 1, stones - 3, breath - cost)) if cost <= breath else safe for cost in (1, 2)]
    return (2 * leaps[0] + leaps[1]) / 3

assert 0 < best(5, 10, 3) < 1 and abs(hm_envs.solve("ford").win_probability - best(5, 10, 3)) < 1e-12
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "hm_envs", folder / "hm_envs", ignore=shutil.ignore_patterns("*.tmp*"))
    shutil.copytree(ROOT / "docs/examples/ford", folder / "hm_envs/games/ford")
    listing, line = folder / "hm_envs/games/__init__.py", re.search(r'"ford": Entry.*', GUIDE)[0]
    listing.write_text(listing.read_text().replace("GAMES = {", "GAMES = {" + line))
    return folder


def test_the_example_is_an_environment_and_is_solved_right(checkout):
    output(python(CHECK, cwd=checkout))


@pytest.mark.parametrize("line", re.findall(r"^hm-envs (.*)", GUIDE, re.MULTILINE))
def test_each_command_of_the_guide_plays_the_new_game(checkout, line):
    printed = output(
        run(sys.executable, "-m", "hm_envs", *shlex.split(line), cwd=checkout, env={"HM_ENVS_DATA": "data"})
    )
    assert "ford" in printed.lower()


def test_the_full_suite_says_that_it_needs_pools(checkout):
    result = run(sys.executable, "-m", "hm_envs", "bench", "ford", "--agent", "random", cwd=checkout)
    assert_refused(result, "ford has no test pool")
