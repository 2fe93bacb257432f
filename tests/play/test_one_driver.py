"""One agent is shown the same data in an environment, in `bench` and at the playtest table."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from support import IDLE, make

import hm_envs
from hm_envs.agents.interface import Agent
from hm_envs.playtest.store import GameStore

# With actions to spare, since a table doesn't ask its AI in a game that is lost.
RULES = {"spans": 2, "actions_per_day": 4, "commitments": [0, 0, 0, 0, 2], "windows": "teaching"}
ADVICE, SEAT, SEED = 2, 1, 1  # the second game of a benchmark has this seat and this seed


@dataclass
class Notes:
    seat: int
    seed: int
    asked: list = field(default_factory=list)
    told: list = field(default_factory=list)


def shown(decisions, i):
    names = ("seats", "deciding", "seats_away", "proposals", "advice_left", "observations", "masks")
    return {name: getattr(decisions, name)[i].tolist() for name in names}


class Witness:
    """Notes all that it is shown. It plays the first move that can win, and objects to any other."""

    advises = True
    games: list[Notes] = []

    def __init__(self, game):
        pass

    def initial_memory(self, places, earlier):
        notes = list(map(Notes, places.seats.tolist(), places.seeds.tolist()))
        self.games.extend(notes)
        return np.array(notes)

    def choose(self, decisions, memory):
        for i, notes in enumerate(memory):
            notes.asked.append(shown(decisions, i))
        solution, names = hm_envs.solve(decisions.game), decisions.game.action_names
        values = [solution.action_values(decisions.state(i)) for i in range(len(decisions))]
        return [names.index(max(each, key=each.get)) for each in values]

    def update(self, memory, moves):
        for i, notes in enumerate(memory):
            notes.told.append(shown(moves, i) | {"actions": int(moves.actions[i])})
        return memory


class LastOfTheBest:
    def __init__(self, game):
        self.perfect = hm_envs.load_agent("perfect", game)

    def act(self, observation, mask):
        return np.flatnonzero(self.perfect.probabilities(observation[None], mask[None])[0])[-1]


def witnessed(play):
    """The notes of the one game that `play` has the agent play in SEAT."""
    Witness.games.clear()
    play()
    (notes,) = (each for each in Witness.games if each.seat == SEAT and each.asked)
    return notes


def in_bench(heed, advice=ADVICE):
    assert not hm_envs.bench("bridge", Witness, LastOfTheBest, rules=RULES, games=2, advice=advice, heed=heed).failures


def as_the_learner(heed):
    env = make("bridge", rules=RULES, seat=SEAT, partners=LastOfTheBest, advice=ADVICE, heed=heed)
    agent = hm_envs.load_agent(Witness, env.unwrapped.game)
    observation, info = env.reset(seed=SEED)
    agent.reset(SEAT)
    while True:
        for seat, action in zip(info["partner_seats"], info["partner_actions"], strict=True):
            agent.observe(seat, action)
        if "is_success" in info:
            return agent.reset(SEAT, same_partners=True)  # which tells it the last moves
        observation, *_, info = env.step(agent.act(observation, info["action_mask"]))


def as_a_partner():
    env = make("bridge", rules=RULES, seat=1 - SEAT, partners=Witness)
    learner, (observation, info) = LastOfTheBest(env.unwrapped.game), env.reset(seed=SEED)
    while "is_success" not in info:
        observation, *_, info = env.step(learner.act(observation, info["action_mask"]))


def at_the_table(folder, heed, advice=ADVICE):
    game = hm_envs.make_game("bridge", rules=RULES)
    person = LastOfTheBest(game)
    with GameStore(folder, [f"witness={__name__}:Witness"]) as store:
        table = store.start(game, [{}, {"agent": "witness"}], seed=SEED, advice=advice)
        while not table.over:
            state, objection = table.history.state, table.history.objection
            if objection and heed:
                table.move(table.version, objection.move)
            elif not table.play_ai():
                table.move(table.version, game.action_names[person.act(state.observation(), state.action_mask())])


def assert_same_until_its_last_decision(at_table, elsewhere):
    """A table tells its AI the moves only when it next asks it."""
    assert (at_table.seed, at_table.asked) == (elsewhere.seed, elsewhere.asked)
    assert at_table.told == elsewhere.told[: len(at_table.told)]
    assert len(at_table.told) >= len(elsewhere.told) - 2 > 4


@pytest.mark.parametrize("heed", [0, 1])
def test_an_agent_with_memory_and_advice_is_shown_the_same_everywhere(tmp_path, heed):
    benched = witnessed(lambda: in_bench(heed))
    assert {each["advice_left"] for each in benched.told} >= {0, 1}
    assert any(each["proposals"] != each["actions"] for each in benched.told) == bool(heed)

    learner = witnessed(lambda: as_the_learner(heed))
    assert (learner.asked, learner.told) == (benched.asked, benched.told)
    assert_same_until_its_last_decision(witnessed(lambda: at_the_table(tmp_path, heed)), benched)


def test_a_seat_gets_the_same_seed_and_the_same_moves_as_an_environments_partner(tmp_path):
    partner = witnessed(as_a_partner)
    assert partner == witnessed(lambda: in_bench(heed=1, advice=0))
    assert_same_until_its_last_decision(witnessed(lambda: at_the_table(tmp_path, heed=1, advice=0)), partner)


def test_a_built_in_agent_has_the_same_luck_in_watch_and_as_a_partner(cli_here):
    printed = cli_here("watch", "bridge", "--agent", "random", "--seed", 5).stdout
    moves = [line.partition(": ")[2] for line in printed.splitlines() if line.startswith("> Seat 1")]
    replies = [line.partition(": ")[2] for line in printed.splitlines() if line.startswith("> Seat 2")]
    env = make("bridge", seat=0, partners="random", on_illegal="raise")
    names, heard = env.unwrapped.action_names, []
    env.reset(seed=5)
    for move in moves:
        heard += [names[action] for action in env.step(names.index(move))[-1]["partner_actions"] if action >= 0]
    assert heard == replies != []


class Lowest(Agent):
    """An agent inside the package, with nothing but `choose`."""

    def choose(self, decisions, memory):
        return decisions.masks.argmax(axis=1)


def test_a_new_kind_of_agent_needs_only_choose():
    game = hm_envs.make_game("bridge", rules=RULES)
    agent, env = hm_envs.load_agent(Lowest, game), make("bridge", rules=RULES, seat=0, partners=Lowest)
    observation, info = env.reset(seed=0)
    state, action = game.deal(0), agent.act(observation, info["action_mask"])
    assert game.action_names[action] == state.legal_moves()[0]
    state.apply(action)
    assert game.action_names[env.step(action)[-1]["partner_actions"][0]] == state.legal_moves()[0]
    (row,) = hm_envs.bench(game, Lowest, "perfect", games=2).rows
    assert row.score.method == "sampled"


def test_the_driver_refuses_an_illegal_action_of_any_agent():
    class Illegal(Agent):
        def choose(self, decisions, memory):
            return decisions.masks.argmin(axis=1)

    with pytest.raises(hm_envs.AgentError, match="which is illegal"):
        make("bridge", seat=1, partners=Illegal).reset(seed=0)


def test_a_wrapper_of_a_built_in_agent_is_asked_through_its_own_probabilities():
    class Passing:
        def __init__(self, game):
            self.inner = hm_envs.load_agent("perfect", game)

        def __getattr__(self, name):
            return getattr(self.inner, name)

        def probabilities(self, observations, masks):
            return np.eye(masks.shape[1])[[IDLE["bridge"]] * len(masks)]

    assert hm_envs.solve("bridge", rules=RULES).score(Passing).win_probability == 0
