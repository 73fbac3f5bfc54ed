"""The summary as Markdown, LaTeX and CSV."""

import csv
import io
import re
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import heldout as ho
from heldout._render.summary import Summary
from tests.support.reported import LONG, NAMES, Page, result_of

TEXTS = st.text("ab1_*`[]()<>&|\\$%#~^!:/;=+-@{}'\",模", min_size=1, max_size=10)


def table_of(text):
    return Summary({text: [0.5], "note": [text]}, index=pd.Index([text], name="model"))


def test_a_summary_is_a_data_frame_that_stays_safe_when_it_is_cut_down():
    summary = result_of("twenty_models").summary()
    assert isinstance(summary, pd.DataFrame)
    assert "\n'=1+1," in summary[["auc"]].round(2).sort_values("auc").to_csv()
    assert list(summary.index[: len(NAMES)]) == NAMES


@given(TEXTS)
def test_markdown_renders_as_the_text(text):
    html = MarkdownIt().enable(["table", "strikethrough"]).render(table_of(text).to_markdown())
    page = Page(html)
    assert page.texts("th", "td") == ["model", text, "note", text, "0.5000", text]
    assert {tag for tag, _ in page.tags} == {"table", "thead", "tbody", "tr", "th", "td"}


def test_markdown_is_tidy_as_plain_text(tmp_path):
    table = Summary({"log_loss": [0.123456, None], "rmse": [25123.4, 2.0]}, index=["a", "$b"])
    table.to_markdown(tmp_path / "t.md")
    assert (tmp_path / "t.md").read_text().splitlines() == [
        "| index | log_loss |  rmse |",
        "| :---- | -------: | ----: |",
        "| a     |   0.1235 | 25123 |",
        "| \\$b   |      n/a | 2.000 |",
    ]
    assert "| 0.1 |" in table.to_markdown(index=False, floatfmt=".1f").replace("      ", " ")


@given(TEXTS)
def test_latex_has_no_active_character_of_the_text(text):
    rows = [line for line in table_of(text).to_latex().splitlines() if line.endswith(r"\\")]
    assert [len(row.split(" & ")) for row in rows] == [3, 3]
    for cell in " & ".join(row[:-2] for row in rows).split(" & "):
        rest = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]?\}", "", cell)
        assert not set(rest) & set("\\&%$#_{}~^<>|[*\"'`")


def test_latex_keeps_names_whole_and_takes_pandas_options():
    table = result_of("twenty_models").summary()
    text = table.to_latex(columns=["log_loss"], float_format="%.1f", caption=r"\emph{All}")
    assert r"model & log\_loss \\" in text
    assert r"\$a\_b\$ \& 5\% \#1 & 0.4 \\" in text
    assert all(part in text for part in (LONG, "模型", r"\caption{\emph{All}}"))
    assert "$a_b$" in table.to_latex(escape=False)


@given(TEXTS)
def test_no_csv_cell_is_a_formula(text):
    written = table_of(text).to_csv()
    _, (name, value, note) = csv.reader(io.StringIO(written))
    assert name == note in (text, f"'{text}")
    assert float(value) == 0.5
    assert re.fullmatch(r"[^=+@-].*|[+-]1*", name)


def test_text_after_a_semicolon_is_in_quotes():
    assert '"a;=1+1",0.5' in table_of("a;=1+1").to_csv()


def test_csv_keeps_every_digit():
    summary = result_of("regression").summary()
    _, *rows = csv.reader(io.StringIO(summary.to_csv()))
    assert [[float(cell) for cell in row[1:]] for row in rows] == summary.to_numpy().tolist()


def test_markdown_takes_pandas_arguments_for_a_pipe_table(tmp_path):
    table = table_of("*a*")
    for options in ({"tablefmt": "pipe"}, {"tablefmt": "github"}, {"storage_options": None}):
        assert table.to_markdown(**options) == table.to_markdown()
    for mode in ("wt", "a"):
        table.to_markdown(tmp_path / "t.md", mode=mode)
    assert (tmp_path / "t.md").read_text() == 2 * table.to_markdown()


@pytest.mark.parametrize("options", [{"tablefmt": "grid"}, {"headers": ["a", "b"]}])
def test_other_formats_name_the_package_that_they_need(options, monkeypatch):
    monkeypatch.setitem(sys.modules, "tabulate", None)
    with pytest.raises(ho.HeldoutError, match="pip install tabulate"):
        table_of("a").to_markdown(**options)


def test_other_formats_reach_pandas_with_the_text_escaped(monkeypatch):
    monkeypatch.setattr(pd.DataFrame, "to_markdown", lambda table, buf, **given: (table, given))
    table, given = table_of("<b>*").to_markdown(tablefmt="grid", index=False)
    assert table["note"].tolist() == [r"&lt;b&gt;\*"]
    assert (given["tablefmt"], given["index"]) == ("grid", False)


def test_tabulate_keeps_text_as_text():
    pytest.importorskip("tabulate")
    for layout in ("html", "unsafehtml"):
        for text in ("<b>a & b</b>", "1e5"):
            page = Page(table_of(text).to_markdown(tablefmt=layout))
            assert [cell.strip() for cell in page.texts("td")] == [text, "0.5", text]
    for layout in ("latex", "latex_raw"):
        assert r" 5\% " in table_of("5%").to_markdown(tablefmt=layout)
