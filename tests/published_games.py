"""Games as people write them with only numbers and lists, and none of the rulebook's further parts."""

from itertools import combinations

import hm_envs

COLOURS = ("red", "green", "blue", "yellow")


class FirstOrchard(hm_envs.Rulebook):
    """Roll the die, and pick a fruit of that colour, or any for the basket. Finish before the raven's fifth step."""

    name = "first_orchard"
    moves = tuple(f"pick {colour}" for colour in COLOURS)
    draws = (*COLOURS, "basket", "raven")
    phases = 2

    def turns(self):
        return 127

    def layout(self):
        return {"trees": [4, 4, 4, 4], "raven": 5}

    def set_up(self, position):
        position.trees = [4, 4, 4, 4]

    def seat(self, turn, phase, players):
        return turn % players if phase else None

    def chances(self, position):
        return dict.fromkeys(self.draws, 1 / 6)

    def legal_moves(self, position):
        return [move for move, fruit in zip(self.moves, position.trees, strict=True) if fruit]

    def play(self, position, move):
        if move == "basket":
            position.phase = 1
            return
        if move == "raven":
            position.raven += 1
        else:
            tree = COLOURS.index(move.removeprefix("pick "))
            position.trees[tree] = max(0, position.trees[tree] - 1)
        position.turn, position.phase = position.turn + 1, 0

    def won(self, position):
        return not any(position.trees)

    def lost(self, position):
        return position.raven == 5


TILES = {
    "shut " + " ".join(map(str, tiles)): tiles
    for count in range(1, 5)
    for tiles in combinations(range(1, 10), count)
    if sum(tiles) <= 12
}


class ShutTheBox(hm_envs.Rulebook):
    """Roll, and shut open tiles that add up to the roll. One die is rolled once those open sum to {one_die} or less."""

    name = "shut_the_box"
    player_counts = (1,)
    moves = tuple(TILES)
    draws = tuple(str(total) for total in range(1, 13))
    defaults = {"one_die": 0}
    phases = 2

    def turns(self):
        return 9

    def layout(self):
        return {"shut": [1] * 9, "roll": 12}

    def seat(self, turn, phase, players):
        return 0 if phase else None

    def chances(self, position):
        if sum(tile for tile, shut in enumerate(position.shut, 1) if not shut) <= self.rules.one_die:
            return {str(total): 1 / 6 for total in range(1, 7)}
        return {str(total): (6 - abs(total - 7)) / 36 for total in range(2, 13)}

    def legal_moves(self, position):
        rolled = [(move, tiles) for move, tiles in TILES.items() if sum(tiles) == position.roll]
        return [move for move, tiles in rolled if not any(position.shut[tile - 1] for tile in tiles)]

    def play(self, position, move):
        if position.phase == 0:
            position.roll, position.phase = int(move), 1
            return
        for tile in TILES[move]:
            position.shut[tile - 1] = 1
        position.turn, position.phase, position.roll = position.turn + 1, 0, 0

    def won(self, position):
        return all(position.shut)

    def lost(self, position):
        return position.phase == 1 and not self.legal_moves(position)


CARDS, WEATHERS = ("stride", "dash", "rest"), ("calm", "gust", "tailwind")
HAND, SUPPLY, FORECAST = range(0, 4), range(4, 6), range(6, 8)  # the phases of the deal
SCOUT, NAVIGATOR, STEWARD, REFILL_SUPPLY, REFILL_FORECAST = range(8, 13)


class RetypedMountain(hm_envs.Rulebook):
    """Healing Mountain, under its published rules but for the deadline of {rounds} rounds."""

    name = "retyped_mountain"
    player_counts = (1, 2, 3)
    moves = (*(f"weather {w}" for w in WEATHERS), *(f"play {c}" for c in CARDS), "pause", *(f"take {c}" for c in CARDS))
    draws = CARDS + WEATHERS
    defaults = {"rounds": 9}
    phases = 13

    def turns(self):
        return self.rules.rounds

    def layout(self):
        piles = {"forecast": [2] * 3, "hand": [4] * 3, "supply": [2] * 3, "cards": [4] * 3, "weathers": [3] * 3}
        return {"flown": 8, "preparation": 8, "weather": 3, **piles}

    def set_up(self, position):
        position.preparation, position.cards, position.weathers = 8, [4, 4, 4], [3, 3, 3]

    def seat(self, turn, phase, players):
        after_lead = {SCOUT: 1, NAVIGATOR: 0, STEWARD: 2 if players == 3 else 1}
        return (turn + after_lead[phase]) % players if phase in after_lead else None

    def chances(self, position):
        of_weather = position.phase in (*FORECAST, REFILL_FORECAST)
        names, stock = (WEATHERS, position.weathers) if of_weather else (CARDS, position.cards)
        return {name: count / sum(stock) for name, count in zip(names, stock, strict=True)}

    def flight(self, position, card):
        edges = min(2 if card == "dash" else 1, 4 - position.flown % 4)
        edge = 2 if position.flown >= 4 else 1
        return edges, edges * edge + (0, 0, 1, -1)[position.weather] + (card == "dash")

    def legal_moves(self, position):
        if position.phase == SCOUT:
            return [f"weather {name}" for name, count in zip(WEATHERS, position.forecast, strict=True) if count]
        if position.phase == STEWARD:
            return [f"take {name}" for name, count in zip(CARDS, position.supply, strict=True) if count]
        held = [card for card, count in zip(CARDS, position.hand, strict=True) if count]
        paid = [card for card in held if card == "rest" or self.flight(position, card)[1] <= position.preparation]
        return ["pause", *(f"play {card}" for card in paid)]

    def play(self, position, move):
        verb, _, name = move.rpartition(" ")
        if verb == "weather":
            position.forecast[WEATHERS.index(name)] -= 1
            position.weather, position.phase = 1 + WEATHERS.index(name), NAVIGATOR
        elif verb == "take":
            position.supply[CARDS.index(name)] -= 1
            position.hand[CARDS.index(name)] += 1
            if any(position.cards):
                position.phase = REFILL_SUPPLY
            else:
                self.close_round(position)
        elif verb == "play" or move == "pause":
            self.navigate(position, name)
        else:
            self.draw(position, name)

    def navigate(self, position, card):
        if card in ("rest", "pause"):
            position.preparation = min(8, position.preparation + (3 if card == "rest" else 1))
        else:
            edges, cost = self.flight(position, card)
            position.flown += edges
            position.preparation -= cost
        position.weather = 0
        if card != "pause":
            position.hand[CARDS.index(card)] -= 1
        if card != "pause" and any(position.supply):
            position.phase = STEWARD
        else:
            self.close_round(position)

    def draw(self, position, card):
        if card in WEATHERS:
            position.weathers[WEATHERS.index(card)] -= 1
            position.forecast[WEATHERS.index(card)] += 1
        else:
            position.cards[CARDS.index(card)] -= 1
            (position.hand if position.phase in HAND else position.supply)[CARDS.index(card)] += 1
        if position.phase == REFILL_SUPPLY:
            self.close_round(position)
        elif position.phase == REFILL_FORECAST:
            position.turn, position.phase = position.turn + 1, SCOUT
        else:
            position.phase += 1

    def close_round(self, position):
        if any(position.weathers):
            position.phase = REFILL_FORECAST
        else:
            position.turn, position.phase = position.turn + 1, SCOUT

    def won(self, position):
        return position.flown == 8 and position.phase == SCOUT

    def progress(self, position):
        return position.flown / 8
