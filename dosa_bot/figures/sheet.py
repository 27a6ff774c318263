"""The page that a chart is drawn on: its font, colours, heading and legend. Lengths are in points."""

import io
import unicodedata
from collections.abc import Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from PIL import Image
from pylopdf_fonts_ko import sans_path

# Small, and drawn at a high resolution: type stays legible when a phone shrinks the picture.
WIDTH, HEIGHT, MARGIN, TYPE, LINE = 432, 288, 14, 11, 16
INK, FAINT, GRID, ALARM = "#1d2430", "#5b6472", "#e3e6eb", "#b42318"
# Okabe and Ito's colours, which colour-blind readers can tell apart, with a purple and a grey
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6f4c9b", "#7f8791")

_TITLE_TYPE = 14

# Under a name of its own, so that no font of the system is taken for it.
fontManager.ttflist.append(FontEntry(fname=str(sans_path()), name="Dosa Sans", weight=400, size="scalable"))
matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "font.family": ["Dosa Sans", "DejaVu Sans"],
        "font.size": TYPE,
        "text.color": INK,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "axes.axisbelow": True,
        "axes.edgecolor": FAINT,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "grid.color": GRID,
        "xtick.color": FAINT,
        "ytick.color": FAINT,
        "ytick.major.size": 0,
    }
)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def width_of(text: str, size: float = TYPE) -> float:
    """A generous estimate: measuring takes as long as drawing."""
    return size * sum(
        0.95
        if each > "\u1100" or each in "MWm%@"
        else 0.3
        if each in " .,:il"
        else 0.68
        if each.isupper()
        else 0.57
        for each in text
    )


def _one_line(text: str) -> str:
    composed = unicodedata.normalize("NFC", text[:300])
    return " ".join("".join(each if each.isprintable() else " " for each in composed).split())


def fit(text: str, room: float, size: float = TYPE) -> str:
    """One line no wider than `room`. It loses its middle, as long names tend to differ at their ends."""
    line = _one_line(text)
    shown, keep = line, min(len(line), int(room / size / 0.3))
    while keep > 1 and width_of(shown, size) > room:
        keep -= 1
        shown = f"{line[: keep - keep // 3]}…{line[len(line) - keep // 3 :]}"
    return shown


class Sheet:
    """Is filled from the top, and the plot takes what is left."""

    def __init__(self, height: float = HEIGHT) -> None:
        self.figure = Figure(figsize=(WIDTH / 72, height / 72), dpi=160)
        self.height = height
        self.top = height - MARGIN + 2

    def write(
        self, x: float, y: float, text: str, size: float = TYPE, ink: str = INK, align: str = "left"
    ) -> None:
        self.figure.text(x / WIDTH, y / self.height, text, size=size, color=ink, ha=align, va="baseline")

    def heading(self, text: str, size: float = _TITLE_TYPE, ink: str = INK) -> None:
        """Takes one line or two."""
        room, words = WIDTH - 2 * MARGIN, _one_line(text).split()
        count = len(words)
        while count > 1 and width_of(" ".join(words[:count]), size) > room:
            count -= 1
        for line in filter(None, (" ".join(words[:count]), " ".join(words[count:]))):
            self.top -= size + 5
            self.write(MARGIN, self.top + 4, fit(line, room, size), size, ink)

    def legend(self, names: Sequence[str]) -> None:
        x: float = WIDTH
        for index, name in enumerate(names):
            shown = fit(name, WIDTH / 2 - MARGIN - 26)
            if x + 14 + width_of(shown) > WIDTH - MARGIN:
                x, self.top = MARGIN, self.top - LINE
            self.write(x, self.top + 3, "■", ink=colour(index))
            self.write(x + 14, self.top + 3, shown)
            x += 26 + width_of(shown)

    def plot(self, left: float, bottom: float, right: float = MARGIN) -> Axes:
        box = (
            left / WIDTH,
            bottom / self.height,
            1 - (left + right) / WIDTH,
            (self.top - 10 - bottom) / self.height,
        )
        return self.figure.add_axes(box)


def to_png(figure: Figure) -> bytes:
    canvas = FigureCanvasAgg(figure)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    file = io.BytesIO()
    Image.frombuffer("RGBA", size, pixels).convert("RGB").save(file, "PNG", compress_level=2)
    return file.getvalue()
