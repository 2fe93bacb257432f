"""What a release does, through its public interface alone. test_released.py holds every later version to it.

With a release on PYTHONPATH, `python tests/released.py` records the cases that tests/samples/released.json lacks.
The values that rest on an agent's own luck or on `adaptive`, and the reports' caveats about counted decks, are those
of 0.2.0.
"""

import contextlib
import hashlib
import inspect
import io
import json
import re
import shutil
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import typer.main
from support import ROOT, SAMPLES, make, make_vec, random_legal

import hm_envs
from hm_envs import cli

RECORDED = SAMPLES / "released.json"
# Small enough to solve at once, and tight enough that slips lose games.
TIGHT = {
    "mountain": {"distance": 2, "rounds": 4, "preparation": 5, "hand_size": 2},
    "bridge": {
        **{"spans": 2, "commitments": [0, 0, 0, 1, 2], "actions_per_day": 2, "stone": 7, "timber": 7},
        "windows": [["quarry", "grove", "carrying", "measuring", "open_road"], ["grove", *["none"] * 4]],
    },
}
CASES = {}


class Lots:
    """Draws its own lots, so its results depend on the order in which it is asked."""

    def __init__(self, game, seed=None):
        self.random = np.random.default_rng(seed)

    def act(self, observation, mask):
        return int(random_legal(mask, self.random))


class Notes:
    """Every call that it gets changes its later moves, from game to game too."""

    def __init__(self, game, seed=None):
        self.perfect, self.notes = hm_envs.load_agent("perfect", game), seed % 97

    def reset(self, seat):
        self.notes = (31 * self.notes + seat + 1) % 1009

    def observe(self, seat, action):
        self.notes = (31 * self.notes + 7 * seat + action) % 1009

    def act(self, observation, mask):
        best = self.perfect.probabilities(observation[None], mask[None])[0]
        choices = np.flatnonzero(best if self.notes % 4 else mask)
        return int(choices[self.notes % len(choices)])


class Leaning:
    def __init__(self, game):
        pass

    def probabilities(self, observations, masks):
        weights = masks * (1.0 + np.arange(masks.shape[1]) % 3)
        return weights / weights.sum(axis=1, keepdims=True)


def talker(prompt):
    moves = re.findall(r"^- (.+)$", prompt.partition("LEGAL MOVES")[2], re.MULTILINE)
    place = int(digest(prompt), 16)
    return "no idea" if place % 3 == 0 else f"Move: {moves[place % len(moves)]}"


def released_part(data):
    """Without the keys that `info` has gained since."""
    if isinstance(data, dict):
        return {key: released_part(value) for key, value in data.items() if not key.endswith("partner_ids")}
    return list(map(released_part, data)) if isinstance(data, list | tuple) else data


