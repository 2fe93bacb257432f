"""Training a teammate: partners, guidance, distilling, and starting from a policy."""

import csv
import json
import tomllib

import numpy as np
import pytest
import tomli_w
from safetensors import safe_open
from support import EASY, ROOT, assert_refused, output, positions
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hm_envs
from hm_envs.training.settings import complete, read_source

# Beside a partner who slips, perfect play gets only two thirds of the ceiling here.
BRIDGE = {"spans": 3, "actions_per_day": 3, "commitments": [0, 0, 0, 1, 3], "windows": "teaching"}
SHORT = {"spans": 2, "actions_per_day": 2, "commitments": [0, 0, 0, 0, 2], "windows": "teaching"}
TINY = {"game": "bridge", "rules": SHORT, "steps": 384, "checkpoint_steps": 128, "hidden": [8]}
TINY |= {"envs": 16, "rollout_steps": 8, "batch_size": 64, "epochs": 1, "algorithm": "ppo"}
POPULATION = {"partners": {"noisy:0.25": 1, "pool:train:steady": 1, "earlier": 2}, "also_players": [3]}
DISTIL = {"algorithm": "distil", "partners": {"noisy:0.25": 2, "style:steady": 1}, "also_players": [3]}
ONCE = {"steps": 128}
# Has memory, and records each seat that it takes.
SPY = """
import json, pathlib
class Spy:
    def __init__(self, game):
        self.game = game
    def reset(self, seat):
        with pathlib.Path(__file__).with_name("seats").open("a") as file:
            print(json.dumps([self.game.players, self.game.rules.spans, seat]), file=file)
    def act(self, observation, mask):
        return 36
"""


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    """Drawing a curve takes longer than one of these runs."""
    monkeypatch.setattr("hm_envs.training.loop.draw_curve", lambda *_: None)


@pytest.fixture
def config(tmp_path):
    def write(**changes):
        (tmp_path / "run.toml").write_text(tomli_w.dumps(TINY | changes))
        return tmp_path / "run.toml"

    return write


@pytest.fixture
def train(config, tmp_path):
    """Trains with changes to TINY, and returns the folder."""
    return lambda out="run", **changes: hm_envs.train(config(), tmp_path / out, **changes).policy.parent


def curve(folder):
    with (folder / "curve.csv").open() as file:
        return [{key: value for key, value in row.items() if key != "seconds"} for row in csv.DictReader(file)]


def logged(folder, key):
    return [event.value for event in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars(key)]


def policy(folder):
    return (folder / "policy.safetensors").read_bytes()


def weights(folder):
    with safe_open(folder / "policy.safetensors", "numpy") as file:
        return file.get_tensor("layer0.weight").tolist()


def solver_use(folder):
    """As run.json and the policy both have it."""
    with safe_open(folder / "policy.safetensors", "numpy") as file:
        used = json.loads(file.metadata()["hm_envs"])["training"]["solver"]
    assert json.loads((folder / "run.json").read_text())["solver"] == used
    return {key for key, value in used.items() if value}


def choices(spec, game):
    return hm_envs.load_agent(spec, game).probabilities(*positions(game.name, 40, 20, rules=game.changed_rules))


@pytest.mark.parametrize("partners", [None, ["noisy:0.25", "random"]], ids=["self-play", "partners"])
def test_ppo_learns_and_logs_its_exact_score_with_the_optimum(train, partners):
    sizes = {"envs": 64, "rollout_steps": 16, "batch_size": 256, "hidden": [32], "epochs": 3}
    folder = train(partners=partners, steps=12_288, checkpoint_steps=2048, learning_rate=0.01, **sizes)
    score = hm_envs.solve("bridge", rules=SHORT).score(folder, partners and partners[0])
    points = curve(folder)
    assert {point["method"] for point in points} == {"exact"}
    assert float(points[-1]["win_rate"]) == pytest.approx(score.win_probability)
    assert score.share > 0.8
    assert score.win_probability > float(points[0]["win_rate"]) + 0.05
    assert logged(folder, "eval/win_rate") == pytest.approx([float(point["win_rate"]) for point in points])
    assert logged(folder, "eval/optimum") == pytest.approx([score.ceiling] * 6)
    assert solver_use(folder) == ({"partners"} if partners else set())


