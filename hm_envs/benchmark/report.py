"""A benchmark's findings in each form that they are shown in."""

import os
from collections.abc import Mapping
from pathlib import Path

from hm_envs.benchmark.data import as_csv, everything
from hm_envs.benchmark.findings import Findings
from hm_envs.benchmark.layout.document import document
from hm_envs.reporting.blocks import Document
from hm_envs.reporting.folder import report_folder
from hm_envs.reporting.report import Report

OWN_KEY = "results"  # of its JSON, and of no other report's


class BenchReport(Findings, Report):
    """What `bench` found. Each of `rows` is one agent beside one partner, with its `score`."""

    def _figures(self) -> Mapping[str, object]:
        return everything(self)

    def _document(self) -> Document:
        return document(self)

    def to_csv(self) -> str:
        return as_csv(self)

    def save(self, folder: str | os.PathLike[str] | None = None) -> Path:
        """Write the JSON, the CSV and the HTML into `folder`, or else a new one in reports/, and return it."""
        with report_folder(None if folder is None else Path(folder), self.game.name, OWN_KEY, self.game.name) as chosen:
            self.write(chosen)
        return chosen
