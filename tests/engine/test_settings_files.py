"""Rules files, `--set` and training settings, as people really write them."""

import json
import tomllib

import pytest
from support import ROOT, assert_refused, output

import hm_envs
from hm_envs.training.settings import complete, read_source

RULES = '# Für Anfänger\ngame = "bridge"\nplayers = 3\n\n[rules]\nspans = 4\nwindows = "teaching"\n'
SAVED = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ansi": lambda text: text.encode("cp1252"),
    "no last newline": lambda text: text.strip().encode(),
    "capitals": lambda text: text.replace("spans", "Spans").replace("rules", "Rules").replace("game", "GAME").encode(),
    "quoted number": lambda text: text.replace("4", '"4"').encode(),
}
# An agent is built with the game, so it can tell which rules arrived.
SPY = """
import json
class Spy:
    def __init__(self, game):
        print(json.dumps([game.players, game.rules.model_dump(mode="json", exclude_defaults=True)]))
    def act(self, observation, mask):
        return mask.argmax()
"""


@pytest.fixture
def chosen(cli_here, tmp_path):
    """The player count and the changed rules that these arguments give."""
    (tmp_path / "spy.py").write_text(SPY)
    return lambda *flags: json.loads(output(cli_here("watch", *flags, "--agent", "spy.py:Spy")).splitlines()[0])


def run_settings(source):
    return complete(read_source(str(source)), str(source))


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_reads_as_a_clean_one_however_it_was_saved(chosen, tmp_path, save):
    (tmp_path / "saved.toml").write_bytes(save(RULES))
    assert chosen("bridge", "--rules", "saved.toml") == [3, {"spans": 4, "windows": "teaching"}]
    settings = run_settings(tmp_path / "saved.toml")
    assert (settings.game, settings.players, settings.rules) == ("bridge", 3, {"spans": 4, "windows": "teaching"})


def test_flags_are_laid_over_the_file(chosen, tmp_path):
    (tmp_path / "rules.toml").write_text("players = 3\nspans = 4\nstone = 20\n")
    flags = ("--rules", "rules.toml", "--players", 4, "--set", "Spans=5")
    assert chosen("bridge", *flags) == [4, {"spans": 5, "stone": 20}]


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ("commitments=0,1,0,4,6", {"commitments": [0, 1, 0, 4, 6]}),
        ("commitments = [0, 1, 0, 4, 6]", {"commitments": [0, 1, 0, 4, 6]}),
        ("actions-per-day=6", {"actions_per_day": 6}),
        ("windows='Teaching'", {"windows": "teaching"}),
        ("windows=Open road,none,none,none,grove", {"windows": ["open_road", "none", "none", "none", "grove"]}),
        (
            "windows=[none,none,none,none,none],[grove,grove,grove,grove,grove]",
            {"windows": [["none"] * 5, ["grove"] * 5]},
        ),
    ],
)
def test_set_reads_numbers_words_and_lists(chosen, change, rules):
    assert chosen("bridge", "--set", change) == [2, rules]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("spans", "KEY=VALUE"),
        ("spans=", "spans has no value"),
        ("spans=six", "spans"),
        ("span=4", "did you mean 'spans'"),
        ("players=3", "--players"),
        ("commitments=[0,2", "commas and brackets"),
    ],
)
def test_a_bad_set_gets_one_message(cli_here, change, cause):
    assert_refused(cli_here("watch", "bridge", "--set", change), cause)


@pytest.mark.parametrize(
    "command", [("watch", "bridge", "--rules"), ("train", "--steps", 1)], ids=["rules", "training"]
)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "can't read"),
        (b"\x00\x01\x02", "not a text file"),
        (b"#" * (2 << 20), "larger than"),
        (b"a = " + b"[" * 50_000, "nested"),
        (b'game = "bridge"\nplayers: 3', "line 2"),
        ("game = \u201cbridge\u201d".encode(), "straight quotes"),
        ('game =\u00a0"bridge"'.encode(), "no-break space"),
        (b"\r\n", "is empty"),
        (b"format = 2", "upgrade hm-envs"),
        (b'game = "brigde"', "did you mean 'bridge'"),
        (b'game = "bridge"\nplayers = 9', "players"),
        (b'game = "bridge"\nrules = 3', "rules"),
        (b'game = "bridge"\n[rules]\nspan = 3', "did you mean 'spans'"),
        (b'game = "bridge"\n[rules]\nspans = 99', "spans"),
        (b'game = "bridge"\n[rules]\nspans = 3\nSpans = 4', "spans is given twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_one_message(cli_here, tmp_path, command, content, cause):
    if content is not None:
        (tmp_path / "broken.toml").write_bytes(content)
    assert_refused(cli_here(*command, "broken.toml"), cause)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("learning_rat = 0.1", "did you mean 'learning_rate'"),
        ("learning_rate = nan", "learning_rate"),
        ("steps = 0", "steps"),
        ("seed = -1", "seed"),
        ("batch_size = 1000", "batch_size 1000 should divide"),
        ("envs = 1_000_000_000", "above the limit"),
        ("hidden = []", "hidden"),
    ],
)
def test_a_bad_training_setting_is_named(cli_here, tmp_path, line, cause):
    (tmp_path / "run.toml").write_text(f'game = "bridge"\n{line}\n')
    assert_refused(cli_here("train", "run.toml"), "run.toml", cause)


def test_a_rules_file_for_the_other_game_is_refused(cli_here):
    rules = ROOT / "configs" / "rules" / "bridge-teaching.toml"
    assert_refused(cli_here("watch", "mountain", "--rules", rules), "rules for bridge, not mountain")


def test_a_games_config_spells_out_its_defaults(name):
    assert run_settings(ROOT / "configs" / f"{name}.toml") == run_settings(name).model_copy(update={"algorithm": "ppo"})
    assert run_settings(name).shaping == (name == "bridge")


@pytest.mark.parametrize("path", sorted((ROOT / "configs" / "rules").glob("*.toml")), ids=lambda path: path.name)
def test_each_shipped_rules_file_is_a_variant(chosen, path):
    written = tomllib.loads(path.read_text())
    players, rules = chosen(written["game"], "--rules", path)
    assert rules == written["rules"]
    assert hm_envs.make_game(written["game"], players, rules) != hm_envs.make_game(written["game"], players)


@pytest.mark.parametrize(
    "line", ["steps = 500.000", 'steps = "500.000"', 'steps = "500,000"', "hidden = [1.000]", "rules.rounds = 9.000"]
)
def test_a_whole_number_that_could_mean_two_things_is_refused(cli_here, tmp_path, line):
    (tmp_path / "run.toml").write_text(f'game = "mountain"\n{line}\n')
    assert_refused(cli_here("train", "run.toml"), "could mean two things")


def test_a_whole_number_may_be_spelt_in_any_way_that_means_one_thing(cli_here, tmp_path):
    (tmp_path / "rules.toml").write_text("rounds = 3.0\ndistance = 1e0\npreparation_cap = 1_0\n")
    solved = json.loads(output(cli_here("solve", "mountain", "--rules", "rules.toml", "--json")))
    assert solved["rules"] == {"rounds": 3, "distance": 1, "preparation_cap": 10}
    assert_refused(cli_here("solve", "mountain", "--set", "rounds=3.000"), "rounds", "could mean two things")
