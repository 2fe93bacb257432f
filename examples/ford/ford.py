"""Ford: a whole game for hm-envs, in a package of its own."""

import hm_envs

DRAWING, DECIDING = 0, 1
STONES_CROSSED = {"step": 1, "leap": 3, "rest": 0}


class Ford(hm_envs.Rulebook):
    """Together, cross {stones} stones in {rounds} rounds. The players take turns, a round each.

    A round starts by drawing the current, which is swift one time in three. A step crosses one stone. A leap crosses
    three and costs 1 breath, or 2 in a swift current. A rest brings your breath back to {breath}.
    """

    name = "ford"
    player_counts = (1, 2)
    moves = ("step", "leap", "rest")
    draws = ("slow", "swift")
    defaults = {"rounds": 5, "stones": 10, "breath": 3}
    phases = 2
    turn_unit = "round"
    styles = {"hasty": "Leaps whenever it can."}

    def turns(self):
        return self.rules.rounds

    def layout(self):
        return {"crossed": self.rules.stones, "breath": self.rules.breath, "swift": 1}

    def set_up(self, position):
        position.breath = self.rules.breath

    def seat(self, turn, phase, players):
        return None if phase == DRAWING else turn % players

    def chances(self, position):
        return {"slow": 2 / 3, "swift": 1 / 3}

    def leap_cost(self, position):
        return 2 if position.swift else 1

    def legal_moves(self, position):
        return self.moves if position.breath >= self.leap_cost(position) else ("step", "rest")

    def play(self, position, move):
        if position.phase == DRAWING:
            position.swift, position.phase = move == "swift", DECIDING
            return
        if move == "leap":
            position.breath -= self.leap_cost(position)
        elif move == "rest":
            position.breath = self.rules.breath
        position.crossed = min(self.rules.stones, position.crossed + STONES_CROSSED[move])
        position.turn, position.phase, position.swift = position.turn + 1, DRAWING, 0

    def won(self, position):
        return position.crossed == self.rules.stones

    # The rest is optional.

    def progress(self, position):
        return position.crossed / self.rules.stones

    def describe(self, position):
        river = "".join("@" if stone == position.crossed else "o" for stone in range(self.rules.stones + 1))
        current = f", in a {self.draws[position.swift]} current" if position.phase == DECIDING else ""
        return f"{river}\nRounds left: {self.rules.rounds - position.turn}. Breath: {position.breath}{current}."

    def style_moves(self, style, position):
        return ["leap"] if "leap" in self.legal_moves(position) else ["step"]
