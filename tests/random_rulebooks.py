"""Rulebooks made at random, as source code, and a player that calls their methods with no engine between."""

import copy
import functools
import json
import pickle

import hm_envs

MOST = 3
# Ways to look at a position. The later ones are those that could read a number without being seen to.
LOOKS = (
    "p.a",
    "p.b",
    "p.turn",
    "p.row[0]",
    "p.row[p.a % 3]",
    "sum(p.row)",
    "p.pile['x']",
    "p.pile.total()",
    "p.pile.is_empty()",
    "(p.word == 'up')",
    "p.coming[0]",
    "p.coming[1]",
    "p.deck['red']",
    "(p.a is ONE)",
    "(type(p.b) is int)",
    "vars(p)['b']",
    "copy.deepcopy(p).row[1]",
    "copy.copy(p).a",
    "getattr(p, 'a')",
    "len(json.dumps(p.row).replace('0', ''))",
    "(p.row == [0, 1, 0])",
    "pickle.loads(pickle.dumps(p.row))[2]",
    "[5, 6, 8, 9][p.b]",
    "hash((p.a, p.b)) % 5",
    "copy.deepcopy(p).pile['y']",
)
CHANGES = (
    "p.a = ({0}) % 4",
    "p.b = {small}",
    "p.a, p.b = p.b, p.a",
    "p.row[{small} % 3] = ({0}) % 4",
    "p.row = [p.a, p.b, {small}]",
    "p.row.sort()",
    "p.row = p.row[::-1]",
    "vars(p).update(b=({0}) % 4)",
    "setattr(p, 'a', {small})",
    "p.word = ('up', 'down', None)[({0}) % 3]",
    "p.pile['x'] = ({0}) % 4",
    "p.pile = PlainPile(x={small}, y=p.a)",
    "if p.pile['x'] and p.pile['y'] < 3: p.pile.remove('x'); p.pile.add('y')",
    "p.steps += 1",
    "p.steps, p.b = p.steps + 2, {small}",
    "p.steps += 1; p.a = p.steps % 4",
    "q = copy.copy(p); q.steps = p.steps + 1; p.b = q.steps % 4",
    "p.tally += ({0}) % 2",
    "p.notes[p.b % 2] = {small}",
    "p.coming[1] = ({0}) % 3",
)
SOURCE = """
class Made(hm_envs.Rulebook):
    name = "made"
    player_counts = (2,)
    moves = ("m0", "m1", "m2")
    draws = ("d0", "d1")
    phases = 3

    def turns(self):
        return 3

    def layout(self):
        return dict(
            a=3, b=3, steps=90, row=[3, 3, 3], word=hm_envs.Choice(None, "up", "down"), pile=dict(x=3, y=3),
            deck=hm_envs.Deck(red=3, blue=4), coming=hm_envs.Forecast(2), tally=hm_envs.History(90),
            notes=hm_envs.History([3, 3]), **{{f"idle{{i}}": 1 for i in range({padding})}},
        )

    def set_up(self, p):
        p.coming = [1, 2, 1]

    def seat(self, turn, phase, players):
        return None if phase == {chance} else (turn + phase) % players

    def chances(self, p):
        if p.dealt or ({look[0]}) % 2:
            return p.deck
        return ["d0", "d1", "d1"] if ({look[1]}) % 2 else dict(d0=0.25, d1=0.75)

    @hm_envs.rule("first")
    def first(self, p, move):
        if move == "m1" and ({look[2]}) % 3 == 0:
            return "refused"

    @hm_envs.rule("second")
    def second(self, p, move):
        if move == "m2" and ({look[3]}) > ({look[4]}):
            return "refused"
{legal_moves}
    def play(self, p, move):
{play}
        if move == "red" and p.dealt == 0:
            return
        if p.phase < 2:
            p.phase += 1
        else:
            p.turn, p.phase = p.turn + 1, 0

    def after_each_step(self, p):
        {after}

    def won(self, p):
        return p.turn > 1 and ({plain[0]}) + p.a >= {goal}

    def lost(self, p):
        return [0, 1, 1][p.turn] and ({plain[1]}) + p.b == 5

    def progress(self, p):
        return ({plain[2]}) % 3 / 2
"""


