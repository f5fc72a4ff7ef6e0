"""Charts as SVG whose text stays text, so that the browser draws any script."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from barkid.reporting.document import Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "barkid",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def chart(
    caption: str,
    across: str,
    up: str,
    draw: Callable[[Axes], object],
    inches: tuple[float, float] = (3.75, 3.1),
) -> Picture:
    import matplotlib
    from matplotlib.figure import Figure

    svg = io.BytesIO()
    # It warns of glyphs that its own font lacks, which the browser will supply.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure = Figure(inches, layout="constrained")
        axes = figure.add_subplot(xlabel=across, ylabel=up)
        draw(axes)
        if axes.get_legend_handles_labels()[1]:
            axes.legend()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Picture(
        caption, "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    )
