import json

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

import heldout as ho


def table(rows=200, seeds=4, luck=0.3, random_state=0):
    """Two methods' probabilities, whose skill varies with the seed."""
    rng = np.random.default_rng(random_state)
    seed, row = np.indices((seeds, rows)).reshape(2, -1)
    y, hard = rng.integers(2, size=rows)[row], rng.normal(size=rows)[row]
    lines = pd.DataFrame({"y": y, "row": row, "seed": 10 + seed, "group": row // 5})
    for name, skill in {"A": 1.0, "B": 0.8}.items():
        own = skill + luck * rng.normal(size=seeds)[seed]
        lines[name] = special.expit((2 * y - 1) * own + hard + 0.5 * rng.normal(size=len(y)))
    return lines


def scored(lines, **options):
    return ho.score(lines.y, lines[["A", "B"]], rows=lines.row, seeds=lines.seed, **options)


def ends(found):
    return found.low, found.high


def width(found):
    return found.high - found.low


def f2(truth, prediction):
    hits = np.sum((truth == 1) & (prediction == 1))
    return 5 * hits / (4 * np.sum(truth == 1) + np.sum(prediction == 1))


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("auc", lambda own: metrics.roc_auc_score(own.y, own.A, sample_weight=own.w)),
        ("f1", lambda own: metrics.f1_score(own.y, own.A >= 0.5, sample_weight=own.w)),
        ("log_loss", lambda own: metrics.log_loss(own.y, own.A, sample_weight=own.w)),
    ],
)
def test_the_value_is_the_mean_of_the_seeds_own(metric, reference):
    lines = table().assign(w=lambda t: 1 + t.row % 3).sample(frac=1, random_state=0)
    run = scored(lines, metric=metric, weights=lines.w)
    expected = {str(seed): reference(own) for seed, own in lines.groupby("seed")}
    assert run.estimate().value == pytest.approx(np.mean([*expected.values()]))
    assert run.models["A"].seeds.values == pytest.approx(expected)
    assert run.models["A"].seeds.sd == pytest.approx(np.std([*expected.values()], ddof=1))
    assert run.models["baseline"].seeds is None


def test_rmse_is_averaged_and_not_pooled():
    lines = table().assign(y=lambda t: np.sin(t.row), A=lambda t: t.y + t.A * (t.seed - 9))
    run = ho.score(lines.y, predictions=lines.A, rows=lines.row, seeds=lines.seed, metric="rmse")
    each = [metrics.root_mean_squared_error(own.y, own.A) for _, own in lines.groupby("seed")]
    assert run.estimate().value == pytest.approx(np.mean(each))
    assert ends(run.estimate()) == pytest.approx(
        stats.ttest_1samp(each, 0).confidence_interval(), abs=0.02
    )


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seeds_of_b", [4, 2, 1])
def test_accuracy_agrees_with_compare(grouped, seeds_of_b):
    lines = table(rows=500, luck=0.1)
    lines.loc[lines.seed >= 10 + seeds_of_b, "B"] = np.nan
    groups = lines.group if grouped else None
    run = scored(lines, metric="accuracy", groups=groups)
    right = {n: ((lines[n] >= 0.5) == lines.y).astype(float).where(lines[n].notna()) for n in "AB"}
    other = ho.compare(
        right, items=lines.row, seeds=lines.seed, groups=groups, higher_is_better=True
    )
    for name in "AB":
        own, theirs = run.estimate(model=name), other.estimate(name)
        assert ends(own) == pytest.approx(ends(theirs), abs=0.04 * width(theirs))
    own, theirs = run.compare("A", "B"), other.compare("A", "B")
    assert (*ends(own), own.p_value) == pytest.approx((*ends(theirs), theirs.p_value))
    assert run.compare("B", "A").p_value == pytest.approx(own.p_value)
    # Two seeds leave so much open that no number of rows would show less.
    gap = 0.9 if seeds_of_b == 2 else 0.3
    assert run.needed("A", "B", difference=gap) == pytest.approx(
        other.needed("A", "B", difference=gap), abs=1
    )


def test_a_custom_metric_allows_for_seeds_and_keeps_that_when_stored(tmp_path):
    lines = table(rows=150, seeds=3, luck=0.6)
    lines.loc[lines.seed == 10, "B"] = np.nan
    run = scored(lines, metric=ho.Metric("f2", score=f2))
    each = [[*run.models[name].seeds.values.values()] for name in "AB"]
    assert run.estimate().value == pytest.approx(np.mean(each[0]))
    on_seeds = stats.ttest_1samp(each[0], 0).confidence_interval()
    assert run.estimate().low < on_seeds.low
    run.save(tmp_path / "run")
    assert str(ho.load(tmp_path / "run")) == str(run)


def test_identical_methods_seldom_differ_however_many_rows():
    rng, (seed, row), alarms = np.random.default_rng(0), np.indices((5, 2000)).reshape(2, -1), 0
    for _ in range(25):
        y, hard = rng.normal(size=(2, 2000))[:, row]
        both = {n: y + hard * rng.normal(1, 0.1, 5)[seed] for n in "AB"}
        run = ho.score(y, predictions=both, rows=row, seeds=seed, metric="rmse")
        alarms += run.compare("A", "B").p_value < 0.05
    assert alarms <= 3
    assert "The seeds limit this more than the rows do." in " ".join(str(run).split())
    assert not run.meets("A <= B + 0.01")
    with pytest.raises(ho.InputError, match="Train more seeds"):
        run.needed("A", "B", difference=0.01)


