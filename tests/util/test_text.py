import pytest

from heldout._render.blocks import Paragraph, TextTable, to_html, to_text
from heldout._util.text import escape_formula, format_number


@pytest.mark.parametrize(
    ("value", "width", "text"),
    [
        (0.83812, 0.04, "0.838"),
        (0.83812, 0.2, "0.84"),
        (0.83812, 0.003, "0.8381"),
        (24_537.2, 4_900, "24,500"),
        (-0.00001, 0.2, "0.00"),
        (1.234e-9, 2e-10, "1.23e-09"),
        (None, 1, "n/a"),
    ],
)
def test_digits_follow_the_width(value, width, text):
    assert format_number(value, width) == text


def test_wide_tables_fit_80_columns_and_lose_no_number():
    cells = [f"{i}.12345" for i in range(30)]
    text = to_text([TextTable(["name", *map(str, range(30))], [["n" * 200, *cells]])])
    assert max(map(len, text.splitlines())) <= 80
    assert all(cell in text.split() for cell in cells)


def test_users_text_does_not_act():
    blocks = [Paragraph("\x1b[31m<b>"), TextTable(["[bold]a[/bold]"], [["\x07<i>"]])]
    assert to_text(blocks) == "\\x1b[31m<b>\n\n[bold]a[/bold]\n\\x07<i>"
    assert "<b>" not in to_html(blocks)
    assert "&lt;i&gt;" in to_html(blocks)


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_formulas_are_disarmed(cell):
    assert escape_formula(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["-1", "+1.5e3", "a=b", "+", ""])
def test_other_cells_are_left_alone(cell):
    assert escape_formula(cell) == cell
