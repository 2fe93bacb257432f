"""Seeded games played side by side on the package and on the plain statement of the rules in reference/."""

import math
import random
from collections import Counter, defaultdict
from dataclasses import asdict

import pytest
from reference import GAMES, Bridge, bridge, mountain

import hm_envs

PLAYERS = {"mountain": (1, 2, 3), "bridge": (2, 3, 4)}


class Table:
    """One game under both statements of its rules."""

    def __init__(self, name, players, rules=None):
        self.game = hm_envs.make_game(name, players=players, rules=rules)
        self.reference = GAMES[name](players, rules)
        self.label = f"{name}, {players} players, {rules}"
        self.action_order = {move: index for index, move in enumerate(self.game.action_names)}

    def play(self, rng, policy=None, script=()):
        """Play to the end, comparing everything before each step, and return the reference's last state."""
        reference = self.reference
        state, expected = self.game.initial_state(), reference.initial_state()
        history = []
        while True:
            moves = sorted(reference.legal_moves(expected), key=self.action_order.__getitem__)
            odds = reference.chance_outcomes(expected)
            context = (self.label, history)
            assert state.public_state() == reference.public_state(expected), context
            assert state.legal_moves() == moves, context
            assert state.seat == reference.seat(expected), context
            assert state.outcome == expected.outcome, context
            assert state.is_chance == reference.is_chance(expected), context
            if expected.outcome:
                return expected
            if odds:
                offered = state.chance_outcomes()
                assert offered.keys() == odds.keys(), context
                assert all(math.isclose(offered[name], odds[name]) for name in odds), context
            if len(history) < len(script):
                move = script[len(history)]
            elif odds:
                move = rng.choices(list(odds), list(odds.values()))[0]
            else:
                move = policy(rng, reference, expected, moves) if policy else rng.choice(moves)
            history.append(move)
            state.apply(move)
            expected = reference.apply(expected, move)


def eager_flier(rng, game, state, moves):
    """Flies when it can, so that many games reach the return and Camp."""
    if state.step != "navigator" or rng.random() < 0.1:
        return rng.choice(moves)
    return next(move for move in ("play dash", "play stride", "play rest", "pause") if move in moves)


def eager_builder(rng, game, state, moves):
    """Takes the step nearest to the convoy, with full loads and a front that holds both materials."""
    if rng.random() < 0.1:
        return rng.choice(moves)

    def appeal(move):
        verb = move.split()[0]
        rank = ("pass", "collect", "deliver", "build", "check", "supply").index(verb)
        after = game.apply(state, move)
        pile = after.depot if verb == "collect" else after.front
        return rank, after.convoy, after.checked, min(pile), sum(pile), rng.random()

    return max(moves, key=appeal)


def mountain_variant(rng):
    draw = rng.randint
    actions = {f"{kind}_cards": draw(0, 5) for kind in mountain.CARDS}
    weathers = {f"{kind}_cards": draw(0, 4) for kind in mountain.WEATHERS}
    action_cards, weather_cards = sum(actions.values()), sum(weathers.values())
    if not action_cards or not weather_cards:
        return mountain_variant(rng)
    hand, cap = draw(1, min(8, action_cards)), draw(0, 12)
    return {
        **actions,
        **weathers,
        "rounds": draw(1, weather_cards),
        "distance": draw(1, 5),
        "preparation": draw(0, cap),
        "preparation_cap": cap,
        "hand_size": hand,
        "supply_size": draw(0, min(6, action_cards - hand)),
        "forecast_size": draw(1, min(6, weather_cards)),
        "outward_cost": draw(0, 2),
        "return_cost": draw(0, 3),
        "dash_cost": draw(0, 2),
        "rest_gain": draw(0, 5),
        "pause_gain": draw(0, 3),
        "gust_cost": draw(0, 3),
        "tailwind_saving": draw(0, 3),
    }


def bridge_variant(rng):
    draw = rng.randint

    def order():
        return rng.sample([*bridge.TEACHING, "none", "none"], 5)

    capacity = draw(2, 12)
    depot_stone = draw(0, capacity)
    depot_timber = draw(0, capacity - depot_stone)
    collects = ("collect_limit", "quarry_stone", "quarry_timber", "grove_stone", "grove_timber")
    return {
        "windows": rng.choice(["shuffled", "teaching", order(), order(), [order() for _ in range(3)]]),
        "commitments": [rng.choice([0, 0, 0, draw(0, 2 * day)]) for day in range(5)],
        "spans": draw(1, 7),
        "actions_per_day": draw(1, 7),
        "stone": depot_stone + draw(0, 14),
        "timber": depot_timber + draw(0, 18),
        "depot_stone": depot_stone,
        "depot_timber": depot_timber,
        "depot_capacity": capacity,
        "front_capacity": draw(2, 10),
        **{key: draw(0, 6) for key in collects},
        **{key: draw(0, 7) for key in ("deliver_limit", "carrying_limit")},
        **{key: draw(0, 6) for key in ("check_limit", "measuring_limit", "supply_limit", "open_road_limit")},
        **{
            f"{method}_span_{material}": draw(0, 2)
            for method in ("stone", "timber")
            for material in ("stone", "timber")
        },
        "supply_cost": draw(0, 2),
    }


