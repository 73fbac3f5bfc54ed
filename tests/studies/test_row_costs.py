"""Costs that name a column, against the same decisions made with NumPy and scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import heldout as ho

COSTS = ho.Costs(fn="amount", fp=10)
MODEL = make_pipeline(StandardScaler(), LogisticRegression())
QUICK = {"plan": KFold(3), "n_jobs": 1, "checks": False}


def loans(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"risk": rng.normal(size=rows), "amount": rng.lognormal(3, 1, rows)})
    X["fee"] = rng.integers(1, 20, rows)
    return X, (rng.random(rows) < 1 / (1 + np.exp(1 - 1.5 * X["risk"]))).to_numpy().astype(int)


def flags(p, X):
    return (p * X["amount"] >= (1 - p) * 10).to_numpy()


def charged(y, flagged, X):
    return np.where(y == 1, ~flagged * X["amount"], flagged * 10)


def held_out(model, X, y, folds=3):
    return cross_val_predict(model, X, y, cv=KFold(folds), method="predict_proba")[:, 1]


@pytest.fixture(scope="module")
def run():
    X, y = loans()
    return ho.evaluate(
        {"m": MODEL}, X, y, costs=COSTS, by=X["fee"] > 9, training_loss=True, **QUICK
    )


def test_each_row_is_decided_and_charged_by_its_own_costs(run):
    X, y = loans()
    flagged = flags(held_out(MODEL, X, y), X)
    costs = charged(y, flagged, X)
    assert run.estimate().value == pytest.approx(costs.mean())
    assert run.estimate("recall").value == pytest.approx(flagged[y == 1].mean())
    assert run.delivered.threshold is None
    by_subgroup = [group.models["m"]["cost"].value for group in run.subgroups.entries]
    assert by_subgroup == pytest.approx(pd.Series(costs).groupby(X["fee"] > 9).mean().tolist())
    assert "deciding each row by its own expected cost" in " ".join(str(run).split())
    assert "A false negative cost the row's amount and a false positive 10." in run.methods


def test_the_baseline_decides_each_row_by_the_training_prevalence(run):
    X, y = loans()
    p = np.concatenate([np.full(100, y[train].mean()) for train, _ in KFold(3).split(X)])
    expected = charged(y, flags(p, X), X).mean()
    assert run.estimate(model="baseline").value == pytest.approx(expected)
    assert run.compare("m", "baseline").difference == pytest.approx(run.estimate().value - expected)


def test_the_baseline_knows_when_the_costs_go_with_the_class():
    X, _ = loans(600)
    y = (X["amount"] < 12).to_numpy().astype(int)
    run = ho.evaluate({"m": MODEL}, X, y, costs=COSTS, **QUICK)
    by_prevalence = charged(y, flags(y.mean(), X), X).mean()
    never = charged(y, np.zeros(600, dtype=bool), X).mean()
    assert never < by_prevalence / 2
    assert run.estimate(model="baseline").value == pytest.approx(never, rel=0.05)


def test_all_four_costs_weights_and_a_positive_class_that_sorts_first():
    X, y = loans()
    X["gain"], weights = -X["amount"] / 4, np.arange(300) % 3 + 1
    X.loc[::7, "amount"] *= -1
    data = ho.Data(X, np.where(y, "bad", "good"), positive="bad", weights=weights)
    costs = ho.Costs(fn="amount", fp="fee", tp="gain", tn=-2)
    run = ho.evaluate({"m": MODEL}, data, costs=costs, **QUICK)

    def decided(p):
        return p * X["gain"] + (1 - p) * X["fee"] <= p * X["amount"] + (1 - p) * -2

    flagged = decided(run.predictions.query("model == 'm'")["score"].to_numpy())
    expected = np.where(
        y, np.where(flagged, X["gain"], X["amount"]), np.where(flagged, X["fee"], -2)
    )
    assert run.estimate().value == pytest.approx(np.average(expected, weights=weights))
    labels = np.where(decided(run.model.predict_proba(X)[:, 0]), "bad", "good").tolist()
    assert run.model.predict(X).tolist() == labels
    assert run.model.to_sklearn().predict(X).tolist() == labels


def test_candidates_are_ranked_by_the_cost_of_those_decisions():
    X, y = loans()
    grid = {"logisticregression__C": [1e-3, 0.03, 1]}
    run = ho.evaluate(
        {"m": ho.Tuned(MODEL, grid)}, X, y, costs=COSTS, tuning_plan=KFold(2), **QUICK
    )
    X, y, expected = X[100:], y[100:], []
    for C in grid["logisticregression__C"]:
        p = held_out(clone(MODEL).set_params(logisticregression__C=C), X, y, 2)
        expected.append(charged(y, flags(p, X), X).mean())
    assert run.tuning.query("fold == 0")["inner_score"].tolist() == pytest.approx(expected)


def test_a_separate_test_set_and_a_trained_model_use_the_test_rows_costs(run):
    (X, y), (new, truth) = loans(), loans(200, seed=1)
    models = {"m": MODEL, "old": run.model}
    tested = ho.evaluate(models, X, y, test=(new, truth), costs=COSTS, n_jobs=1, checks=False)
    p = clone(MODEL).fit(X, y).predict_proba(new)[:, 1]
    for name in models:
        assert tested.estimate(model=name).value == pytest.approx(
            charged(truth, flags(p, new), new).mean()
        )


def test_the_decision_survives_saving_and_export(run, tmp_path):
    (X, y), (new, _) = loans(), loans(200, seed=1)
    expected = flags(clone(MODEL).fit(X, y).predict_proba(new)[:, 1], new).astype(int).tolist()
    run.save(tmp_path / "run")
    loaded = ho.load(tmp_path / "run")
    assert loaded.to_dict() == run.to_dict()
    assert loaded.methods == run.methods
    assert loaded.cost_curve().costs == pytest.approx(run.cost_curve().costs)
    exported = pickle.dumps(loaded.model.to_sklearn())
    assert b"heldout" not in exported
    gap = new.assign(amount=new["amount"].mask(new.index == 3))
    for model in (run.model, loaded.model, pickle.loads(exported)):
        assert model.predict(new[["fee", "amount", "risk"]]).tolist() == expected
        with pytest.raises(ValueError, match=r"'amount' has no value at row 3|infs or NaNs"):
            model.predict(gap)


def test_the_cost_curve_charges_each_row_its_own_costs(run):
    X, y = loans()
    curve = run.cost_curve()
    p = run.predictions.query("model == 'm'")["score"].to_numpy()
    assert curve.costs == pytest.approx([charged(y, p >= t, X).mean() for t in curve.thresholds])
    assert run.cost_curve(costs=ho.Costs(fn=5, fp=1)).costs[0] == pytest.approx(5 * y.mean())
    with pytest.raises(ho.InputError, match="does not keep the column 'fee'"):
        run.cost_curve(costs=ho.Costs(fn="fee", fp=1))


def test_a_threshold_labels_all_rows_alike_and_the_baseline_flags_the_largest_amounts():
    X, y = loans()
    run = ho.evaluate({"m": MODEL}, X, y, costs=COSTS, threshold=0.3, **QUICK)
    assert run.estimate().value == pytest.approx(charged(y, held_out(MODEL, X, y) >= 0.3, X).mean())
    run = ho.evaluate({"m": MODEL}, X, y, costs=COSTS, threshold="top=0.1", **QUICK)
    largest = (X["amount"].rank() > 270).to_numpy()
    assert run.estimate(model="baseline").value == pytest.approx(charged(y, largest, X).mean())


def test_a_study_that_takes_the_column_from_the_model_leaves_the_costs_true():
    X, y = loans()
    lesion = ho.lesion({"m": MODEL}, X, y, costs=COSTS, **QUICK)
    without = charged(y, flags(held_out(MODEL, X.drop(columns="amount"), y), X), X).mean()
    assert lesion.summary().set_index("without").loc["amount", "value"] == pytest.approx(without)


def test_score_reads_the_costs_from_the_features():
    X, y = loans()
    p = held_out(MODEL, X, y)
    with pytest.warns(UserWarning, match="Left out 1 row"):
        run = ho.score([None, *y[1:]], p, features=X, costs=COSTS, folds=np.arange(300) % 3)
    assert run.estimate().value == pytest.approx(charged(y, flags(p, X), X)[1:].mean())
    by_prevalence = charged(y, flags(y[1:].mean(), X), X)[1:].mean()
    assert run.estimate(model="baseline").value == pytest.approx(by_prevalence)
    assert "a threshold of its own" in run.models["model"].best_threshold.reason
    labelled = ho.score(y, predictions=(p > 0.5) * 1, features=X, costs=COSTS)
    costs = charged(y, p > 0.5, X)
    assert labelled.estimate().value == pytest.approx(costs.mean())
    assert labelled.worst_rows(n=3)["error"].tolist() == pytest.approx(np.sort(costs)[::-1][:3])
    with pytest.raises(ho.InputError, match="needs probabilities, but the scores of 'risk'"):
        ho.score(y, X["risk"], features=X, costs=COSTS)
    with pytest.raises(ho.InputError, match="Pass the table that holds it as features="):
        ho.score(y, p, costs=COSTS)
    with pytest.raises(ho.InputError, match="'amount' differs from an earlier line"):
        ho.score([1, 1, 0], p[:3], rows=[0, 0, 1], features=X[:3], costs=COSTS)


def test_a_runs_own_table_is_scored_alike(run):
    table = run.predictions
    again = ho.score(table, features=loans()[0].iloc[table["row"]], costs=COSTS)
    assert again.estimate().value == pytest.approx(run.estimate().value)


def test_the_interval_allows_for_a_large_amount_that_luck_spared():
    y, X = np.arange(200) % 2, pd.DataFrame({"amount": np.full(200, 10.0)})
    predicted = np.where(np.arange(200) < 20, 0, y)
    plain = ho.score(y, predictions=predicted, features=X, costs=COSTS).estimate()
    X.loc[0, "amount"] = 1000  # It was not flagged, and happened to be negative.
    spared = ho.score(y, predictions=predicted, features=X, costs=COSTS).estimate()
    assert spared.value == plain.value == 0.5
    assert plain.high < 1 < 5 < spared.high
    assert spared.low == plain.low > 0


def test_small_savings_prove_nothing_against_large_amounts_that_luck_spared():
    y, flagged = (np.arange(400) < 10) * 1, (np.arange(400) < 25) * 1

    def p_value(amount):
        X = pd.DataFrame({"amount": np.full(400, amount)})
        run = ho.score(y, predictions={"a": y, "b": flagged}, features=X, costs=COSTS)
        return run.compare("a", "b").p_value

    assert p_value(10) < 0.001
    assert p_value(500) > 0.5


class Unfittable(LogisticRegression):
    def fit(self, X, y):
        pytest.fail("it was fitted")


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.nan, "'amount' has no value at row 4. Give every row its cost"),
        (None, "'amount' has no value at row 4"),
        (np.inf, "'amount' is (infinite|not finite) at row 4"),
        ("many", "'amount' must hold numbers, but has 'many' at row 4"),
        ("12", "'amount' holds text at row 4"),
    ],
)
def test_a_bad_cell_is_refused_before_any_fit(cell, message):
    good, y = loans()
    X = good.assign(amount=[*good["amount"][:4], cell, *good["amount"][5:]])
    with pytest.raises(ho.InputError, match=message):
        ho.evaluate(Unfittable(), X, y, costs=COSTS, **QUICK)
    with pytest.raises(ho.InputError, match=message):
        ho.score(y, y / 2, features=X, costs=COSTS)


def test_what_cannot_work_is_refused_before_any_fit():
    X, y = loans()

    def refused(message, model=None, X=X, study=ho.evaluate, **options):
        with pytest.raises(ho.InputError, match=message):
            study(model or Unfittable(), X, y, **{"costs": COSTS, "n_jobs": 1} | options)

    refused("'amont' is neither. Did you mean 'amount'", costs=ho.Costs(fn="amont", fp=1))
    refused("X has no column names", X=X.to_numpy())
    refused("needs probabilities, which model 'LinearSVC' does not give", LinearSVC())
    refused("a prevalence cannot be combined", prevalence=0.1)
    refused("in the test set, the cost column", test=(X.assign(amount=np.nan), y))
    refused("no mistake costs more", X=X.assign(amount=0), costs=ho.Costs(fn="amount", fp=0))
    refused("Choose another metric", study=ho.permutation_test)
    with pytest.raises(ho.InputError, match="or the name of a column, not a value for each row"):
        ho.Costs(fn=X["amount"], fp=1)
    with pytest.raises(ho.InputError, match="takes no table"):
        ho.metrics.cost(y, y, COSTS)


@pytest.mark.parametrize("positive", [1, 0])
def test_a_champion_decides_by_its_own_true_costs_when_their_column_is_shuffled(positive):
    blind = make_pipeline(make_column_transformer(("passthrough", ["risk"])), LogisticRegression())
    champion = ho.evaluate(blind, *loans(), costs=COSTS, **QUICK).model
    X, y = loans(seed=1)
    data, other = ho.Data(X, y, positive=positive), ho.Costs(fn="amount", fp=30)
    judged = ho.evaluate({"old": champion}, data, costs=other, explain=True, **QUICK)
    own = judged.predictions.query("model == 'old'").sort_values("row")
    assert own["prediction"].astype(int).tolist() == champion.predict(X).tolist()
    assert judged.model.predict(X).tolist() == champion.predict(X).tolist()
    importance = {entry.feature: entry.value for entry in judged.importance}
    assert importance["amount"] == 0
    assert importance["risk"] != 0


def test_a_gap_in_a_champions_costs_is_refused_by_its_row_where_it_is_tested(run):
    X, y = loans(seed=1)
    gapped = X.assign(amount=X["amount"].mask(X.index == 207))
    refusal = "'old' decides each row by its costs, but .*'amount' has no value at row 207"
    with pytest.raises(ho.InputError, match=refusal):
        ho.evaluate({"old": run.model}, gapped, y, **QUICK)
    with pytest.raises(ho.InputError, match=refusal):
        ho.evaluate({"old": run.model}, *loans(seed=2), test=(gapped, y), n_jobs=1)
    judged = ho.evaluate({"old": run.model}, gapped, y, test=loans(seed=2), n_jobs=1, checks=False)
    assert judged.estimate().value > 0.7


def test_a_missing_cost_column_is_not_said_to_take_gaps(run):
    with pytest.raises(ho.InputError, match="may be empty, unless a cost names it"):
        run.model.predict(loans()[0].drop(columns="amount"))
