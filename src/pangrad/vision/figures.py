"""Figures that hold users' text, drawn with matplotlib, which is optional."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Literal

from pangrad.formats.atomic import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def drawing(
    path: str | os.PathLike[str],
    width: float,
    height: float,
    text: str = "",
    *,
    layout: Literal["constrained"] | None = "constrained",
) -> Iterator[Figure]:
    """A figure of this size in inches, saved as PNG at the end, with the installed fonts that `text` needs."""
    import matplotlib
    from matplotlib.figure import Figure

    # A name is plain text, even with dollar signs.
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        matplotlib.rc("font", family=_fonts_for(text))
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure((width, height), layout=layout)
        yield figure
        with atomic_write(path) as file:
            figure.savefig(file, format="png", dpi=100)


def _fonts_for(text: str) -> list[str]:
    from matplotlib import font_manager

    families: list[str] = []
    lacking = {ord(char) for char in text if char.isprintable()} | {ord("a")}
    for path in _font_files():
        with suppress(OSError, RuntimeError):  # a font that FreeType can't read or scale
            font = font_manager.get_font(path)
            if font.scalable and (covered := lacking & font.get_charmap().keys()):
                font_manager.fontManager.addfont(path)  # its list of fonts is cached, and may be out of date
                families.append(font.family_name)
                lacking -= covered
        if not lacking:
            break
    return families


def _font_files() -> Iterator[str]:
    from matplotlib import font_manager

    yield font_manager.findfont(font_manager.FontProperties())
    # Plain faces have the shortest names in their families.
    yield from sorted(font_manager.findSystemFonts(), key=lambda path: (len(os.path.basename(path)), path))