def wins(game, windows, line):
    state = game.initial_state()._replace(windows=tuple(windows))
    for move in line:
        if move not in game.legal_moves(state):
            return False
        state = game.apply(state, move)
    return state.outcome == "won"


def winning_lines(rng):
    """Ever new wins of published Bridge, which chance never finds: small changes to a win that keep it a win."""
    game = Bridge()
    windows, line = list(bridge.TEACHING), list(bridge.SHORTEST_WIN)
    while True:
        new_windows, new_line = windows[:], line[:]
        change, at = rng.randrange(5), rng.randrange(len(line) - 1)
        if change == 0:
            rng.shuffle(new_windows)
        elif change == 1:
            new_line.insert(max(0, at + rng.randint(-3, 3)), new_line.pop(at))
        elif change == 2:
            new_line[at] = rng.choice(bridge.ACTION_NAMES)
        elif change == 3:
            new_line.insert(at, rng.choice(bridge.ACTION_NAMES))
        else:
            del new_line[at]
        if (new_windows, new_line) != (windows, line) and wins(game, new_windows, new_line):
            windows, line = new_windows, new_line
            yield ["windows " + " ".join(windows), *line]


@pytest.mark.parametrize("name", GAMES)
def test_the_defaults_agree(name):
    rules = hm_envs.make_game(name).rules
    for key, default in asdict(GAMES[name]().rules).items():
        if key != "windows":  # it may be stored as the orders it stands for, and every deal is compared below
            value = getattr(rules, key)
            assert (tuple(value) if key == "commitments" else value) == default, key


@pytest.mark.parametrize("players", PLAYERS["mountain"])
def test_published_mountain(players):
    rng, table = random.Random(players), Table("mountain", players)
    endings = [table.play(rng, policy) for policy in (None, eager_flier) for _ in range(400)]
    assert sum(end.outcome == "won" for end in endings) >= 150
    assert sum(end.outcome == "lost" for end in endings) >= 150
    assert {end.round for end in endings} >= {7, 8, 9}


@pytest.mark.parametrize("players", PLAYERS["bridge"])
def test_published_bridge(players):
    rng, table = random.Random(players), Table("bridge", players)
    endings = [table.play(rng) for _ in range(1500)]
    assert len({end.windows for end in endings}) == 120


@pytest.mark.parametrize("players", PLAYERS["bridge"])
def test_published_bridge_won_and_nearly_won(players):
    rng, table = random.Random(players), Table("bridge", players)
    lines = winning_lines(rng)
    finishes, lost_on = set(), set()
    for _ in range(200):
        line = next(lines)
        end = table.play(rng, script=line)
        assert end.outcome == "won"
        finishes.add(end.actions_taken)
        end = table.play(rng, script=line[: rng.randrange(8, len(line))])
        if end.outcome == "lost":
            lost_on.add(end.day)
    assert 25 in finishes
    assert len(finishes) > 1
    assert lost_on == {2, 4, 5}


@pytest.mark.parametrize(
    ("name", "variant", "policy"),
    [("mountain", mountain_variant, eager_flier), ("bridge", bridge_variant, eager_builder)],
)
def test_rule_variants(name, variant, policy):
    rng = random.Random(0)
    tried, outcomes = defaultdict(set), Counter()
    for _ in range(600):
        rules, players = variant(rng), rng.choice(PLAYERS[name])
        table = Table(name, players, rules)
        for key, value in rules.items():
            tried[key].add(str(value))
        for number in range(10):
            outcomes[players, table.play(rng, policy if number < 3 else None).outcome] += 1
    assert tried.keys() == asdict(GAMES[name]().rules).keys()
    assert all(len(values) >= 3 for values in tried.values())
    assert all(outcomes[players, outcome] >= 50 for players in PLAYERS[name] for outcome in ("won", "lost")), outcomes


def test_the_largest_limits_append_their_actions():
    rules = {
        "windows": ["none"] * 5,
        "commitments": [0] * 5,
        "actions_per_day": 7,
        "depot_capacity": 14,
        "depot_stone": 0,
        "depot_timber": 0,
        "front_capacity": 9,
        "collect_limit": 6,
        "deliver_limit": 7,
        "check_limit": 6,
        "supply_limit": 6,
        "stone_span_stone": 1,
        "stone_span_timber": 0,
    }
    rng, table = random.Random(0), Table("bridge", 2, rules)
    assert tuple(table.game.action_names[:37]) == bridge.ACTION_NAMES
    assert sorted(table.game.action_names[37:]) == sorted(
        [f"collect {n} {material}" for material in ("stone", "timber") for n in (5, 6)]
        + [f"deliver {load - timber} stone {timber} timber" for load in (6, 7) for timber in range(load + 1)]
        + [f"{verb} {n}" for verb in ("check", "supply") for n in (4, 5, 6)]
    )
    # Random play checks spans as they come, so it would never reach the longest Check and Supply.
    line = ["windows none none none none none", "collect 6 stone", "collect 6 timber", "deliver 6 stone 1 timber"]
    assert table.play(rng, script=[*line, *["build stone"] * 6, "check 6", "supply 6"]).outcome == "won"
    for _ in range(200):
        table.play(rng)
