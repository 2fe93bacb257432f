"""Moves, objections, take-backs, corrections back and forth and lost answers, in any order, beside a printed board."""

from collections import Counter
from contextlib import suppress

import pytest
from mixed_steps import RULES, SEATS, Group
from table_support import let_every_ai_object

import hm_envs
from hm_envs.playtest.analysis.review import review
from hm_envs.playtest.store import GameStore
from hm_envs.records.errors import StaleError
from hm_envs.records.record_file import read_record, write_record


class ViewOfTable:
    """What both front ends draw from. After a lost answer, it sends the same request again."""

    def __init__(self, table):
        self.table = table

    def view(self):
        while self.table.play_ai():
            pass
        return self.table.view()

    def _send(self, request, loses_answer, *arguments, refusal=(StaleError,)):
        request(version := self.table.version, *arguments)
        if loses_answer:
            self.view()
            stored = self.table.version
            with suppress(*refusal):
                request(version, *arguments)
            assert self.table.version == stored

    def enter(self, name, loses_answer):
        self._send(self.table.enter, loses_answer, name)

    def move(self, name, loses_answer):
        self._send(self.table.move, loses_answer, name)

    def take_back(self, loses_answer):
        self._send(self.table.take_back, loses_answer)

    def correct_windows(self, windows, loses_answer):
        self._send(self.table.correct, loses_answer, self.view()["table"] | {"windows": windows}, refusal=())

    def recount(self, counts, loses_answer):
        self._send(self.table.recount, loses_answer, counts, refusal=())

    def to_undo(self):
        lines = [line for undone in self.view()["undone"][-1:] for line in undone["lines"]]
        return [line["move"] if line["kind"] == "move" else line["kind"] for line in reversed(lines)]

    def to_play(self):
        return [line["move"] for line in self.view()["log"] if line["kind"] == "move"]

    def agrees_with(self, position):
        assert review(self.table.history)["frames"][-1]["board"]["table"] == position


def assert_judged_as_on_the_board(table, board):
    """The review blames a move just when the solver does, at the position that the board had."""
    frames = [frame for frame in review(table.history)["frames"] if frame["kind"] == "move"]
    for frame, (place, move) in zip(frames, board.moves(), strict=True):
        game = table.history.dealt_game
        values = hm_envs.solve(game).action_values(game.state_from(board.game.public_state(board.after(place))))
        cost = pytest.approx(values[move] - max(values.values()), abs=1e-6) if move in values else None
        assert frame["decision"] == cost


@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(6, 40), marks=pytest.mark.slow)])
def test_after_every_step_the_table_agrees_with_the_printed_board(tmp_path, monkeypatch, name, seeds):
    let_every_ai_object(monkeypatch.setattr)
    seen = Counter()
    with GameStore(tmp_path) as store:
        for seed in seeds:
            table = store.start(hm_envs.make_game(name, 2, RULES[name]), SEATS, "printed", advice=25)
            group = Group(ViewOfTable(table), name, seed)
            for _ in range(40):
                group.step()
                assert_judged_as_on_the_board(table, group.board)
            assert read_record(write_record(table.history)).state == table.history.state
            seen += group.seen
    assert min(seen[kind] for kind in ("correct", "take_back", "objection", "lost answer")) >= 5
    assert name == "mountain" or seen["ruled out"] >= 3