def test_copies_of_one_seed_are_no_more_rows():
    one = table(rows=400, seeds=1)
    copies = pd.concat([one.assign(seed=seed) for seed in range(5)], ignore_index=True)
    a, b = (scored(t, by=t.row % 2) for t in (one, copies))
    for metric in ("auc", "accuracy", "f1", "brier", "average_precision", "ece"):
        assert ends(b.estimate(metric)) == pytest.approx(ends(a.estimate(metric)), abs=0.005)
    assert b.compare("A", "B").p_value == pytest.approx(a.compare("A", "B").p_value)
    assert b.subgroups.gap().p_value == pytest.approx(a.subgroups.gap().p_value)
    bands = [pd.Series(own.roc().high).groupby(own.roc().fpr).max().to_numpy() for own in (a, b)]
    assert bands[1] == pytest.approx(bands[0])
    assert np.all(
        b.calibration().high - b.calibration().low
        > 0.95 * (a.calibration().high - a.calibration().low)
    )
    assert "With one seed, the claims are about these fitted models only." in str(a)


@pytest.mark.parametrize("with_folds", [False, True])
def test_a_rival_with_fewer_seeds_works_everywhere_and_is_stored(with_folds, tmp_path):
    lines = table(seeds=3)
    lines.loc[lines.seed == 11, "A"] = np.nan
    lines.loc[lines.seed != 12, "B"] = np.nan
    options = {"threshold": "youden", "costs": ho.Costs(fn=3, fp=1), "metric": "f1"}
    options |= {"features": lines[["group"]], "by": lines.row % 2}
    run = scored(lines, folds=(lines.row + lines.seed) % 3 if with_folds else None, **options)
    own = lines[lines.seed == 12]
    assert run.estimate("auc", "B").value == pytest.approx(metrics.roc_auc_score(own.y, own.B))
    odd = own[own.row % 2 == 1]
    assert run.subgroups.entries[1].models["B"]["auc"].value == pytest.approx(
        metrics.roc_auc_score(odd.y, odd.B)
    )
    assert run.predictions.groupby("model").seed.unique().map(list).to_dict() == {
        "A": ["10", "12"],
        "B": ["12"],
        "baseline": ["10", "11", "12"],
    }
    assert "Each model was trained with 1 to 2 seeds" in run.methods
    run.save(tmp_path / "run")
    assert "Each seed&#39;s value" in (tmp_path / "run" / "report.html").read_text()
    loaded = ho.load(tmp_path / "run")
    assert (loaded.to_dict(), str(loaded)) == (run.to_dict(), str(run))
    assert loaded.compare("A", "B", "auc") == run.compare("A", "B", "auc")


def test_the_command_reads_text_labels_and_empty_cells(tmp_path, cli):
    lines = table()
    lines[["y", "A", "B"]] = np.where(lines[["y", "A", "B"]] >= 0.5, "yes", "no")
    lines.loc[lines.seed > 10, "B"] = None
    lines.to_csv(path := tmp_path / "seeds.csv", index=False)
    flags = "--truth y --predictions A,B --row row --seed-column seed --json"
    models = json.loads(cli("score", str(path), *flags.split()).out)["models"]
    expected = (lines.y == lines.A).groupby(lines.seed.astype(str)).mean().to_dict()
    assert models["A"]["seeds"]["values"] == pytest.approx(expected)
    assert "seeds" not in models["B"]


def test_bad_tables_are_refused_with_the_fix():
    lines = table(rows=20)
    with pytest.raises(ho.InputError, match="seeds needs rows= too"):
        ho.score(lines.y, lines.A, seeds=lines.seed)
    with pytest.raises(ho.InputError, match="the seed 11 has no line for the row '3'"):
        scored(lines.drop(23))
    with pytest.raises(ho.InputError, match="second time under one seed"):
        scored(lines.assign(seed=lines.seed // 2))
    with pytest.raises(ho.InputError, match="'B' is missing"):
        scored(lines.assign(B=lines.B.where(lines.index != 23)))
    with pytest.raises(ho.InputError, match="needs a single training seed"):
        scored(lines, metric="accuracy", interval="wilson")


@pytest.mark.parametrize("named", [False, True])
def test_samples_of_a_row_give_the_interval_of_their_mean(named, tmp_path):
    lines = table(rows=300, luck=0)
    run = ho.score(
        lines.y,
        lines[["A", "B"]],
        rows=lines.row,
        repeats=lines.seed if named else None,
        metric="accuracy",
    )
    means = [((lines[n] >= 0.5) == lines.y).groupby(lines.row).mean() for n in "AB"]
    test = stats.ttest_rel(*means)
    assert ends(run.compare("A", "B")) == pytest.approx(test.confidence_interval())
    alone = stats.ttest_1samp(means[0], 0).confidence_interval()
    assert ends(run.estimate()) == pytest.approx(alone, abs=0.005)
    assert all(option in run.notes[0] for option in ("seeds=", "groups=", "folds="))
    run.save(tmp_path / "run")
    assert ho.load(tmp_path / "run").compare("A", "B", "auc") == run.compare("A", "B", "auc")
