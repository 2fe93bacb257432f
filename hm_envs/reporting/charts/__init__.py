"""Charts as pictures."""

import io
import warnings

import matplotlib.style
from matplotlib.figure import Figure

from hm_envs.reporting.blocks import Bars, Chart, Curves, DotChart
from hm_envs.reporting.charts.bars import draw_bars
from hm_envs.reporting.charts.curves import draw_curves
from hm_envs.reporting.charts.dots import draw_dots
from hm_envs.reporting.charts.frame import NARROW, WIDE, Size

_STYLE = {
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",  # the browser has fonts for more scripts than we do
    "svg.hashsalt": "hm-envs",
    "pdf.fonttype": 42,  # many publishers refuse the default, Type 3
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.edgecolor": "#aab2bd",
}


def to_image(chart: Chart, kind: str = "svg", narrow: bool = False, creator: str | None = None) -> bytes:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        file, unstamped = io.BytesIO(), ("CreationDate",) if kind == "pdf" else ("Date", "Format", "Type")
        metadata = {**dict.fromkeys(unstamped), "Creator": creator}
        _draw(chart, NARROW if narrow else WIDE).savefig(file, format=kind, dpi=130, metadata=metadata)
    return file.getvalue()


def _draw(chart: Chart, size: Size) -> Figure:
    match chart:
        case DotChart():
            return draw_dots(chart, size)
        case Bars():
            return draw_bars(chart, size)
        case Curves():
            return draw_curves(chart, size)
