"""Healing Mountain's rule keys, with their published values and their limits."""

from typing import Self

from pydantic import Field, model_validator

from hm_envs._settings import Settings, Whole

CARDS = ("stride", "dash", "rest")
WEATHERS = ("calm", "gust", "tailwind")
ROLES = ("scout", "navigator", "steward")

MAX_ROUNDS, MAX_DISTANCE, MAX_PREPARATION, MAX_CARDS, MAX_HAND, MAX_SUPPLY, MAX_FORECAST = 30, 12, 30, 20, 8, 6, 6


class MountainRules(Settings):
    rounds: Whole = Field(9, ge=1, le=MAX_ROUNDS)
    distance: Whole = Field(4, ge=1, le=MAX_DISTANCE)
    preparation: Whole = Field(8, ge=0, le=MAX_PREPARATION)
    preparation_cap: Whole = Field(8, ge=0, le=MAX_PREPARATION)
    # The publisher gives each deck's size only. The even mix is our assumption.
    stride_cards: Whole = Field(4, ge=0, le=MAX_CARDS)
    dash_cards: Whole = Field(4, ge=0, le=MAX_CARDS)
    rest_cards: Whole = Field(4, ge=0, le=MAX_CARDS)
    calm_cards: Whole = Field(3, ge=0, le=MAX_CARDS)
    gust_cards: Whole = Field(3, ge=0, le=MAX_CARDS)
    tailwind_cards: Whole = Field(3, ge=0, le=MAX_CARDS)
    hand_size: Whole = Field(4, ge=1, le=MAX_HAND)
    supply_size: Whole = Field(2, ge=0, le=MAX_SUPPLY)
    forecast_size: Whole = Field(2, ge=1, le=MAX_FORECAST)
    outward_cost: Whole = Field(1, ge=0, le=MAX_PREPARATION)
    return_cost: Whole = Field(2, ge=0, le=MAX_PREPARATION)
    dash_cost: Whole = Field(1, ge=0, le=MAX_PREPARATION)
    rest_gain: Whole = Field(3, ge=0, le=MAX_PREPARATION)
    pause_gain: Whole = Field(1, ge=0, le=MAX_PREPARATION)
    gust_cost: Whole = Field(1, ge=0, le=MAX_PREPARATION)
    tailwind_saving: Whole = Field(1, ge=0, le=MAX_PREPARATION)

    @property
    def action_deck(self) -> dict[str, int]:
        return {kind: getattr(self, f"{kind}_cards") for kind in CARDS}

    @property
    def weather_deck(self) -> dict[str, int]:
        return {kind: getattr(self, f"{kind}_cards") for kind in WEATHERS}

    @model_validator(mode="after")
    def _possible(self) -> Self:
        cards, weathers = sum(self.action_deck.values()), sum(self.weather_deck.values())
        for key in ("rounds", "forecast_size"):
            if getattr(self, key) > weathers:
                raise ValueError(
                    f"{key} is {getattr(self, key)}, more than the {weathers} weather cards: "
                    "add calm_cards, gust_cards or tailwind_cards"
                )
        if self.preparation > self.preparation_cap:
            raise ValueError(f"preparation is {self.preparation}, above preparation_cap {self.preparation_cap}")
        if self.hand_size + self.supply_size > cards:
            raise ValueError(
                f"hand_size {self.hand_size} and supply_size {self.supply_size} need more than the {cards} action "
                "cards: add stride_cards, dash_cards or rest_cards"
            )
        return self
