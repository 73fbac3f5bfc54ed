"""Chapters as the text of an HTML file."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Chapter, Facts, Folded, Part, Plot
from heldout._render.style import model_styles, shared_colours
from heldout._render.svg import Drawing, draw_svg
from heldout._util.errors import describe_error, warn
from heldout._util.text import escape_controls

# A longer table would not be read, and would bloat the file.
MAX_TABLE_ROWS = 250


def render(chapters: Sequence[Chapter]) -> str:
    numbers = itertools.count(1)

    def drawing(plot: Plot) -> Drawing | None:
        try:
            return draw_svg(plot.draw, f"p{next(numbers)}")
        except Exception as error:
            warn(f"The report lacks the plot {plot.title!r}: {describe_error(error)}")
            return None

    models = [name for chapter in chapters for name in chapter.models]
    with shared_colours(models):
        styles = model_styles(models)
        return _template().render(
            chapters=chapters,
            drawing=drawing,
            colours={name: styles[name]["color"] for name in ("delivered", *models)},
            max_rows=MAX_TABLE_ROWS,
        )


def _groups(parts: Sequence[Part]) -> list[tuple[bool, list[Part]]]:
    """Whether each run of parts is of plots, which stand side by side, and the run."""
    runs = itertools.groupby(filter(None, parts), key=lambda part: isinstance(part, Plot))
    return [(are_plots, list(run)) for are_plots, run in runs]


def _shown(value: Any) -> Any:
    return (
        escape_controls(value)
        if isinstance(value, str) and not isinstance(value, Markup)
        else value
    )


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("heldout._render", "templates"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["groups"] = _groups
    environment.tests["a"] = isinstance
    environment.globals.update(Paragraph=Paragraph, TextTable=TextTable, Folded=Folded, Facts=Facts)
    return environment.get_template("page.html")
