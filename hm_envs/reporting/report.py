"""What `bench`, `balance` and `sweep` hand back."""

import io
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hm_envs._extras import require
from hm_envs._settings import unknown
from hm_envs.errors import SettingsError
from hm_envs.reporting import latex, page, terminal
from hm_envs.reporting.blocks import Document
from hm_envs.reporting.folder import write_report

CHART_KINDS = ("pdf", "svg", "png")


class Report(ABC):
    """Figures, and each form that they are shown in. It prints as text, and a notebook shows it as a page."""

    @abstractmethod
    def _figures(self) -> Mapping[str, object]: ...

    @abstractmethod
    def _document(self) -> Document: ...

    def _summary(self) -> Document:
        """What a terminal has room for."""
        return self._document()

    @abstractmethod
    def to_csv(self) -> str:
        """The figures for a spreadsheet, as in `report.csv`."""

    def to_json(self) -> str:
        """Every figure, as in `report.json`."""
        return json.dumps(self._figures(), indent=1, allow_nan=False) + "\n"

    def to_html(self) -> str:
        """A page that needs no other file, as in `report.html`."""
        return page.to_page(self._document())

    def to_frame(self) -> Any:
        """The figures of `report.csv` as a tidy pandas data frame. It needs the `data` extra."""
        require("data")
        import pandas

        # An agent may be called "None", or "1".
        options = {"keep_default_na": False, "na_values": [""], "dtype": dict.fromkeys(("agent", "name"), "str")}
        return pandas.read_csv(io.StringIO(self.to_csv()), **options)

    def to_latex(self, section: str | None = None) -> str:
        """The page's tables for LaTeX with booktabs and graphicx, or only those of the section with this title."""
        return latex.to_latex(self._document(), section)

    def save_charts(self, folder: str | os.PathLike[str], kind: str = "pdf") -> list[Path]:
        """Write each of the page's charts into `folder`, as `"pdf"`, `"svg"` or `"png"`, and return the files."""
        from hm_envs.reporting.charts.files import save_charts  # matplotlib is slow to load

        if kind not in CHART_KINDS:
            raise SettingsError(unknown("kind of chart", kind, CHART_KINDS))
        return save_charts(self._document(), Path(folder).expanduser(), kind)

    def write(self, folder: Path) -> None:
        write_report(folder, self.to_json(), self.to_csv(), self.to_html())

    def __repr__(self) -> str:
        return terminal.to_text(self._summary())

    def _repr_html_(self) -> str:
        return page.to_fragment(self._document())
