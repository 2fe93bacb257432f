"""What `hm_envs.balance` hands back."""

from dataclasses import dataclass
from pathlib import Path

from hm_envs.balancing import layout, sheet
from hm_envs.balancing.data import BalanceData
from hm_envs.engine.game import Game
from hm_envs.reporting.blocks import Document
from hm_envs.reporting.report import Report


@dataclass(frozen=True, repr=False)
class BalanceReport(Report):
    """What `balance` found.

    Attributes:
        game: The starting rules.
        data: Every figure, with the keys of `report.json`.
        folder: Where its files were written.
    """

    game: Game
    data: BalanceData
    folder: Path

    def _figures(self) -> BalanceData:
        return self.data

    def _document(self) -> Document:
        return layout.page(self.game, self.data)

    def _summary(self) -> Document:
        return layout.summary(self.game, self.data, self.folder)

    def to_csv(self) -> str:
        return sheet.as_csv(self.data)
