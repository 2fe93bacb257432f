"""A game from another package, whose names are as awkward for a table as they may be."""

import hm_envs


class Harbour(hm_envs.Rulebook):
    """Load both boats."""

    name = "harbour"
    player_counts = (2,)
    moves = ("Load 1", "Load 3", "log", "{wait}")
    draws = ("high tide", "high wind", "Drawbridge up")
    phases = 2

    def turns(self):
        return 3

    def layout(self):
        return {"boats": [3, 3]}

    def seat(self, turn, phase, players):
        return turn % 2 if phase else None

    def chances(self, position):
        return dict.fromkeys(self.draws, 1 / 3)

    def legal_moves(self, position):
        return self.moves

    def play(self, position, move):
        if move.startswith("Load"):
            position.boats[position.turn % 2] = int(move[-1])
        position.turn, position.phase = position.turn + position.phase, 1 - position.phase

    def won(self, position):
        return position.boats == [3, 3]
