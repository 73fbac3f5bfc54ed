"""What a report holds."""

import re
import subprocess
import sys
import warnings

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix
from sklearn.naive_bayes import GaussianNB

import heldout as ho
from heldout._render.style import distinct_labels, page_axes, plain_label
from heldout._render.svg import draw_svg
from heldout._results.pair_views import IntervalRow, draw_intervals
from heldout._run.views import curves as run_curves
from heldout._run.views import models as run_models
from heldout._studies.resources.report import draw_growth
from heldout._util.text import escape_controls
from tests.support.data import numbers, three_classes
from tests.support.reported import (
    KINDS,
    LONG,
    MARKUP,
    NAMES,
    PLAN,
    Page,
    page_of,
    result_of,
    scored,
)

# The examples' own logistic regression has a C, which the newest scikit-learn deprecates.
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*'C' was deprecated")
CLOSING = ["Methods", "To repeat it"]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("saved"), {}

    def saved(kind):
        if kind not in made:
            result_of(kind).save(folder / kind)
            made[kind] = Page((folder / kind / "report.html").read_text(encoding="utf-8"))
        return made[kind]

    return saved


@pytest.mark.parametrize("kind", KINDS)
def test_every_study_saves_a_page_that_stands_alone(kind, pages):
    page = pages(kind)
    verdict = next(b for b in result_of(kind)._blocks() if getattr(b, "style", "") == "verdict")
    assert verdict.text in page.texts("p")[:4]
    assert page.texts("h2")[-2:] == CLOSING
    assert len(page.texts("svg")) == len(page.texts("figcaption")) >= (kind != "check")
    assert len(page.html.encode()) < 2e6
    assert not {"script", "iframe", "img", "object"} & {tag for tag, _ in page.tags}
    ids = [own["id"] for _, own in page.tags if "id" in own]
    assert len(set(ids)) == len(ids)
    links = [text for _, own in page.tags for key, text in own.items() if key.endswith("href")]
    clips = [own["clip-path"][4:-1] for _, own in page.tags if "clip-path" in own]
    assert all(link.startswith("data:") or link[1:] in ids for link in links + clips)


def test_a_run_has_the_sections_that_apply(pages):
    assert pages("binary").texts("h2") == [
        *("Models", "Paired differences", "Confusion matrix", "ROC and precision-recall"),
        *(
            "Cost and calibration",
            "Acting on the predictions",
            "Subgroups",
            "Worst rows",
            "Hyperparameters by fold",
            "Time and size",
            "Splits",
        ),
        *("Notes", *CLOSING),
    ]
    assert {"convex hull", "operating point"} <= set(pages("binary").texts("text"))
    assert "Residuals" in pages("regression").texts("h2")
    assert "Confusion matrix" not in pages("regression").texts("h2")


def test_errors_come_before_the_verdict(pages):
    _, error, verdict = pages("check").texts("p")[:3]
    assert error.startswith("error [target-leak]")
    assert MARKUP in error
    assert "Do not trust" in verdict


def test_names_are_whole_in_tables_and_text_in_pictures(pages):
    page = pages("twenty_models")
    assert set(NAMES) <= set(page.texts("td"))
    drawn = {text.strip(" \N{LEFT-TO-RIGHT MARK}") for text in page.texts("text")}
    assert {name.strip() for name in NAMES if len(name) <= 24} <= drawn


@given(st.text("$\\_<>&\"'{}^%#=a 模\n\0", min_size=1, max_size=12))
def test_any_label_is_drawn_as_it_is_written(name):
    def draw(ax):
        ax.set_axis_off()
        ax.text(0, 0, plain_label(name, 60))

    assert (
        "".join(Page(draw_svg(draw, "p").markup).texts("text")).strip()
        == escape_controls(name).strip()
    )


@given(st.lists(st.text("ab", max_size=3), unique=True, max_size=6))
def test_long_names_stay_short_and_distinct(middles):
    labels = distinct_labels([f"{LONG}{middle}{LONG}" for middle in middles], 20)
    assert len(set(labels)) == len(middles)
    assert all(len(label) <= 24 for label in labels)


def test_a_model_keeps_its_colour_across_joined_results(tmp_path):
    truth, scores = scored(40, ["a", "b"])
    runs = [
        ho.score(truth, predictions={n: scores[n] > 0.5 for n in names}) for names in ("ab", "b")
    ]
    html = page_of(runs, tmp_path).html
    first, second = html.lower().split("<article")[1:]
    (a,), (b,) = (set(re.findall(rf'(#\w+)"></i>{name}<', html.lower())) for name in "ab")
    assert f"stroke: {a}" in first
    assert f"stroke: {b}" in second
    assert a not in second


