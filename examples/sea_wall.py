"""Sea Wall: a game of a boxed game's size, with 62 cards and far too many positions to solve."""

import hm_envs

# The polders, clockwise around the island, each with what its dyke is made of.
POLDERS = {
    "harbour": "stone",
    "mill": "timber",
    "meadow": "clay",
    "marsh": "reed",
    "chapel": "stone",
    "orchard": "timber",
    "kiln": "clay",
    "heath": "reed",
}
RING = list(POLDERS)
RISES = {"wave": 1, "surge": 2}


class SeaWall(hm_envs.Rulebook):
    """Eight polders lie in a ring. Together, wall in {dykes} of them in {rounds} rounds, before {floods} have flooded.

    The players share one boat and one hand, and take turns, a round each. A round has three parts.

    1. Draw {supplies} supply cards: stone, timber, clay, reed or a coin.
    2. Take {actions} actions. Sail up to {reach} polders either way, pump one level of water out of the polder where
    the boat is, build its dyke, or wait. A dyke costs {dyke_cost} cards of that polder's material, and coins make up
    for any that you lack.
    3. Draw {storms} storm cards. Each polder has three waves, which raise its water by 1, and one surge, which raises
    it by 2. At {flood_level} it floods, and can't be pumped or walled in any more. A dyke keeps a polder dry for good.
    """

    name = "sea_wall"
    player_counts = (1, 2, 3, 4)
    turn_unit = "round"
    moves = ("build", "pump", *(f"sail {polder}" for polder in RING), "wait")
    defaults = {
        "rounds": hm_envs.Key(8, 1, 15, "Rounds before the winter"),
        "dykes": hm_envs.Key(6, 1, 8, "Dykes that win the game"),
        "floods": hm_envs.Key(2, 1, 8, "Flooded polders that lose it"),
        "actions": hm_envs.Key(3, 1, 6, "Actions in a round"),
        "supplies": hm_envs.Key(2, 1, 4, "Supply cards in a round"),
        "storms": hm_envs.Key(2, 1, 4, "Storm cards in a round"),
        "reach": hm_envs.Key(2, 1, 4, "Polders that the boat sails in one action"),
        "dyke_cost": hm_envs.Key(2, 1, 4, "Cards that a dyke costs"),
        "flood_level": hm_envs.Key(3, 2, 6, "The water at which a polder floods"),
        "coins": hm_envs.Key(6, 0, 12, "Coins in the supply deck"),
    }
    styles = {"rounder": "Builds if it can, pumps if it can, and otherwise sails to the next polder clockwise."}
    training_defaults = {"steps": 3_000_000, "shaping": True}

    @property
    def phases(self):
        return ("supplies", *(f"action {number + 1}" for number in range(self.rules.actions)), "storm")

    def turns(self):
        return self.rules.rounds

    def layout(self):
        rules = self.rules
        supply = dict.fromkeys(POLDERS.values(), 6) | {"coin": rules.coins}
        storm = {f"{kind} {polder}": cards for polder in RING for kind, cards in (("wave", 3), ("surge", 1))}
        if rules.supplies * rules.rounds > sum(supply.values()) or rules.storms * rules.rounds > sum(storm.values()):
            raise ValueError("a deck would run out before the last round")
        return {
            "boat": hm_envs.Choice(*RING),
            "hand": supply,
            "water": dict.fromkeys(RING, rules.flood_level),
            "dyke": dict.fromkeys(RING, 1),
            # With these two counts, `won`, `lost` and `progress` look at one number each, which keeps the game fast.
            "built": rules.dykes,
            "flooded": rules.floods,
            "supply_deck": hm_envs.Deck(**supply),
            "storm_deck": hm_envs.Deck(**storm),
        }

    def seat(self, turn, phase, players):
        return turn % players if phase.startswith("action") else None

    def chances(self, position):
        return position.supply_deck if position.phase == "supplies" else position.storm_deck

    @hm_envs.rule("reach")
    def within_reach(self, position, move):
        if move.startswith("sail"):
            apart = abs(RING.index(move.split()[1]) - RING.index(position.boat))
            if not 0 < min(apart, len(RING) - apart) <= self.rules.reach:
                return f"the boat sails from 1 to {self.rules.reach} polders"

    @hm_envs.rule("polder")
    def needs_work(self, position, move):
        here = position.boat
        if move in ("build", "pump") and position.dyke[here]:
            return f"the {here} has its dyke"
        if move in ("build", "pump") and position.water[here] == self.rules.flood_level:
            return f"the {here} has flooded"
        if move == "pump" and not position.water[here]:
            return f"the {here} is dry"

    @hm_envs.rule("cost")
    def can_pay(self, position, move):
        material = POLDERS[position.boat]
        if move == "build" and position.hand[material] + position.hand["coin"] < self.rules.dyke_cost:
            return f"this dyke costs {self.rules.dyke_cost} cards of {material} or coins"

    def play(self, position, move):
        if position.phase == "supplies":
            position.hand.add(move)
            if position.dealt + 1 == self.rules.supplies:
                position.phase = "action 1"
        elif position.phase == "storm":
            self.strike(position, *move.split())
            if position.dealt + 1 == self.rules.storms:
                position.turn += 1
                position.phase = "supplies"
        else:
            self.act(position, move)
            position.phase = self.phases[self.phases.index(position.phase) + 1]

    def act(self, position, move):
        if move.startswith("sail"):
            position.boat = move.split()[1]
        elif move == "pump":
            position.water.remove(position.boat)
        elif move == "build":
            material = POLDERS[position.boat]
            paid = min(position.hand[material], self.rules.dyke_cost)
            position.hand.remove(material, paid)
            position.hand.remove("coin", self.rules.dyke_cost - paid)
            position.dyke[position.boat], position.water[position.boat] = 1, 0
            position.built += 1

    def strike(self, position, kind, polder):
        if not position.dyke[polder] and position.water[polder] < self.rules.flood_level:
            position.water[polder] = min(self.rules.flood_level, position.water[polder] + RISES[kind])
            if position.water[polder] == self.rules.flood_level:
                position.flooded += 1

    def won(self, position):
        return position.built == self.rules.dykes

    def lost(self, position):
        return position.flooded == self.rules.floods

    def progress(self, position):
        return position.built / self.rules.dykes

    def style_moves(self, style, position):
        for move in ("build", "pump"):
            if not self.needs_work(position, move) and not self.can_pay(position, move):
                return [move]
        return [f"sail {RING[(RING.index(position.boat) + 1) % len(RING)]}"]

    def describe(self, position):
        rules = self.rules
        hand = ", ".join(f"{count} {card}" for card, count in position.hand.items() if count) or "empty"
        return "\n".join(
            [
                f"Round {min(position.turn + 1, rules.rounds)} of {rules.rounds}, {position.phase}. Hand: {hand}.",
                f"Dykes: {position.built} of {rules.dykes}. Flooded: {position.flooded} of {rules.floods}.",
                *(self.describe_polder(position, polder) for polder in RING),
            ]
        )

    def describe_polder(self, position, polder):
        water, level = position.water[polder], self.rules.flood_level
        waves, surges = (position.storm_deck[f"{kind} {polder}"] for kind in RISES)
        state = f"water {water} of {level}; in the deck: waves {waves}, surges {surges}"
        if position.dyke[polder] or water == level:
            state = "walled in" if position.dyke[polder] else "flooded"
        return f"{'>' if polder == position.boat else ' '} {polder:8}{POLDERS[polder]:7}{state}"

    def describe_move(self, position, move):
        if move.startswith("sail"):
            return f"takes the boat to the {move.split()[1]}"
        here = position.boat
        return {"build": f"walls in the {here}", "pump": f"lowers the water in the {here}"}.get(move, "does nothing")
