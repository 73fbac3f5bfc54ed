from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import permutation_importance
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

import heldout as ho
from heldout._data.data import unwrap
from heldout._data.donated import Donation, with_donations
from heldout._inference.design import Design
from heldout._studies.evaluate.importance import shuffling

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 3))
Y = X @ [1, 2, 0] + RNG.normal(size=1500)
LABEL = (Y > 0).astype(int)
FOLDS = KFold(3)


def explained(model, X, y=None, **options):
    how = {} if "test" in options else {"plan": FOLDS}
    return ho.evaluate(
        model, X, y, **how | {"n_jobs": 1, "checks": False, "explain": True} | options
    )


def values(run):
    return {entry.feature: entry.value for entry in run.importance}


class Fixed(RegressorMixin, BaseEstimator):
    """Predicts by a function, and counts its fits and the rows that it predicts."""

    fits = predicted = 0

    def __init__(self, function=None):
        self.function = function

    def fit(self, X, y):
        Fixed.fits, self.fitted_ = Fixed.fits + 1, True
        return self

    def predict(self, X):
        Fixed.predicted += len(X)
        return self.function(X)


@pytest.mark.parametrize(
    ("model", "y", "metric", "scoring"),
    [
        (LinearRegression(), Y, "rmse", "neg_root_mean_squared_error"),
        (LogisticRegression(), LABEL, "auc", "roc_auc"),
        (LogisticRegression(), np.digitize(Y, [-1, 1]), "log_loss", "neg_log_loss"),
    ],
)
def test_it_agrees_with_scikit_learn_on_the_same_fitted_models(model, y, metric, scoring):
    expected = [
        permutation_importance(
            clone(model).fit(X[a], y[a]), X[b], y[b], scoring=scoring, n_repeats=10, random_state=0
        ).importances_mean
        for a, b in FOLDS.split(X)
    ]
    found = explained(model, X, y, metric=metric).importance
    assert [entry.feature for entry in found] == ["1", "0", "2"]
    expected = np.mean(expected, axis=0)[[1, 0, 2]]
    assert [entry.value for entry in found] == pytest.approx(expected, rel=0.05, abs=0.002)
    assert found.clear == ("1", "0")


def test_with_the_same_permutation_it_equals_scikit_learn(monkeypatch):
    seen, weights = [], RNG.random(100) + 0.1
    model = LinearRegression().fit(X[100:], Y[100:])

    def scoring(model, X, y, sample_weight):
        seen.append(X[:, 0].copy())
        return -np.average(np.abs(model.predict(X) - y), weights=sample_weight)

    given = {"scoring": scoring, "sample_weight": weights, "n_repeats": 5, "random_state": 0}
    expected = permutation_importance(model, X[:100], Y[:100], **given).importances_mean
    donors = iter([pd.Index(X[:100, 0]).get_indexer(column) for column in seen[1:6]])
    monkeypatch.setattr(shuffling, "_donors", lambda design, rng: next(donors))
    test = ho.Data(X[:100], Y[:100], weights=weights)
    run = explained(LinearRegression(), X[100:], Y[100:], test=test, metric="mae")
    assert [values(run)[name] for name in "012"] == pytest.approx(expected, abs=1e-12)


def test_the_interval_has_the_width_that_theory_gives():
    """Of (x_i - x_j)² in five shuffles: 8 / n for the rows and 4 / 5n for the pairs."""
    x = np.random.default_rng(1).normal(size=(20_000, 1))
    run = explained(Fixed(np.ravel), x[:50], x[:50, 0], test=(x, x[:, 0]), metric="mse")
    (found,) = run.importance
    assert found.value == pytest.approx(2 * x.var(), rel=0.01)
    assert found.high - found.low == pytest.approx(2 * 1.96 * np.sqrt(8.8 / 20_000), rel=0.06)


def test_it_changes_no_other_number_and_shuffles_only_the_selected_model():
    models = {"bad": Fixed(lambda X: X[:, 2]), "ridge": ho.Tuned(Ridge(), {"alpha": [1, 100]})}
    counts, runs = [], []
    for explain in (False, True):
        Fixed.fits = Fixed.predicted = 0
        runs.append(explained(models, X[:300], Y[:300], explain=explain).to_dict())
        counts.append((Fixed.fits, Fixed.predicted))
    plain, full = runs
    assert counts[0] == counts[1]
    assert plain["importance"] is None
    assert [set(entry) for entry in full["importance"]] == [{"feature", "value", "low", "high"}] * 3
    assert (plain["delivered"], plain["comparisons"]) == (full["delivered"], full["comparisons"])
    assert (
        full["importance"] == explained(models["ridge"], X[:300], Y[:300]).to_dict()["importance"]
    )


