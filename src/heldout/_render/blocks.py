"""What a result shows, as paragraphs and tables, rendered for a terminal or a notebook."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeAlias

from heldout._util.text import escape_controls

WIDTH = 80
# A name that is folded into fewer characters than this cannot be read.
_MIN_NAME_WIDTH = 16
# Notebooks strip style sheets, and may be dark, so styles are inline and set no text colour.
_BAR = "padding:.3em .7em;margin:.5em 0;border-left:4px solid "
_NOTEBOOK_STYLES = {
    "verdict": f"{_BAR}#0072B2;font-size:1.1em",
    "error": f"{_BAR}#C62828;font-weight:600",
    "warning": f"{_BAR}#E69F00",
    "note": f"{_BAR}#8C8C8C",
    "plain": "margin:.25em 0",
}


@dataclass(frozen=True)
class Paragraph:
    """Text that is wrapped as one piece."""

    text: str
    # A severity, "verdict" or "plain".
    style: str = "plain"


@dataclass(frozen=True)
class TextTable:
    """A table of formatted cells. The first `text_columns` align left, the rest right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1


# A list of paragraphs is set without blank lines between them.
Block: TypeAlias = Paragraph | TextTable | list[Paragraph]


def to_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join(_block_text(block) for block in blocks if block)


def _block_text(block: Block) -> str:
    if isinstance(block, TextTable):
        return _table_text(block)
    if isinstance(block, Paragraph):
        return wrap(block.text)
    return "\n".join(wrap(paragraph.text, indent="  ") for paragraph in block)


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        escape_controls(text), WIDTH, subsequent_indent=indent, break_on_hyphens=False
    )


def _table_text(table: TextTable) -> str:
    from rich.cells import cell_len

    lines = [[escape_controls(cell) for cell in line] for line in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    labels = range(table.text_columns)
    numbers = range(table.text_columns, len(widths))
    # Long names fold onto further lines; a number never does.
    spare = WIDTH - sum(widths[i] + 2 for i in numbers) - 2 * (len(labels) - 1)
    while sum(widths[i] for i in labels) > max(spare, _MIN_NAME_WIDTH * len(labels)):
        widths[max(labels, key=lambda i: widths[i])] -= 1
    # Columns that still do not fit go into further tables, under the same labels.
    panels = [list(labels)]
    for i in numbers:
        if sum(widths[j] + 2 for j in panels[-1]) + widths[i] > WIDTH:
            panels.append(list(labels))
        panels[-1].append(i)
    return "\n\n".join(
        _panel_text([[line[i] for i in panel] for line in lines], [widths[i] for i in panel], table)
        for panel in panels
    )


def _panel_text(lines: list[list[str]], widths: list[int], table: TextTable) -> str:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    panel = Table(box=None, pad_edge=False, show_header=False)
    for i, width in enumerate(widths):
        left = i < table.text_columns
        panel.add_column(width=width, justify="left" if left else "right", overflow="fold")
    for line in lines:
        panel.add_row(*(Text(cell) for cell in line))
    out = io.StringIO()
    Console(file=out, width=WIDTH, color_system=None, force_jupyter=False).print(panel)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def to_html(blocks: Sequence[Block]) -> str:
    body = "".join(_block_html(block) for block in blocks)
    classes = "heldout tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="max-width:60em;overflow-wrap:break-word">{body}</div>'


def _block_html(block: Block) -> str:
    if isinstance(block, list):
        return "".join(_block_html(paragraph) for paragraph in block)
    if isinstance(block, Paragraph):
        return f'<p style="{_NOTEBOOK_STYLES[block.style]}">{_html_text(block.text)}</p>'

    def line(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if i < block.text_columns else "right" for i in range(len(cells)))
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="text-align:{side}">{_html_text(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
        )

    body = "".join(line(row, "td") for row in block.rows)
    table = f"<table><thead>{line(block.header, 'th')}</thead><tbody>{body}</tbody></table>"
    return f'<div style="overflow-x:auto;margin:.7em 0">{table}</div>'


def _html_text(text: str) -> str:
    # In a span of its own, a dollar sign cannot open a formula in a notebook.
    return escape(escape_controls(text)).replace("$", "<span>$</span>")
