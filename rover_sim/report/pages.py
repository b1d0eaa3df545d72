"""What every report shares: the look of its charts, and how its page and figures are written."""

import io
import re
import shlex
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from rover_sim.core.atomic import new_file
from rover_sim.mission.record import FIGURES_FOLDER, REPORT_FILE

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#f0e442",
)
INK, GREY, PALE, TARGET = "#22262b", "#7b838c", "#eceef1", "#ffd84d"
SERIES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK, GREY)

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType; many journals refuse the default, Type 3
    "svg.hashsalt": "rover-sim",
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": "#c3c8ce",
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares a costly search
    "axes.prop_cycle": cycler(color=SERIES),
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
}


@contextmanager
def chart(width_in: float, height_in: float, **options: Any) -> Iterator[Figure]:
    """A figure in the house style. Unless it is for `write_page`, save it before the block ends."""
    with matplotlib.rc_context(_STYLE):
        yield Figure((width_in, height_in), **options)


def _svg(figure: Figure) -> str:
    text, undated = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # text stays text, and a viewer finds it a font
        figure.savefig(text, format="svg", dpi=200, metadata=undated)
    svg = re.sub(r"[\x00-\x08\x0b-\x1f]", "\ufffd", text.getvalue())  # XML forbids these
    # Ground goes in at a pixel a cell, and a viewer smooths it far sooner than matplotlib would.
    return re.sub(r"image-rendering:[\w-]+;?(?=[^<>]*/>)", "", svg)


@cache
def _templates() -> Environment:
    loader = PackageLoader("rover_sim.report")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["shell"] = shlex.quote
    return templates


def write_page(template: str, folder: Path, **values: Any) -> None:
    """Each chart that the template shows is also written as a file of its own. The page comes last."""
    files: dict[Path, str] = {}

    def embedded(figure: Figure, name: str) -> Markup:
        files[folder / FIGURES_FOLDER / f"{name}.svg"] = svg = _svg(figure)
        return Markup(svg[svg.index("<svg") :])

    page = (
        _templates().get_template(template).render(values, embedded=embedded, figures_folder=FIGURES_FOLDER)
    )
    shutil.rmtree(folder / FIGURES_FOLDER, ignore_errors=True)  # an earlier result may have had others
    for path, text in (files | {folder / REPORT_FILE: page}).items():
        with new_file(path) as draft:
            draft.write_text(text, encoding="utf-8")