def digest(data):
    text = json.dumps(released_part(data), sort_keys=True, default=lambda array: array.tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def case(function):
    CASES[function.__name__] = function


def for_each_game(function):
    CASES.update({f"{function.__name__}-{name}": partial(function, name) for name in TIGHT})


def flags(name):
    return [word for key, value in TIGHT[name].items() for word in ("--set", f"{key}={json.dumps(value)}")]


def command(*arguments, typed=""):
    before, printed = (sys.argv, sys.stdin), io.StringIO()
    sys.argv, sys.stdin = ["hm-envs", *map(str, arguments)], io.StringIO(typed)
    try:
        with contextlib.redirect_stdout(printed):
            cli.main()
    except SystemExit as stop:
        assert not stop.code, arguments
    finally:
        sys.argv, sys.stdin = before
    return printed.getvalue()


def batch_play(name, steps=60, **options):
    envs, rng = make_vec(name, 6, **options), np.random.default_rng(0)
    seen = [envs.reset(seed=11)]
    for step in range(steps):
        actions = random_legal(seen[-1][-1]["action_mask"], rng)
        actions[0] = step % len(envs.unwrapped.action_names)  # often illegal
        seen.append(envs.step(actions))
    return digest(seen)


def single_play(name, **options):
    env, rng, seen = make(name, **options), np.random.default_rng(0), []
    for seed in (3, None, None, 1 << 70):
        seen.append(env.reset(seed=seed))
        while "is_success" not in seen[-1][-1]:
            seen.append(env.step(random_legal(seen[-1][-1]["action_mask"], rng)))
    return digest(seen)


@for_each_game
def every_seat(name):
    aec, rng, seen = hm_envs.make_aec(name, players=3, shaping=True), np.random.default_rng(0), []
    aec.reset(seed=5)
    for agent in aec.agent_iter():
        seen.append((agent, last := aec.last()))
        aec.step(None if last[2] else random_legal(last[0]["action_mask"], rng))
    return {
        "single": single_play(name, shaping=True),
        "aec": digest(seen),
        **{mode: batch_play(name, shaping=True, autoreset_mode=mode) for mode in ("next_step", "same_step")},
    }


@for_each_game
def one_seat(name):
    partners = {
        **{spec: spec for spec in ("noisy:0.25", "train", "adaptive", "mix:0.5*style:hasty+0.5*ppo")},
        **{own.__name__: own for own in (Lots, Notes, Leaning)},
        "weighed": {"test": 2, "random": 1, Notes: 1, Leaning: 1},
        "listed": ["perfect", Notes],
    }
    options = {"players": 3, "rules": TIGHT[name], "shaping": True}
    return {
        key: [
            single_play(name, partners=each, seat=1, **options),
            batch_play(name, 30, partners=each, partner_history=True, **options),
            batch_play(name, 30, partners=each, autoreset_mode="same_step", **options),
        ]
        for key, each in partners.items()
    }


@for_each_game
def watched(name):
    specs = ("random", "perfect", "noisy:0.3", "adaptive", "pool:test:ppo-103", "released:Notes", "released:Leaning")
    games = {spec: command("watch", name, "--agent", spec, "--seed", 4, *flags(name)) for spec in specs}
    games |= {spec: command("watch", name, "--agent", spec, "--seed", 4) for spec in ("ppo", "style:hasty")}
    return {spec: digest(text) for spec, text in games.items()}


@for_each_game
def solved(name):
    solution = hm_envs.solve(name, players=3, rules=TIGHT[name])
    Path("position.json").write_text(solution.game.deal(2).to_json())
    scores = [solution.score(Leaning), solution.score("ppo", ["noisy:0.5", "style:hasty"], seat=1)]
    return {
        "json": json.loads(command("solve", name, "--json", "--seed", 7, *flags(name))),
        "position": json.loads(command("solve", name, "--json", "--position", "position.json")),
        "scores": [[each.win_probability, each.ceiling, each.share, each.pace] for each in scores],
        "response": solution.best_response("noisy:0.5", 2).win_probability,
        "without": solution.win_probability_without(solution.game.action_names[4]),
    }


def benched(name, agents, partners=None, **options):
    report = hm_envs.bench(name, agents, partners, **{"rules": TIGHT[name], "confirm": True, **options})
    data = json.loads(report.to_json())
    del data["hm_envs"]
    for row in (*data["results"], *data["positions"]):
        row["mistakes"] = [each["loss"] for each in row["mistakes"]]  # equally costly ones come in any order
    return data | {"columns": dict.fromkeys(report.to_csv().partition("\n")[0].split(","))}


@for_each_game
def exact_scores(name):
    return [benched(name, "ppo", suite="standard-v1"), benched(name, {"seeds": ["ppo", Leaning]}, quick=True)]


@for_each_game
def sampled_scores(name):
    agents = ["noisy:0.2", "ppo", "adaptive", Lots, Notes, Leaning, "text:released:talker"]
    return benched(name, agents, ["self", "noisy:0.25", Notes], method="sampled", games=9, seed=3, players=3)


@for_each_game
def positions(name):
    return benched(name, ["ppo", Lots, "text:released:talker"], rules=None, positions=True)


@for_each_game
def balanced(name):
    data = json.loads(command("balance", name, "--json", *flags(name)))
    return data | {"jobs": None, "study": data["study"] | {"deals": data["study"]["deals"][:5]}}


@for_each_game
def at_the_table(name):
    """The moves and cards of a seed, after a take-back too."""
    played, move = [], "1\n" if name == "mountain" else "pass\n"
    for seats, typed in (("casual,adaptive,own", ""), ("Player 1,beginner,own", 2 * move + "undo\n" + 12 * move)):
        own = ("--agent", "own=released:Notes", "--data", "data")
        command("play", name, "--seats", seats, "--seed", 9, *own, *flags(name), typed=typed)
        frames = json.loads(command("review", "last", "--json", "--data", "data"))["frames"]
        played.append([[frame[key] for key in ("seat", "move", "draws", "chance")] for frame in frames])
    return played


@for_each_game
def reviewed(name):
    review = json.loads(command("review", SAMPLES / f"record-{name}.json", "--json"))
    return review | {"frames": review["frames"][:4], "log": review["log"][:12]}


@case
def playtests():
    shutil.copy(SAMPLES / "playtests.sqlite3", ".")
    return [json.loads(command("playtests", "--json", "--data", ".", *more)) for more in ((), ("--list",))]


@case
def public_names():
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return {
            each.name: [place if each.kind is not each.KEYWORD_ONLY else None, repr(each.default)]
            for place, each in enumerate(found)
            if each.kind is not each.VAR_KEYWORD
        }

    names = {name: getattr(hm_envs, name) for name in hm_envs.__all__}
    commands = typer.main.get_command(cli.app).commands
    return {
        "names": {name: parameters(each) if inspect.isfunction(each) else {} for name, each in names.items()},
        "flags": {name: {flag: None for each in own.params for flag in each.opts} for name, own in commands.items()},
        "entry points": [make("bridge").spec.entry_point, make("bridge").spec.vector_entry_point],
    }


def outcome(name):
    """In an empty folder, as plain JSON data."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore", hm_envs.RulesWarning)
        return json.loads(json.dumps(CASES[name]()))


if __name__ == "__main__":
    assert not Path(hm_envs.__file__).is_relative_to(ROOT), "put a release on PYTHONPATH"
    known = json.loads(RECORDED.read_text()) if RECORDED.exists() else {}
    lines = (f"{json.dumps(name)}: {json.dumps(known.get(name) or outcome(name))}" for name in CASES)
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
