"""A report's plots as files for a paper."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence

from heldout._render.description import Chapter, Plot
from heldout._render.style import shared_colours
from heldout._render.svg import drawn
from heldout._util.errors import warn

# Journals ask for 300 dots an inch, and refuse the Type 3 fonts that matplotlib uses by default.
_SETTINGS = {"savefig.dpi": 300, "pdf.fonttype": 42}
# Without the date, the same result gives the same file.
_METADATA: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "png": {}}
_MAX_NAME = 50


def figure_files(chapters: Sequence[Chapter]) -> dict[str, bytes]:
    """Each plot as PDF and PNG, by file name."""
    files: dict[str, bytes] = {}
    with shared_colours(name for chapter in chapters for name in chapter.models):
        for name, plot in _named_plots(chapters):
            with warnings.catch_warnings(record=True) as raised:
                warnings.simplefilter("always")
                files |= {f"{name}.{kind}": content for kind, content in _contents(plot).items()}
            if any(str(warning.message).startswith("Glyph") for warning in raised):
                warn(
                    f"The figure {name} shows boxes for letters that its font lacks. Draw it with "
                    "plot() in Python, where matplotlib's font.family can name another font."
                )
    return files


def _named_plots(chapters: Sequence[Chapter]) -> Iterator[tuple[str, Plot]]:
    """A title may hold a user's text, so only its letters and digits make the name."""
    taken = set()
    for number, chapter in enumerate(chapters, 1):
        parts = (part for section in chapter.sections for part in section.parts)
        for plot in (part for part in parts if isinstance(part, Plot)):
            title = f"{number} " * (len(chapters) > 1) + plot.title[:_MAX_NAME]
            name = stem = "-".join(re.findall(r"[^\W_]+", title.casefold())) or "figure"
            copies = 1
            while name in taken:
                name = f"{stem}-{(copies := copies + 1)}"
            taken.add(name)
            yield name, plot


def _contents(plot: Plot) -> dict[str, bytes]:
    contents = {}
    with drawn(plot.draw, _SETTINGS) as figure:
        for kind, metadata in _METADATA.items():
            out = io.BytesIO()
            figure.savefig(out, format=kind, metadata=metadata, bbox_inches="tight")
            contents[kind] = out.getvalue()
    return contents