def _drawn(picture):
    picture.draw(ax := page_axes())
    return ax


def test_differences_are_turned_to_face_the_best_model():
    truth, scores = scored(300, ["good", "poor"])
    run = ho.score(truth, dict(reversed(scores.items())))
    picture, table, _ = run_models.differences(run._state).parts
    pair, (_, interval, dot, *_) = run.compare("good", "poor"), _drawn(picture).lines
    assert [*interval.get_xdata(), *dot.get_xdata()] == pytest.approx(
        [pair.low, pair.high, pair.difference]
    )
    assert table.rows[0][:2] + table.rows[0][-1:] == ["good", "poor", "better"]


def test_the_operating_point_is_that_of_the_predicted_labels():
    truth, scores = scored(200, ["a"])
    run = ho.score(truth, scores, threshold=0.4)
    ax = _drawn(run_curves.sections(run._state)[0].parts[0])
    dot = next(line for line in ax.lines if line.get_marker() == "o")
    rates = confusion_matrix(truth, scores["a"] >= 0.4, normalize="true")
    assert dot.get_xydata()[0] == pytest.approx(rates[:, 1])


def test_the_mean_curve_of_many_classes_has_the_area_of_the_auc():
    run = ho.evaluate(GaussianNB(), *three_classes(), plan=PLAN)
    x, y = _drawn(run_curves.sections(run._state)[0].parts[0]).lines[-1].get_data()
    assert np.trapezoid(y, x) == pytest.approx(run.estimate("auc").value, abs=0.003)


@pytest.mark.parametrize(("baseline", "in_view"), [(0.5, False), (0.93, True)])
def test_a_far_baseline_does_not_squeeze_the_models(baseline, in_view):
    spans = {
        "a": IntervalRow(0.98, 0.97, 0.99, ""),
        "baseline": IntervalRow(baseline, None, None, ""),
    }
    ax = draw_intervals(page_axes(), spans, "auc")
    assert (ax.get_xlim()[0] < baseline) == in_view
    assert ("← off the scale" in [text.get_text() for text in ax.texts]) != in_view


def test_a_flat_cost_looks_flat():
    ax = draw_growth(page_axes(), {"a": np.array([[2.15, 10], [2.22, 20]])}, "time", str, {"a": {}})
    low, high = ax.get_ylim()
    assert high / low == pytest.approx(2)


class Broken(Ridge):
    def fit(self, X, y):
        raise RuntimeError("<b>no</b>")


def _signs():
    X, y = numbers(24)
    return X, y > np.median(y)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: ho.evaluate(Broken(), *numbers(), plan=PLAN), "Fitting failed for Broken"),
        (lambda: ho.evaluate([Broken(), Ridge()], *numbers(), plan=PLAN), "<b>no</b>"),
        (
            lambda: ho.evaluate(LogisticRegression(), *_signs(), plan=ho.leave_one_out()),
            "leave-one",
        ),
        (lambda: ho.score(np.arange(5000) / 7, predictions=np.arange(5000) / 7), "Darker cells"),
        (lambda: ho.score(np.arange(90) * 1e15 + 0.5, predictions=np.full(90, 0.5)), "Residuals"),
        (lambda: ho.score([0, 1], [0.5, 0.5]), "2 rows"),
    ],
    ids=["all fail", "one fails", "leave one out", "perfect", "huge", "tiny"],
)
def test_unusual_runs_have_whole_reports(make, said, tmp_path):
    with warnings.catch_warnings(action="ignore", category=ho.HeldoutWarning):
        run = make()
    text = page_of(run, tmp_path).texts("main")[0]
    assert said in text
    assert "could not be drawn" not in text


def test_many_rows_do_not_make_a_large_page(tmp_path):
    page = page_of(ho.score(*scored(50_000, ["a"]), costs=ho.Costs(fn=5, fp=1)), tmp_path)
    assert len(page.html) < 300_000


def test_the_users_matplotlib_settings_are_neither_used_nor_changed(pages, tmp_path):
    plain = pages("curve").html
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = repr(matplotlib.rcParams)
        assert page_of(result_of("curve"), tmp_path).html == plain
        assert repr(matplotlib.rcParams) == before


def test_a_report_needs_no_pyplot(tmp_path):
    result_of("curve").save(tmp_path)
    code = (
        "import sys, heldout; heldout.write_report('.', 'again.html');"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_notebook_shows_text_as_text(kind):
    page = Page(result_of(kind)._repr_html_())
    allowed = {"div", "p", "span", "table", "thead", "tbody", "tr", "th", "td"}
    assert {tag for tag, _ in page.tags} <= allowed
    assert page.html.count("$") == page.texts("span").count("$")
    assert bool(page.texts("table")) == (kind != "check")
