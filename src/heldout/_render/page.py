"""Chapters as the text of an HTML file."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from heldout._render.description import Chapter, Part, Plot
from heldout._render.style import model_styles, shared_colours
from heldout._render.svg import Drawing, draw_svg
from heldout._util.errors import describe_error, warn
from heldout._util.text import escape_controls

MAX_TABLE_ROWS = 250


def render(chapters: Sequence[Chapter]) -> str:
    numbers = itertools.count(1)

    def drawing(picture: Plot) -> Drawing | None:
        try:
            return draw_svg(picture.draw, f"p{next(numbers)}")
        except Exception as error:
            warn(f"The report lacks the picture {picture.title!r}: {describe_error(error)}")
            return None

    models = [name for chapter in chapters for name in chapter.models]
    with shared_colours(models):
        styles = model_styles(models)
        return _template().render(
            chapters=chapters,
            drawing=drawing,
            colours={name: styles[name]["color"] for name in ("delivered", *models)},
            most_rows=MAX_TABLE_ROWS,
        )


def _runs(parts: Sequence[Part]) -> list[tuple[str, list[Part]]]:
    """Neighbours of one kind together, so that pictures can stand side by side."""
    kinds = itertools.groupby(filter(None, parts), key=lambda part: type(part).__name__)
    return [(kind, list(run)) for kind, run in kinds]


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
    environment.filters["runs"] = _runs
    return environment.get_template("page.html")
