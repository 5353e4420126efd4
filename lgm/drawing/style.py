"""The look that all figures share."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from PIL import Image

INK, MUTED, FAINT = "#22303c", "#66727d", "#d5dbe0"
EDGE, LAGGED = "#3d5a73", "#d1495b"
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
GROUP_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
COLOUR_NAMES = ("blue", "orange", "green", "pink", "light blue", "red")
PAGE_WIDTH = 10.0  # inches
DPI = 300
FOOT = 0.32  # inches under the panels, for the band and the scale

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a group called $x$ stays text
    "text.usetex": False,
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Matplotlib's default, and editors cannot change its text
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def styled(draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Draw in lgm's style and leave the caller's settings as they were."""

    @wraps(draw)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with mpl.rc_context(STYLE):
            return draw(*args, **kwargs)

    return wrapper


def grid(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, np.ndarray]:
    """A page-wide figure of (rows, columns) charts, each row `height` inches high."""
    figure = Figure(figsize=(PAGE_WIDTH, rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def tiles(rows: int, columns: int, size: float = 3.3, title: float = 0.45) -> tuple[Figure, np.ndarray]:
    """Square panels, at most `size` inches wide, centred on the page with room for a title above each.

    They are placed at once, so that a head knows its size when it chooses the size of its labels.
    """
    size = min(size, PAGE_WIDTH / columns)
    height, margin = rows * (size + title) + FOOT, (1 - columns * size / PAGE_WIDTH) / 2
    figure = Figure(figsize=(PAGE_WIDTH, height))
    frame = {"left": margin, "right": 1 - margin, "bottom": FOOT / height, "top": 1 - title / height}
    axes = figure.subplots(
        rows, columns, squeeze=False, gridspec_kw={**frame, "wspace": 0, "hspace": title / size}
    )
    for ax in axes.flat:
        ax.set_axis_off()
    return figure, axes


def group_colour(index: int) -> str:
    return GROUP_COLOURS[index % len(GROUP_COLOURS)]


def pale(colour: str) -> str:
    return to_hex(0.4 * np.array(to_rgb(colour)) + 0.6)


def short(text: object, width: int = 22) -> str:
    """A name cut to fit a figure. Its end stays, since that is where similar names differ."""
    text = " ".join(str(text).split())
    return text if len(text) <= width else text[: width - 1 - width // 3] + "…" + text[-(width // 3) :]


def footnote(figure: Figure, text: str) -> None:
    """What a figure must say of itself once it has left its page."""
    text = textwrap.fill(text, 165)
    if figure.get_layout_engine():
        figure.supxlabel(text, size=8, color=MUTED)
    else:
        figure.text(0.5, 0.04 / figure.get_figheight(), text, size=8, color=MUTED, ha="center", va="bottom")


def band_name(name: str | None, limits: Sequence[float]) -> str:
    """Such as "alpha, 8-13 Hz"."""
    hertz = f"{limits[0]:g}-{limits[1]:g} Hz"
    return hertz if name in (None, hertz) else f"{short(name)}, {hertz}"


class Picture(NamedTuple):
    """A figure as files: for print, and at half the resolution for a page."""

    png: bytes
    pdf: bytes
    preview: bytes


@styled
def picture(figure: Figure) -> Picture:
    files = png, pdf, preview = io.BytesIO(), io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings():
        # The page's text shows a name that the figure's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.set_dpi(DPI)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        figure.set_layout_engine("none")  # it has been laid out
        figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    image.save(png, "png", dpi=(DPI, DPI), compress_level=2)
    image.reduce(2).save(preview, "png", compress_level=3)
    return Picture(*(file.getvalue() for file in files))
