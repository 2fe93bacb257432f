"""What `hm_envs.sweep` hands back."""

from dataclasses import dataclass
from pathlib import Path

from hm_envs.reporting.blocks import Document
from hm_envs.reporting.report import Report
from hm_envs.sweeps import layout
from hm_envs.sweeps.data import SweepData


@dataclass(frozen=True, repr=False)
class SweepReport(Report):
    """What `sweep` found.

    Attributes:
        name: The name of the sweep's file.
        data: Every figure, with the keys of `report.json`.
        folder: Where its runs and its files were written.
    """

    name: str
    data: SweepData
    folder: Path

    def _figures(self) -> SweepData:
        return self.data

    def _document(self) -> Document:
        return layout.document(self.name, self.data)

    def to_csv(self) -> str:
        return layout.as_csv(self.data)
