"""A group that takes random steps beside a printed board, which it moves only as it plays and as the page tells it.

The board is the plain statement of the rules in reference/, so it shares nothing with the table.
"""

import random
from collections import Counter

from reference import GAMES

ORDERS = [[*first, "carrying", "measuring", "open_road"] for first in (("quarry", "grove"), ("grove", "quarry"))]
RULES = {
    # Each of the first two days allows one material, so swapping them rules many moves out.
    "bridge": {"spans": 1, "commitments": [0, 0, 0, 0, 1], "actions_per_day": 3}
    | dict.fromkeys(("depot_stone", "depot_timber", "quarry_timber", "grove_stone"), 0),
    "mountain": {"distance": 1, "rounds": 3, "hand_size": 2, "supply_size": 1},
}
DECKS = [{"stride_cards": 4, "rest_cards": 4}, {"stride_cards": 5, "rest_cards": 3}]
SEATS, AI = [{"agent": "perfect"}, {}], 0
CORRECTION = "correction"


class Board:
    def __init__(self, name):
        self.name, self.rules = name, RULES[name]
        self.done = []  # moves and draws by name, and corrections as the fields that they set

    @property
    def game(self):
        return GAMES[self.name](2, self.rules)

    def after(self, steps=None):
        """With the windows that lie there now."""
        game, state = self.game, self.game.initial_state()
        for step in self.done[:steps]:
            state = state._replace(**step) if isinstance(step, dict) else game.apply(state, step)
        return state._replace(windows=self.after().windows) if self.name == "bridge" and steps else state

    def moves(self):
        return [(place, step) for place, step in enumerate(self.done) if isinstance(step, str) and not is_draw(step)]

    def undo(self, listed):
        for name in listed:
            last = self.done.pop()
            assert name == (CORRECTION if isinstance(last, dict) else "draw" if is_draw(last) else last)


def is_draw(name):
    return name.startswith(("draw ", "windows "))


class Group:
    """`page` takes each request with whether its answer is lost, and says what it shows."""

    def __init__(self, page, name, seed):
        self.page, self.board, self.random = page, Board(name), random.Random(seed)
        self.seen, self.objections = Counter(), []

    def step(self):
        kind = self.random.choice(["play"] * 5 + ["correct"] * 2 + ["take_back"])
        loses_answer = self.random.random() < 0.3
        if getattr(self, kind)(self.page.view(), self.board.after(), loses_answer) is not False:
            self.seen.update([kind, *["lost answer"] * loses_answer])
        self.carry_out()
        self.check()

    def play(self, view, state, loses_answer):
        game, pick = self.board.game, self.random.choice
        if state.outcome:
            return self.take_back(view, state, loses_answer)
        if game.is_chance(state):
            name = " ".join(["windows", *pick(ORDERS)]) if self.board.name == "bridge" else None
            name = name or pick(list(game.chance_outcomes(state)))
            self.page.enter(name, loses_answer)
        else:
            name = view["objection"][pick(["move", "proposal"])] if view["objection"] else pick(game.legal_moves(state))
            self.page.move(name, loses_answer)
            if objection := self.page.view()["objection"]:
                self.objections.append(objection["text"])
                self.seen["objection"] += 1
                return None
        return self.board.done.append(name)

    def take_back(self, view, state, loses_answer):
        if view["objection"] or not view["can_take_back"]:
            return False
        self.page.take_back(loses_answer)
        return self.board.undo(self.page.to_undo())

    def correct(self, view, state, loses_answer):
        """To the other windows or decks, so that every second correction goes back."""
        board = self.board
        if view["corrections"] >= 19 or not view["dealt"]:
            return False
        if board.name == "bridge":
            windows = ORDERS[list(state.windows) == ORDERS[0]]
            self.page.correct_windows(windows, loses_answer)
            board.undo(undone := self.page.to_undo())
            self.seen["ruled out"] += bool(undone)
            return board.done.append({"windows": tuple(windows)})
        counts, drawn = DECKS[board.rules.get("rest_cards") != 3], Counter(board.done)
        if any(drawn[f"draw {key.removesuffix('_cards')}"] > count for key, count in counts.items()):
            return False
        self.page.recount(counts, loses_answer)
        board.rules = board.rules | counts
        return None

    def carry_out(self):
        """The AI's new moves, which the page has to name and the board has to allow."""
        board, new = self.board, self.page.view()["moves"] - len(self.board.moves())
        told = self.page.to_play()[-new:] if new else []
        assert len(told) == new
        for move in told:
            assert board.game.seat(board.after()) == AI and move in board.game.legal_moves(board.after())
            board.done.append(move)

    def check(self):
        board, view, game = self.board, self.page.view(), self.board.game
        state = board.after()
        assert view["table"] == game.public_state(state)
        assert {choice["move"] for choice in view["choices"] if choice["legal"]} == set(game.legal_moves(state))
        assert set((view["chance"] or {}).get("outcomes", ())) == set(game.chance_outcomes(state))
        moves = [line for line in view["log"] if line["kind"] == "move"]
        allowed = [(move, move in game.legal_moves(board.after(place))) for place, move in board.moves()]
        assert [(line["move"], "ruled out" not in line["effect"]) for line in moves] == allowed
        disputes = [*(line["objection"] for line in moves), *view["withdrawn"], view["objection"]]
        assert sorted(dispute["text"] for dispute in disputes if dispute) == sorted(self.objections)
        self.page.agrees_with(game.public_state(state))
