"""What `hm_envs.sweep` hands back."""

from dataclasses import dataclass
from pathlib import Path

from hm_envs._settings import unknown
from hm_envs.benchmark.comparisons import Comparison
from hm_envs.errors import SettingsError
from hm_envs.reporting.blocks import Document
from hm_envs.reporting.report import Report
from hm_envs.sweeps import comparisons, layout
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

    def compare(self, recipe: str, other: str, *, partner: str | None = None) -> Comparison:
        """The difference of two groups, by their `name`, beside one partner: by default the first."""
        groups = {group["name"]: group for group in self.data["groups"]}
        for name in {recipe, other} - groups.keys():
            raise SettingsError(unknown("recipe", name, groups))
        if (found := comparisons.compare(self.data, groups[recipe], groups[other], partner)) is None:
            raise SettingsError(f"comparing {recipe} with {other} takes two seeds of each, scored alike")
        return found

    def _figures(self) -> SweepData:
        return self.data

    def _document(self) -> Document:
        return layout.document(self.name, self.data)

    def to_csv(self) -> str:
        return layout.as_csv(self.data)