def random_source(rng):
    looks = rng.sample(LOOKS, rng.choice((4, len(LOOKS))))
    plain = [look for look in looks if "coming" not in look and "copy" not in look and "vars" not in look] or ["p.a"]

    def change():
        return rng.choice(CHANGES).format(rng.choice(looks), small=rng.randint(0, MOST))

    steps = ("m0", "m1", "m2", "d0", "d1", "red", "blue")
    play = [f"        if move == {step!r}:\n            {change()}\n            {change()}" for step in steps]
    own_list = f"\n    def legal_moves(self, p):\n        return self.moves[: 1 + ({rng.choice(looks)}) % 3]\n"
    return SOURCE.format(
        padding=rng.choice((0, 12)),
        chance=rng.choice((0, 1, 2, None)),
        look=rng.choices(looks, k=5),
        plain=rng.choices(plain, k=3),
        legal_moves=rng.choice(("", own_list)),
        play="\n".join(play),
        after=rng.choice(("pass", change())),
        goal=rng.randint(2, 5),
    )


def rulebook_of(source):
    names = {"hm_envs": hm_envs, "copy": copy, "json": json, "pickle": pickle, "ONE": 1, "PlainPile": PlainPile}
    exec(source, names)
    return names["Made"]


class PlainPile(dict):
    def total(self):
        return sum(self.values())

    def is_empty(self):
        return not self.total()

    def add(self, kind):
        self[kind] += 1

    def remove(self, kind):
        self[kind] -= 1


class Direct:
    """The rulebook's game as its manual defines it. A state is the JSON of a position, with its outcome."""

    def __init__(self, rulebook):
        self.book = book = rulebook(None)
        idle = {name: 0 for name in book.layout() if name.startswith("idle")}
        first = dict(turn=0, phase=0, dealt=0, a=0, b=0, steps=0, row=[0] * 3, word=None, pile={"x": 0, "y": 0}, **idle)
        first |= {
            "deck": {"red": 3, "blue": 4},
            "coming": [1, 2, 1],
            "past_coming": [0] * 3,
            "tally": 0,
            "notes": [0, 0],
        }
        self.first = json.dumps(first | {"outcome": None})
        self.value = functools.cache(self.value)

    def position(self, state):
        values = json.loads(state)
        del values["outcome"]
        return hm_envs.Position(**values | {name: PlainPile(values[name]) for name in ("pile", "deck")})

    def seat(self, state):
        values = json.loads(state)
        return None if values["outcome"] else self.book.seat(values["turn"], values["phase"], 2)

    def legal_moves(self, state):
        book, position = self.book, self.position(state)
        return [
            move
            for move in book.legal_moves(position)
            if not (book.first(position, move) or book.second(position, move))
        ]

    def chances(self, state):
        given = self.book.chances(self.position(state))
        weights = given if isinstance(given, dict) else {draw: given.count(draw) for draw in given}
        return {draw: weight / sum(weights.values()) for draw, weight in weights.items() if weight}

    def after(self, state, step):
        before, position = json.loads(state), self.position(state)
        if step in position.deck:
            position.deck[step] -= 1
        self.book.play(position, step)
        self.book.after_each_step(position)
        won = self.book.won(position)
        outcome = "won" if won else "lost" if position.turn == 3 or self.book.lost(position) else None
        if position.turn > before["turn"]:
            position.past_coming[before["turn"]], position.coming = position.coming[0], [*position.coming[1:], 0]
        deals_on = not outcome and (position.turn, position.phase) == (before["turn"], before["phase"])
        return json.dumps(before | vars(position) | {"dealt": (position.dealt + 1) * deals_on, "outcome": outcome})

    def value(self, state):
        if outcome := json.loads(state)["outcome"]:
            return float(outcome == "won")
        if self.seat(state) is None:
            return sum(chance * self.value(self.after(state, draw)) for draw, chance in self.chances(state).items())
        return max(self.value(self.after(state, move)) for move in self.legal_moves(state))
