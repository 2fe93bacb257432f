"""The partner pools are frozen: a change to a member, a style or a pool's policy must fail here."""

import pytest

import hm_envs
from hm_envs.agents import pools

SMALLER = {"mountain": {"rounds": 7}, "bridge": {"windows": "teaching"}}
# What each member wins with itself in every seat, under the smaller rules.
FROZEN = {
    ("mountain", "train"): [
        0.417836581,
        0.424491856,
        0.21104548,
        0.336660485,
        0.149206057,
        0.288069625,
        0.05464518,
        0.19827617,
        0.15981106,
        0.246086951,
        0.113203521,
        0.288301987,
        0.4344479,
        0.171177811,
    ],
    ("mountain", "test"): [
        0.056062929,
        0.186388474,
        0.096235863,
        0.264687619,
        0.525345389,
        0.457002932,
        0.400293437,
        0.422691327,
        0.022287142,
        0.148503964,
        0.017886197,
        0.169631431,
        0.295020205,
        0.20100043,
    ],
    ("bridge", "train"): [
        0.725083876,
        0.306726898,
        0.691594728,
        0.406517291,
        0.17350845,
        0.086888157,
        0.435025161,
        0.153628306,
        0.19459735,
        0.13550124,
        0.226643285,
        0.164583634,
        0.714596694,
        0.342827369,
    ],
    ("bridge", "test"): [
        0.43841861,
        0.243482977,
        0.10250733,
        0.179111652,
        0.491097906,
        0.356404009,
        0.235808858,
        0.118653641,
        0.325975971,
        0.200903259,
        0.003344051,
        0.069077387,
        0.807159816,
        0.296205376,
    ],
}


@pytest.mark.parametrize("pool", ["train", "test"])
def test_members_play_as_they_did_when_frozen(name, pool):
    solution = hm_envs.solve(name, 2, SMALLER[name])
    wins = [solution.score(member).win_probability for member in pools.members(solution.game, pool)]
    assert wins == pytest.approx(FROZEN[name, pool], abs=2e-6)


def parts(game, pool):
    return [pools.member(game, spec.removeprefix("pool:")) for spec in pools.members(game, pool)]


def test_the_pools_share_no_style_or_policy(name):
    game = hm_envs.make_game(name)
    train, test = ({part for member in parts(game, pool) for part in member} for pool in ("train", "test"))
    assert train & test == {"perfect", "random"}


def test_each_test_partner_is_partly_random_and_can_be_won_with(name):
    solution = hm_envs.solve(name, 2, SMALLER[name] if name == "bridge" else {})
    members = pools.members(solution.game, "test")
    assert len(members) >= 10
    assert all(member["random"] > 0 for member in parts(solution.game, "test"))
    assert min(solution.best_response(member, seat).win_probability for member in members for seat in (0, 1)) > 0.1


def test_a_misspelt_member_gets_the_nearest():
    with pytest.raises(hm_envs.AgentError, match="did you mean 'fussy'"):
        hm_envs.load_agent("pool:test:fusy", "mountain")