def test_the_next_model_is_shuffled_when_the_selected_one_fails_its_refit():
    class Fragile(LinearRegression):
        def fit(self, X, y):
            if len(X) == 200:
                raise ValueError("no")
            return super().fit(X, y)

    with pytest.warns(ho.HeldoutWarning, match="best failed .* fold 0"):
        run = explained({"best": Fragile(), "next": Ridge(300)}, X[:300], Y[:300], tuning_plan=2)
    assert run.delivered.model == "next"
    assert values(run) == values(explained(Ridge(300), X[:300], Y[:300]))


def test_shuffled_rows_are_decided_by_the_folds_threshold():
    model, given = LogisticRegression(), {"metric": "recall"}
    assert values(explained(model, X[:300], LABEL[:300], **given))["1"] > 0.2
    assert values(explained(model, X[:300], LABEL[:300], threshold=0, **given))["1"] == 0


def test_shuffled_scores_pass_through_the_folds_calibrator():
    def train(X, y):
        return lambda X: 1 / (1 + np.exp(np.outer(X[:, 1], [0.02, -0.02])))

    given = {"X": X[:600], "y": LABEL[:600], "metric": "brier"}
    fitted = values(explained(LogisticRegression(), **given | {"X": X[:600, [1]]}))["0"]
    assert values(explained(train, **given))["1"] < fitted / 10
    mended = values(explained(train, **given, calibrate="sigmoid"))["1"]
    assert mended == pytest.approx(fitted, rel=0.1)


def test_a_cost_column_keeps_its_true_costs_and_decisions():
    frame = pd.DataFrame({"x": X[:300, 1], "amount": np.exp(2 * X[:300, 2])})

    def train(X, y):
        return lambda X: 1 / (1 + np.exp(np.outer(X["x"], [2, -2])))

    found = values(explained(train, frame, LABEL[:300], costs=ho.Costs(fn="amount", fp=1)))
    assert found["amount"] == 0 < found["x"]


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.DataFrame, sparse.csr_array, sparse.csc_matrix]
)
def test_every_container_gives_what_an_array_gives(container):
    table = X[:150] * (X[:150] > 0)
    model = Ridge(solver="sparse_cg", tol=1e-10)
    expected, found = (explained(model, own, Y[:150]) for own in (table, container(table)))
    assert list(values(found).values()) == pytest.approx(list(values(expected).values()))


def test_a_frame_keeps_its_types():
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["a", None, "b"]),
            "count": pd.array([1, 2, None], dtype="Int64"),
            "day": pd.date_range("2020-01-01", periods=3, tz="UTC"),
            "word": pd.Series(["x", "y", "z"], dtype=object),
        }
    ).set_axis([7, 7, 5])
    rows, donors = np.arange(3), np.array([2, 0, 1])
    batch = with_donations(frame, [Donation(np.array([i]), rows, donors) for i in range(4)])
    for i, name in enumerate(frame):
        expected = frame.copy()
        expected[name] = frame[name].take(donors).set_axis(frame.index)
        pd.testing.assert_frame_equal(batch[3 * i : 3 * i + 3], expected)


def test_texts_are_one_feature():
    texts = [f"a {'fine' if good else 'poor'} thing" for good in LABEL[:90]]
    run = explained(make_pipeline(CountVectorizer(), LogisticRegression()), texts, LABEL[:90])
    assert values(run) == {"text": pytest.approx(0.5, abs=0.1)}


def test_a_very_wide_table_is_shuffled_in_blocks_or_by_its_fullest_columns(monkeypatch):
    monkeypatch.setattr(shuffling, "MAX_FEATURES", 2)
    assert list(values(explained(Ridge(), X[:90], Y[:90]))) == ["0 to 1", "2"]
    emptier = sparse.csr_array(X[:90] * (X[:90] > [1, -9, 1]))
    assert list(values(explained(Ridge(), emptier, Y[:90]))) == ["1", "the other 2 columns"]