def test_partners_sit_in_every_seat_of_every_variant_and_one_with_memory_is_sampled(train, tmp_path, monkeypatch):
    monkeypatch.setattr("hm_envs.training.measure.GAMES", 4)
    (tmp_path / "spy.py").write_text(SPY)
    folder = train(partners=f"{tmp_path / 'spy.py'}:Spy", also_players=[3], also_rules=[{"spans": 3}])
    taken = {tuple(json.loads(line)) for line in (tmp_path / "seats").read_text().splitlines()}
    assert taken == {(players, spans, seat) for players in (2, 3) for spans in (2, 3) for seat in range(players)}
    assert {(point["method"], point["optimum"]) for point in curve(folder)} == {("sampled", "")}


def test_the_curve_is_sampled_when_asked_or_when_the_rules_are_too_large(train, monkeypatch):
    options = {"rules": EASY["bridge"], "partners": "mix:0.3*style:steady+0.7*random", **ONCE}
    [exact], [sampled] = curve(train("exact", **options)), curve(train("sampled", exact=False, **options))
    assert (sampled["method"], sampled["optimum"]) == ("sampled", "")
    assert 0.1 < float(exact["win_rate"]) < 0.95
    assert float(sampled["win_rate"]) == pytest.approx(float(exact["win_rate"]), abs=0.04)

    monkeypatch.setenv("HM_ENVS_MEMORY", "0.0001")
    with pytest.warns(UserWarning, match="from sampled games, since these rules are too large"):
        assert curve(train(rules={"stone": 17}, **ONCE))[0]["method"] == "sampled"


def test_earlier_checkpoints_become_partners(train):
    """They start as random play, so a run beside `random` parts from it only after the first checkpoint."""
    folder = train(partners="earlier")
    kept = sorted((folder / "earlier").iterdir())
    assert [int(path.stem) for path in kept] == [128, 256, 384]
    assert kept[-1].read_bytes() == policy(folder)
    assert weights(train("first", partners="earlier", **ONCE)) == weights(train("one", partners="random", **ONCE))
    assert weights(folder) != weights(train("random", partners="random"))


def test_a_partner_named_twice_has_both_weights(train):
    twice = train("twice", partners={"train": 14, "pool:train:stony": 20}, **ONCE)
    styles = ("stony", "steady", "oblivious", "opportunistic", "hoarding", "myopic")
    members = [*(style + skill for style in styles for skill in ("", "-coached")), "ppo-101", "ppo-102"]
    summed = {f"pool:train:{member}": 1 for member in members} | {"pool:train:stony": 21}
    assert weights(twice) == weights(train("summed", partners=summed, **ONCE))


def test_guidance_charges_for_mistakes_and_is_recorded(train):
    options = {"partners": "style:steady", "shaping": False, "rollout_steps": 32, "steps": 512}
    plain, guided = train("plain", **options), train("guided", guidance=True, **options)
    assert logged(guided, "rollout/ep_rew_mean")[0] < logged(plain, "rollout/ep_rew_mean")[0] - 0.3
    assert logged(guided, "rollout/success_rate") == logged(plain, "rollout/success_rate")  # the same first games
    assert weights(plain) != weights(guided)
    assert (solver_use(plain), solver_use(guided)) == (set(), {"guidance"})
    assert solver_use(train("heir", start_from=guided, **ONCE)) == {"guidance"}


def test_distilling_nears_the_ceiling_and_beats_perfect_play(train):
    sizes = {"steps": 150_000, "checkpoint_steps": 150_000, "batch_size": 256, "hidden": [64, 64]}
    folder = train(algorithm="distil", rules=BRIDGE, partners="noisy:0.5", learning_rate=0.01, **sizes)
    solution = hm_envs.solve("bridge", rules=BRIDGE)
    assert solution.score(folder, "noisy:0.5").share > 0.95 > 0.7 > solution.score("perfect", "noisy:0.5").share
    assert solver_use(folder) == {"guidance", "partners"}
    assert logged(folder, "train/loss")


