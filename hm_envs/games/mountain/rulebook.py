"""The rules of Healing Mountain, by Game Night Labs: its rules 0.4.0, with our rulings where the guide is silent."""

from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from hm_envs.engine.layout import Choice, Deck, History
from hm_envs.engine.position import Pile, Position
from hm_envs.engine.rule_keys import Key, NewCards
from hm_envs.engine.rulebook import Rulebook, rule

WEATHERS, ACTIONS = ("calm", "gust", "tailwind"), ("stride", "dash", "rest")  # the published cards
ROLES = ("scout", "navigator", "steward")
MOST_POINTS, MOST_CARDS = 30, 20  # of preparation, and of one kind

# The phases in which a card is dealt: from which deck, to which pile.
DEALS = {
    "deal hand": ("action_stock", "hand"),
    "deal supply": ("action_stock", "supply"),
    "deal forecast": ("weather_stock", "forecast"),
    "refill supply": ("action_stock", "supply"),
    "refill forecast": ("weather_stock", "forecast"),
}


class Weather(NamedTuple):
    cards: int
    first_edge: int  # added to the cost of the first edge moved


class Action(NamedTuple):
    cards: int
    edges: int
    cost: int  # on top of the edges' cost
    gain: int  # of preparation, after paying


def _points(usual: int, help: str) -> Key:
    return Key(usual, 0, MOST_POINTS, help)