@pytest.mark.parametrize("groups", [None, np.arange(24) // 4])
def test_a_fold_of_one_row_or_group_takes_its_donors_from_the_others(groups):
    x = X[:24, :1] if groups is None else X[groups, :1]
    plan = ho.leave_one_out() if groups is None else 6
    run = explained(Fixed(np.ravel), ho.Data(x, x[:, 0], groups=groups), plan=plan, metric="mse")
    units = 24 if groups is None else 6
    assert run.importance[0].value == pytest.approx(2 * x.var() * units / (units - 1), rel=0.2)


def test_donors_are_of_the_same_fold_and_another_group():
    data = unwrap(ho.Data(X[:200], Y[:200], groups=np.sqrt(np.arange(200)).astype(int)))
    design = Design(data.rows, ho.kfold(2, repeats=2).splits(data, 0))
    donors = shuffling._donors(design, RNG)
    assert (design.unit[donors] != design.unit).all()
    assert (design.fold[donors] == design.fold).all()


def test_many_rows_are_sampled(monkeypatch):
    monkeypatch.setattr(shuffling, "MAX_PREDICTIONS", 1800)
    found = explained(Ridge(), X, Y, plan=ho.kfold(3, repeats=2), metric="mse").importance
    assert found.rows == 600
    assert found[0].low < 8 < found[0].high


def test_a_model_that_looks_at_neighbouring_rows_gets_each_shuffle_whole():
    def lagged(X):
        assert len(X) < 150 or len(X) % 100 == 0
        return np.roll(X[:, 0], 1)

    table = np.c_[X[:200, 0], X[:200, 1] > 0]
    run = explained(Fixed(lagged), table[:100], Y[:100], test=(table[100:], lagged(table[100:])))
    assert values(run) == {"0": pytest.approx(1.4, abs=0.3), "1": 0}


def test_a_trained_model_is_explained_when_it_is_delivered():
    old = FrozenEstimator(LinearRegression().fit(X[300:], Y[300:]))
    run = explained({"new": DummyRegressor(), "old": old}, X[:300], Y[:300], metric="mse")
    assert run.delivered.model == "old"
    assert run.importance[0].low < 8 < run.importance[0].high


def test_a_custom_metric_gets_an_interval_like_the_built_in_one():
    own = ho.Metric("own", score=lambda y, p: -np.abs(y - p).mean(), higher_is_better=True)
    custom, known = (explained(Ridge(), X, Y, metric=m).importance[0] for m in (own, "mae"))
    assert custom.value == pytest.approx(known.value, rel=0.05)
    assert 0.8 < (custom.high - custom.low) / (known.high - known.low) < 1.8


@pytest.mark.parametrize(
    ("rows", "groups", "needed"), [(5, None, "10 test rows"), (40, np.arange(40) % 2, "3 groups")]
)
def test_too_few_rows_or_groups_get_no_interval(rows, groups, needed):
    test = ho.Data(X[:rows], Y[:rows], groups=groups)
    found = explained(Ridge(), X[50:99], Y[50:99], test=test).importance
    assert (found[0].low, found.clear) == (None, ())
    assert needed in found[0].reason


def test_it_says_why_there_is_none():
    def strict(X):
        if (X[:, 0] != X[:, 1]).any():
            raise ValueError("these must agree")
        return X[:, 0]

    run = explained(Fixed(strict), X[:60, [0, 0]], Y[:60])
    assert run.estimate().value > 0
    assert run.to_dict()["importance"] == []
    assert "these must agree" in run.importance.reason
    assert "There is no feature importance" in str(run)
    kernel = explained(KernelRidge(kernel="precomputed"), X[:60] @ X[:60].T, Y[:60])
    assert "kernel" in kernel.importance.reason


def test_correlated_columns_are_named_and_all_is_stored_and_recalled(tmp_path):
    x, rng = X[:200], np.random.default_rng(2)
    frame = pd.DataFrame({"<cm>": x[:, 1], "inch": np.exp(x[:, 1]), "other": x[:, 0]})
    frame["town"] = rng.choice(list("abcdef"), 200)
    frame["region"] = frame.town.isin(list("abc")).map({True: "north", False: "south"})
    frame["name"] = [f"n{i}" for i in range(200)]
    run = explained("linear", frame, Y[:200], out=tmp_path / "run")
    assert run.importance.correlated == (("<cm>", "inch"), ("town", "region"))
    assert "lesion" in str(run.importance)
    assert "lesion" in str(run)
    again = ho.load(tmp_path / "run")
    assert again.importance.to_dict() == run.importance.to_dict()
    assert "was permuted among 200 test rows" in again.methods
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    assert "Feature importance" in page
    assert "<cm>" not in page
    ax = run.importance.plot(Figure().add_subplot(), color="red", label="mine")
    assert ax.get_legend_handles_labels()[1] == ["mine"]
    assert ax.get_yticklabels()[0].get_text() == run.importance[0].feature


def test_a_repeated_run_recalls_the_shuffles_and_other_workers_agree(tmp_path, client):
    def run(**options):
        return explained(Ridge(), X[:90], Y[:90], **options)

    first, again = run(out=tmp_path / "run"), run(out=tmp_path / "run")
    assert list(again.fits.fit_seconds[:3]) == list(first.fits.fit_seconds[:3])
    with ThreadPoolExecutor(2) as threads:
        others = [run(executor=own, n_jobs=None) for own in (threads, client)]
    assert [one.importance.to_dict() for one in (again, *others)] == [
        first.importance.to_dict()
    ] * 3