@pytest.mark.parametrize("recipe", [POPULATION, DISTIL], ids=["population", "distil"])
def test_a_seed_fixes_the_policy_and_a_stopped_run_resumes_to_it(train, tmp_path, recipe):
    def stop(done, total, latest):
        if latest and done > latest.steps >= 256:
            raise KeyboardInterrupt

    unbroken = train("unbroken", **recipe)
    with pytest.raises(KeyboardInterrupt):
        train("stopped", on_progress=stop, **recipe)
    assert curve(tmp_path / "stopped") == curve(unbroken)[:2]
    hm_envs.train(tmp_path / "stopped", resume=True)
    assert (policy(tmp_path / "stopped"), curve(tmp_path / "stopped")) == (policy(unbroken), curve(unbroken))
    assert weights(train("other", seed=1, **recipe)) != weights(unbroken)


@pytest.mark.filterwarnings("ignore::hm_envs.RulesWarning")
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"rules": {"stone": 20, "collect_limit": 6}, "exact": False, "partners": "random", "also_players": [3]},
        {"algorithm": "distil"},
    ],
    ids=["ppo", "more inputs and actions", "distil"],
)
def test_a_run_starts_as_its_source_plays(train, changes):
    folder = train(start_from="ppo", learning_rate=1e-12, **ONCE, **changes)
    game = hm_envs.make_game("bridge", rules=SHORT | changes.get("rules", {}))
    np.testing.assert_equal(choices(folder, game), choices("ppo", game))


@pytest.mark.filterwarnings("ignore::hm_envs.RulesWarning")
def test_a_run_starts_from_a_converted_zip_and_resumes_without_it(cli_here, config, tmp_path):
    source = hm_envs.convert("mountain", ROOT / "agents" / "mountain-stock.zip", tmp_path / "a.safetensors", trust=True)
    game = hm_envs.make_game("mountain", rules=EASY["mountain"])
    expected = choices(source, game)
    settings = config(game="mountain", rules=EASY["mountain"], learning_rate=1e-12, **ONCE)
    output(cli_here("train", settings, "--out", "run", "--start-from", source))
    source.unlink()
    assert json.loads(output(cli_here("train", "run", "--resume", "--steps", 256, "--json")))["steps"] == 256
    np.testing.assert_equal(choices(tmp_path / "run", game), expected)


def test_the_partner_flag_repeats_and_replaces_the_files(cli_here, config, tmp_path):
    flags = ("--partner", "noisy:0.25", "--partner", "earlier", "--partner", "earlier")
    assert "beside noisy:0.25 (exact)" in output(
        cli_here("train", config(partners="random", **ONCE), "--out", "a", *flags)
    )
    assert tomllib.loads((tmp_path / "a" / "settings.toml").read_text())["partners"] == {"noisy:0.25": 1, "earlier": 2}
    assert_refused(cli_here("train", "a", "--resume", "--partner", "random"), "partners")