class HealingMountain(Rulebook):
    """Healing Mountain: fly from Camp to the Mountain and bring it home, on a shared hand and a tight budget."""

    name = "mountain"
    title = "Healing Mountain"
    player_counts = (1, 2, 3)
    turn_unit = "round"
    training_defaults: ClassVar = {"steps": 500_000}
    # The first three are the set-up, and later rounds start with the Scout.
    phases = ("deal hand", "deal supply", "deal forecast", *ROLES, "refill supply", "refill forecast", "ending")
    # Whose move it is, by its first word. Any other move is the Navigator's.
    owners: ClassVar = {"weather": "scout", "take": "steward"}

    defaults: ClassVar = {
        "rounds": Key(9, 1, 30, "Rounds to get there and back"),
        "distance": Key(4, 1, 12, "Edges from Camp to the Mountain"),
        "preparation": _points(8, "Preparation at the start"),
        "preparation_cap": _points(8, "Most preparation that can be held"),
        # The guide gives only each deck's size. The even mix is our assumption.
        **{f"{card}_cards": Key(4, 0, MOST_CARDS, f"{card.title()} cards in the action deck") for card in ACTIONS},
        **{f"{card}_cards": Key(3, 0, MOST_CARDS, f"{card.title()} cards in the weather deck") for card in WEATHERS},
        "hand_size": Key(4, 1, 8, "Cards in the shared hand"),
        "supply_size": Key(2, 0, 6, "Face-up cards in the supply"),
        "forecast_size": Key(2, 1, 6, "Face-up cards in the forecast"),
        "outward_cost": _points(1, "Cost of an edge on the way out"),
        "return_cost": _points(2, "Cost of an edge on the way home"),
        "dash_cost": _points(1, "Extra cost of a Dash"),
        "rest_gain": _points(3, "Preparation gained by a Rest"),
        "pause_gain": _points(1, "Preparation gained by a Pause"),
        "gust_cost": _points(1, "What Gust adds to the first edge"),
        "tailwind_saving": _points(1, "What Tailwind takes off the first edge"),
        "new_weather": NewCards(
            {
                "cards": Key(1, 0, MOST_CARDS, "Cards in the deck"),
                "first_edge": Key(0, -MOST_POINTS, MOST_POINTS, "Added to the first edge's cost"),
            },
            most=8,
            help="New weather cards",
        ),
        "new_actions": NewCards(
            {
                "cards": Key(1, 0, MOST_CARDS, "Cards in the deck"),
                "edges": Key(0, 0, 12, "Edges moved"),
                "cost": _points(0, "Cost on top of the edges'"),
                "gain": _points(0, "Preparation gained"),
            },
            most=8,
            help="New action cards",
        ),
    }

    def __init__(self, rules: Any) -> None:
        super().__init__(rules)
        self.weathers = {
            "calm": Weather(rules.calm_cards, first_edge=0),
            "gust": Weather(rules.gust_cards, first_edge=rules.gust_cost),
            "tailwind": Weather(rules.tailwind_cards, first_edge=-rules.tailwind_saving),
            **{name: Weather(**dict(card)) for name, card in rules.new_weather.items()},
        }
        self.actions = {
            "stride": Action(rules.stride_cards, edges=1, cost=0, gain=0),
            "dash": Action(rules.dash_cards, edges=2, cost=rules.dash_cost, gain=0),
            "rest": Action(rules.rest_cards, edges=0, cost=0, gain=rules.rest_gain),
            **{name: Action(**dict(card)) for name, card in rules.new_actions.items()},
        }
        self.weather_deck = {name: weather.cards for name, weather in self.weathers.items()}
        self.action_deck = {name: action.cards for name, action in self.actions.items()}
        self._check_rule_keys()

    @cached_property
    def moves(self) -> list[str]:  # type: ignore[override]
        """Those of new cards come last, so that the published ones keep their numbers."""
        return [
            *(f"weather {card}" for card in WEATHERS),
            *(f"play {card}" for card in ACTIONS),
            "pause",
            *(f"take {card}" for card in ACTIONS),
            *(f"weather {card}" for card in self.rules.new_weather),
            *(f"{verb} {card}" for card in self.rules.new_actions for verb in ("play", "take")),
        ]

    # The table.

    def turns(self) -> int:
        return int(self.rules.rounds)

    def layout(self) -> dict[str, Any]:
        rules = self.rules

        def pile(deck: dict[str, int], size: int) -> dict[str, int]:
            return {card: min(size, count) for card, count in deck.items()}

        return {
            "weather": Choice(None, *self.weathers),  # this round's, until the Navigator has acted
            "carrying": 1,
            "edges_left": rules.distance,  # to the Mountain, or when carrying it to Camp
            "preparation": rules.preparation_cap,
            "forecast": pile(self.weather_deck, rules.forecast_size),
            "hand": pile(self.action_deck, rules.hand_size),
            "supply": pile(self.action_deck, rules.supply_size),
            "action_stock": Deck(self.action_deck),
            "weather_stock": Deck(self.weather_deck),
            "weather_shown": History(Choice(None, *self.weathers)),  # the same card, until the round closes
        }

    def set_up(self, position: Position) -> None:
        position.edges_left = self.distance(position)
        position.preparation = self.rules.preparation

    def seat(self, turn: int, phase: str, players: int) -> int | None:
        """The lead is Navigator, and passes clockwise each round. With two players, the other has both other roles."""
        if phase in DEALS:
            return None
        after_lead = {"scout": 1, "steward": 2 if players == 3 else 1}.get(phase, 0)
        return (turn + after_lead) % players

    def chances(self, position: Position) -> Pile:
        deck: Pile = getattr(position, DEALS[position.phase][0])
        return deck

    # What a flight costs.

    def distance(self, position: Position) -> int:
        """The edges between Camp and the Mountain."""
        return int(self.rules.distance)

    def edge_cost(self, position: Position) -> int:
        return int(self.rules.return_cost if position.carrying else self.rules.outward_cost)

    def edges(self, position: Position, card: str) -> int:
        """How far the card moves. It stops at the Mountain and at Camp, and nowhere short of them."""
        return int(min(self.actions[card].edges, position.edges_left))

    def cost(self, position: Position, card: str) -> int:
        """Weather changes only the first edge, which never costs less than 0. A card with no edges ignores it."""
        action = self.actions[card]
        if not action.edges:
            return action.cost
        wind = self.weathers[position.weather].first_edge if position.weather else 0
        edge = self.edge_cost(position)
        return max(0, edge + wind) + (self.edges(position, card) - 1) * edge + action.cost

    # Which moves are legal.

    @rule("role")
    def in_turn(self, position: Position, move: str) -> str | None:
        owner = self.owners.get(move.split()[0], "navigator")
        if owner != position.phase:
            return f"{move!r} is the {owner.title()}'s move, and it is the {position.phase.title()}'s turn"
        return None

    @rule("forecast")
    def from_the_forecast(self, position: Position, move: str) -> str | None:
        return _missing(move, "weather", position.forecast, "forecast")

    @rule("hand")
    def from_the_hand(self, position: Position, move: str) -> str | None:
        return _missing(move, "play", position.hand, "hand")

    @rule("supply")
    def from_the_supply(self, position: Position, move: str) -> str | None:
        return _missing(move, "take", position.supply, "supply")

    @rule("preparation")
    def paid_in_full(self, position: Position, move: str) -> str | None:
        verb, _, card = move.partition(" ")
        if verb == "play" and card in self.actions and (cost := self.cost(position, card)) > position.preparation:
            return f"that {title(card)} costs {cost} and you have {position.preparation} preparation"
        return None

    # What they do.

    def play(self, position: Position, move: str) -> None:
        verb, _, card = move.partition(" ")
        if position.phase in DEALS:
            self.deal(position, move)
        elif verb == "weather":
            position.forecast.remove(card)
            position.weather = position.weather_shown = card
            position.phase = "navigator"
        elif verb == "play":
            position.hand.remove(card)
            self.use(position, card)
            position.weather, position.phase = None, "steward"
        elif verb == "take":
            position.supply.move(card, to=position.hand)
            position.phase = "refill supply"
        else:  # a Pause draws nothing, but still spends the weather
            self.gain(position, self.rules.pause_gain)
            position.weather, position.phase = None, "refill forecast"

    def deal(self, position: Position, card: str) -> None:
        getattr(position, DEALS[position.phase][1]).add(card)
        if position.phase == "refill supply":
            position.phase = "refill forecast"
        elif position.phase == "refill forecast":
            position.phase = "ending"

    def use(self, position: Position, card: str) -> None:
        """Pay for an action card, fly its edges and take its gain. Reaching the Mountain lifts it, for free."""
        self.gain(position, self.actions[card].gain - self.cost(position, card))
        if self.actions[card].edges:
            position.edges_left -= self.edges(position, card)
            if position.edges_left == 0 and not position.carrying:
                position.carrying, position.edges_left = 1, self.distance(position)

    def gain(self, position: Position, amount: int) -> None:
        position.preparation = min(self.rules.preparation_cap, position.preparation + amount)

    def after_each_step(self, position: Position) -> None:
        """Pass over the phases that have nothing left to do, and close the round."""
        rules = self.rules
        if position.phase == "deal hand" and position.hand.total() == rules.hand_size:
            position.phase = "deal supply"
        if position.phase == "deal supply" and position.supply.total() == rules.supply_size:
            position.phase = "deal forecast"
        if position.phase == "deal forecast" and position.forecast.total() == rules.forecast_size:
            position.phase = "scout"
        if position.phase == "steward" and position.supply.is_empty():
            position.phase = "refill forecast"
        if position.phase == "refill supply" and position.action_stock.is_empty():
            position.phase = "refill forecast"
        if position.phase == "refill forecast":
            position.weather_shown = None
            if position.weather_stock.is_empty():
                position.phase = "ending"
        if position.phase == "ending" and not self.won(position) and position.turn + 1 < self.turns():
            self.start_round(position)

    def start_round(self, position: Position) -> None:
        position.turn, position.phase = position.turn + 1, "scout"

    # How it ends.

    def won(self, position: Position) -> bool:
        return bool(position.phase == "ending" and position.edges_left == 0)

    def lost(self, position: Position) -> bool:
        """A round stays at its ending only if it was the last."""
        return bool(position.phase == "ending")

    def progress(self, position: Position) -> float:
        distance = self.distance(position)
        return float(((1 + position.carrying) * distance - position.edges_left) / (2 * distance))

    def _check_rule_keys(self) -> None:
        rules, actions, weathers = self.rules, sum(self.action_deck.values()), sum(self.weather_deck.values())
        for key, cards in (("new_weather", rules.new_weather), ("new_actions", rules.new_actions)):
            for card in cards:
                if card in (*WEATHERS, *ACTIONS, "pause", "none") or (
                    card in rules.new_weather and card in rules.new_actions
                ):
                    raise ValueError(f"{key}: the name {card} is taken")
        for key in ("rounds", "forecast_size"):
            if getattr(rules, key) > weathers:
                raise ValueError(
                    f"{key} is {getattr(rules, key)}, more than the {weathers} weather cards: "
                    "add calm_cards, gust_cards or tailwind_cards"
                )
        if rules.preparation > rules.preparation_cap:
            raise ValueError(f"preparation is {rules.preparation}, above preparation_cap {rules.preparation_cap}")
        if rules.hand_size + rules.supply_size > actions:
            raise ValueError(
                f"hand_size {rules.hand_size} and supply_size {rules.supply_size} need more than the {actions} action "
                "cards: add stride_cards, dash_cards or rest_cards"
            )


def _missing(move: str, verb: str, pile: Pile, name: str) -> str | None:
    own_verb, _, card = move.partition(" ")
    return f"there is no {title(card)} in the {name}" if own_verb == verb and pile.get(card) == 0 else None


def title(card: str) -> str:
    return card.replace("_", " ").capitalize()