@pytest.mark.parametrize(
    "partner", ["test", "Pool:Test", "test-v1", "pool: test:woody", "mix:0.5*pool:test:woody+0.5*random", "style:woody"]
)
def test_the_test_pool_is_refused(cli_here, config, tmp_path, partner):
    assert_refused(cli_here("train", config(), "--partner", "random", "--partner", partner), "kept out of training")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"partners": "noisey:0.2"}, "did you mean 'noisy:0.25'"),
        ({"partners": {"random": 0}}, "weight above 0"),
        ({"partners": {"random": -1}}, "partners.random"),
        ({"partners": 3}, "a list of specs"),
        ({"game": "mountain", "rules": {}, "players": 1, "partners": "random"}, "one player"),
        ({"algorithm": "distil", "partners": "earlier"}, "only PPO"),
        ({"algorithm": "distil", "partners": "adaptive"}, "distilling needs partners with probabilities()"),
        ({"guidance": True, "partners": "adaptive"}, "guidance needs partners with probabilities()"),
        ({"guidance": True, "rules": SHORT | {"actions_per_day": 1}}, "no play can win"),
        ({"algorithm": "distil", "also_rules": [{"actions_per_day": 1}]}, "no play can win"),
        ({"bfloat16": True}, "bfloat16"),
        ({"also_players": [7]}, "players"),
        ({"also_rules": [{"span": 3}]}, "did you mean 'spans'"),
        ({"also_rules": [{"collect_limit": 6}]}, "list of actions"),
        ({"start_from": "perfect"}, "no network"),
        ({"start_from": "gone.safetensors"}, "can't read"),
        ({"start_from": "model.zip"}, "hm-envs convert"),
        ({"start_from": str(ROOT / "agents" / "mountain-small.safetensors")}, "plays mountain"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_run_that_cannot_work_is_refused_before_it_claims_a_folder(cli_here, config, tmp_path, changes, cause):
    assert_refused(cli_here("train", config(**changes), "--out", "run"), cause)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("changes", [{"guidance": True}, {"algorithm": "distil"}, {"partners": "perfect"}])
def test_rules_too_large_for_the_solver_that_a_run_needs_are_refused(cli_here, config, tmp_path, monkeypatch, changes):
    hm_envs.solve("bridge", rules=SHORT)  # so that only the second variant is over the limit
    monkeypatch.setenv("HM_ENVS_MEMORY", "0.0001")
    assert_refused(cli_here("train", config(also_rules=[{"stone": 18}], **changes), "--out", "run"), "too large")
    assert not (tmp_path / "run").exists()


RECIPES = sorted(set(ROOT.glob("configs/*.toml")) - {ROOT / "configs/sweep.toml"})


@pytest.mark.filterwarnings("ignore::hm_envs.RulesWarning")
@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.name)
def test_each_recipe_is_valid_and_runs_on_small_rules(path, tmp_path):
    settings = complete(read_source(str(path)), str(path))
    few_cards = {"distance": 1, "rounds": 2, "hand_size": 2, "supply_size": 1, "forecast_size": 1}
    rules = few_cards if settings.game == "mountain" else EASY["bridge"] | {"actions_per_day": 1}
    small = {key: TINY[key] for key in ("envs", "rollout_steps", "batch_size", "epochs", "hidden")}
    also_rules = [{"rounds": 3} for _ in settings.also_rules]
    assert hm_envs.train(path, tmp_path, rules=rules, also_rules=also_rules, **small, **ONCE).steps == 128


@pytest.mark.parametrize("algorithm", ["native-ppo", "distil"])
def test_a_network_learns_to_advise(tmp_path, algorithm):
    rules = {"distance": 2, "rounds": 4, "preparation": 5, "hand_size": 2}
    sizes = {"steps": 150_000, "checkpoint_steps": 150_000, "hidden": [64], "learning_rate": 0.01, "batch_size": 512}
    asked = {"rules": rules, "partners": "random", "advice": 2, "algorithm": algorithm}
    result, solution = hm_envs.train("mountain", tmp_path, **asked, **sizes), hm_envs.solve("mountain", rules=rules)
    assert result.win_rate == pytest.approx(solution.score(tmp_path, "random", advice=2).win_probability)
    assert result.win_rate > 1.3 * solution.ceiling("random")


@pytest.mark.parametrize("changes", [{}, POPULATION | {"advice": 1}, {"start_from": "teammate", "guidance": True}])
@pytest.mark.filterwarnings("ignore::hm_envs.RulesWarning")
def test_the_native_learner_resumes_to_the_same_policy(train, config, tmp_path, changes):
    def stop(done, _, latest):
        if latest and latest.steps == 256:
            raise KeyboardInterrupt

    changes = {"algorithm": "native-ppo", **changes}
    with pytest.raises(KeyboardInterrupt):
        hm_envs.train(config(), tmp_path / "stopped", on_progress=stop, **changes)
    resumed, unbroken = hm_envs.train(tmp_path / "stopped", resume=True).policy, train(**changes)
    assert resumed.read_bytes() == (unbroken / "policy.safetensors").read_bytes()
    assert curve(resumed.parent) == curve(unbroken)
    assert logged(resumed.parent, "train/loss") == logged(unbroken, "train/loss")
