"""The gate, and the sample size of a run."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss, roc_auc_score

import heldout as ho

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=600)
SCORES = {
    name: gap * Y + RNG.normal(size=600)
    for name, gap in (("new", 1.5), ("gpt", 1.4), ("gpt-3.5", 0.5), ("a > b", 1), ("f1", 1))
}


@pytest.fixture(scope="module")
def run():
    return ho.score(Y, SCORES)


def test_a_bound_is_met_only_where_the_interval_shows_it(run):
    auc = run.estimate("auc", "new")
    assert run.meets(f"auc >= {auc.low!r}") is True
    for requirement in (f"auc > {auc.low!r}", f"auc >= {auc.value}", f"auc <= {auc.value}"):
        assert run.meets(requirement) is False
    assert run.meets(f"new<={auc.high!r}")
    assert run.meets(f"{auc.high + 1e-9} > roc_auc(new)")
    recall = run.estimate("recall", "gpt")
    assert run.meets(f"recall( 'gpt' ) ≥ {recall.low - 1e-9}")
    assert not run.meets(f"recall(gpt) - 2e-9 >= {recall.low - 1e-9}")


def test_a_margin_is_judged_by_the_paired_interval_however_it_is_written(run):
    margin = -run.compare("new", "gpt").low
    for step, met in ((1e-6, True), (-1e-6, False)):
        m = f"{margin + step:.9f}"
        forms = (f"new >= gpt - {m}", f"new+{m}>=gpt", f"gpt <= new + {m}", f"auc > auc(gpt)-{m}")
        assert [run.meets(form) for form in forms] == [met] * 4
    assert run.meets("new > gpt-3.5 + 0.1")
    assert run.meets('new > "a > b"')
    assert run.meets("'f1' > baseline")


def test_what_has_no_interval_is_not_met():
    assert not ho.score(Y, predictions=Y).meets("auc >= 0")


@pytest.mark.parametrize(
    ("requirement", "cause"),
    [
        ("auc = 0.8", "two sides"),
        ("auc => 0.8", "two sides"),
        ("0.7 < auc < 0.9", "two sides"),
        ("auc >=", "two sides"),
        (0.8, "is text"),
        ("new >= gpt-5", "'gpt-5' is not a model"),
        ("new >= odl - 0.01", "'odl' is not a model"),
        ("auc >= 80%", "not a model"),
        ("auc >= nan", "not a model"),
        ("auc >= 1e999", "too large"),
        ("auc >= print('ran')", "unknown metric"),
        ("auc(odl) >= 0.5", "no model 'odl'"),
        ("f1 >= 0.5", "two ways"),
        ("1 >= 0", "does not depend"),
        ("new >= new - 1", "does not depend"),
        ("recall(new) >= gpt", "one metric"),
    ],
)
def test_what_is_unclear_is_refused(run, requirement, cause):
    with pytest.raises(ho.InputError, match=cause):
        run.meets(requirement)


def test_the_command_says_why_and_sets_the_exit_code(cli, tmp_path):
    pd.DataFrame({"y": Y, **SCORES}).to_csv(path := tmp_path / "p.csv", index=False)
    score = ["score", path, "--truth", "y", "--scores", "new,gpt", "--require", "auc >= 0.7"]
    done = cli(*score)
    assert (done.code, "Met: auc >= 0.7" in done.out) == (0, True)
    done = cli(*score, "--require", "new > gpt + 0.06", "--json", "-o", tmp_path / "run")
    assert (done.code, done.out.count("\n"), "data cannot tell" in done.err) == (4, 1, True)
    assert ho.load(tmp_path / "run").meets("auc >= 0.7")
    compare = ["compare", path, "--scores", "new,gpt-3.5", "--lower-is-better", "--require"]
    assert [cli(*compare, text).code for text in ("new > gpt-3.5", "new < 0", "score < 0")] == [
        0,
        4,
        2,
    ]


def test_evaluate_refuses_a_misspelt_requirement_before_any_fit(cli, tmp_path):
    evaluate = ["evaluate", "example:wine", "--models", "naive_bayes", "--folds", 3, "--jobs", 1]
    for wrong in ("naive_base > 0.9", "acuracy > 0.9", "accuracy"):
        done = cli(*evaluate, "--require", wrong, "-o", tmp_path / "run")
        assert (done.code, done.out, (tmp_path / "run").exists()) == (2, "", False)
    assert cli(*evaluate, "--require", "naive_bayes > baseline + 0.3").code == 0


def test_a_runs_sample_size_is_the_textbooks_and_reaches_the_verdict():
    right = np.array([np.arange(600) >= 108, np.arange(600)[::-1] >= 120])
    run = ho.score(
        Y, predictions={n: np.where(own, Y, 1 - Y) for n, own in zip("AB", right, strict=True)}
    )
    textbook = (1.96 + 0.8416) ** 2 * np.var(right[0] * 1 - right[1], ddof=1) / 0.01**2
    assert run.needed("A", "B", difference=0.01) == pytest.approx(textbook, rel=0.005)
    seen = run.needed("A", "B")
    assert f"About {round(seen, 2 - len(str(seen))):,} rows would settle it" in " ".join(
        str(run).split()
    )


@pytest.mark.parametrize("metric", ["accuracy", "recall", "f1", "auc"])
def test_agreement_on_a_few_rows_shows_no_small_margin(metric):
    def meets(rows):
        y = np.arange(rows) % 2
        scores = {"new": 0.1 + 0.8 * y, "old": 0.2 + 0.6 * y}
        return ho.score(y, scores, metric=metric).meets("new >= old - 0.005")

    assert not meets(40)
    assert meets(4000)


def test_the_margin_for_equal_labels_is_near_the_exact_bound_on_unseen_disagreements():
    run = ho.score(Y, predictions={"new": np.roll(Y, 1), "old": np.roll(Y, 1)})
    exact = 1 - 0.025 ** (1 / len(Y))
    assert not run.meets(f"new >= old - {exact}")
    assert run.meets(f"new >= old - {1.1 * exact}")


def test_one_model_under_two_names_needs_no_margin():
    run = ho.score(Y, {"new": SCORES["new"], "old": SCORES["new"]})
    assert run.meets("new >= old")


@pytest.mark.parametrize("metric", ["precision", "auc"])
def test_a_seed_without_a_value_fails_the_gate(metric):
    rows, seeds = np.tile(np.arange(600), 3), np.repeat([1, 2, 3], 600)
    old = 1 / (1 + np.exp(0.75 - SCORES["new"][rows]))
    scores = {"new": np.where(seeds == 3, 0.1, old), "old": old}
    run = ho.score(Y[rows], scores, rows=rows, seeds=seeds, metric=metric)
    assert run.estimate("precision", "new").low > 0.5
    assert not run.meets("precision(new) >= 0.5")
    assert not run.meets("precision(old) <= precision(new) + 0.5")
    assert run.meets("precision(old) >= 0.5")


@pytest.mark.parametrize("name", ["gpt-04", "gpt-0", "gpt-1"])
def test_a_misspelt_version_is_no_margin(run, name):
    with pytest.raises(ho.InputError, match="is not a model.*needs a space"):
        run.meets(f"new >= {name}")


def hit_rate(truth, prediction):
    return np.mean(truth == prediction)


@pytest.mark.parametrize("wrong", [0, 3])
@pytest.mark.parametrize(
    ("options", "requirement"),
    [
        ({"costs": ho.Costs(fn="amount", fp=1)}, "new <= old + {}"),
        ({"metric": ho.Metric("miss", loss=np.not_equal)}, "new <= old + {}"),
        ({"metric": ho.Metric("hits", score=hit_rate)}, "new >= old - {}"),
    ],
)
def test_equal_labels_show_no_small_margin_in_row_costs_or_a_users_metric(
    options, requirement, wrong
):
    y = np.arange(40) % 2
    labels, amount = np.where(np.arange(40) < wrong, 1 - y, y), {"amount": np.ones(40)}
    features = amount if "costs" in options else None
    run = ho.score(y, predictions={"new": labels, "old": labels}, features=features, **options)
    # Forty agreements leave room for a disagreement on 9% of new rows.
    assert not run.meets(requirement.format(0.04))
    assert run.meets(requirement.format(0.3))


def test_the_top_k_accuracy_has_the_allowance_of_the_accuracy():
    y = np.arange(300) % 30
    new, old = (np.eye(30)[y] + RNG.uniform(0, 0.5, (300, 30)) for _ in "ab")
    for changed in (0, 1):
        old[:changed, 0] = 0
        outputs = {"new": new / new.sum(1)[:, None], "old": old / old.sum(1)[:, None]}
        run = ho.score(y, probabilities=outputs, metric="top_2_accuracy")
        assert [run.meets(f"new >= old - {m}") for m in (0.008, 0.014)] == [False, True]


@pytest.mark.parametrize("metric", ["auc", "average_precision"])
def test_a_nearly_perfect_ranking_of_few_rows_shows_no_small_margin(metric):
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    new, old = (y + rng.normal(0, 0.1, 30) for _ in "ab")
    old[0] = old[y == 1].min() + 1e-6
    run = ho.score(y, {"new": new, "old": old}, metric=metric)
    assert run.compare("new", "old").low > -0.01
    assert not run.meets("new >= old - 0.05")
    rounded = {"new": SCORES["new"].round(2), "old": SCORES["new"]}
    assert ho.score(Y, rounded, metric=metric).meets("new >= old - 0.002")


def test_a_stored_pair_in_a_users_metric_is_judged_either_way_round(tmp_path):
    labels = {name: SCORES[name] > 0.7 for name in ("gpt", "new")}
    run = ho.score(Y == 1, predictions=labels, metric=ho.Metric("miss", loss=np.not_equal))
    run.save(tmp_path / "run")
    loaded = ho.load(tmp_path / "run")
    assert loaded.compare("new", "gpt") == run.compare("new", "gpt")
    assert loaded.meets("new <= gpt + 0.1")


def _close_probabilities():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    logits = 4 * (y - 0.5) + rng.normal(size=100)
    return y, {name: 1 / (1 + np.exp(rng.normal(0, 0.1, 100) - logits)) for name in ("new", "old")}


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("auc", roc_auc_score),
        ("average_precision", average_precision_score),
        ("brier", brier_score_loss),
        ("log_loss", log_loss),
    ],
)
def test_close_scores_do_not_rule_out_a_few_rows_that_one_model_gets_badly_wrong(metric, value):
    y, scores = _close_probabilities()
    # A hundred rows lack a fault that strikes 2% of all rows once in eight times.
    faulty = np.where(np.arange(100) // 2 == 0, 1 - scores["old"], scores["old"])
    harm = abs(value(y, faulty) - value(y, scores["old"]))
    form = "new <= old + {}" if metric in ("brier", "log_loss") else "new >= old - {}"
    run = ho.score(y, scores, metric=metric)
    assert not run.meets(form.format(harm))
    assert run.meets(form.format(20 * harm))


@pytest.mark.parametrize("needs", ["score", "probabilities"])
def test_a_loaded_run_has_the_same_gate_in_a_users_metric_of_scores(needs, tmp_path):
    def squared(truth, output):
        return (truth - (output if output.ndim == 1 else output[:, 1])) ** 2

    run = ho.score(*_close_probabilities(), metric=ho.Metric("own", loss=squared, needs=needs))
    run.save(tmp_path / "run")
    margins = np.geomspace(0.01, 1, 30)
    own, loaded = (
        [one.meets(f"new <= old + {m}") for m in margins]
        for one in (run, ho.load(tmp_path / "run"))
    )
    assert (own[0], own[-1], loaded) == (False, True, own)


@pytest.mark.parametrize("metric", ["error", "brier"])
def test_rows_of_one_class_show_no_small_margin(metric):
    scores = {"new": np.linspace(0.01, 0.1, 60), "old": np.linspace(0.02, 0.1, 60)}
    with pytest.warns(ho.HeldoutWarning, match="Only one class"):
        run = ho.score(np.zeros(60, dtype=int), scores, positive=1, metric=metric)
    assert [run.meets(f"new <= old + {m}") for m in (0.04, 0.1)] == [False, True]


def test_rows_with_next_to_no_weight_are_no_evidence_for_a_margin():
    weights = np.where(np.arange(600) < 40, 1, 1e-6)
    run = ho.score(Y, predictions={"new": Y, "old": Y}, weights=weights)
    assert [run.meets(f"new >= old - {m}") for m in (0.08, 0.12)] == [False, True]


@pytest.mark.parametrize("metric", ["accuracy", "auc"])
def test_one_group_that_goes_wrong_stands_for_several(metric):
    y, group = np.arange(400) % 2, np.arange(400) // 10
    old = 0.1 + 0.7 * y + np.linspace(0, 0.1, 400)
    run = ho.score(
        y, {"new": np.where(group == 0, 1 - old, old), "old": old}, groups=group, metric=metric
    )
    # Clopper and Pearson's bound for one group in forty is 0.13.
    assert [run.meets(f"new >= old - {m}") for m in (0.125, 0.3)] == [False, True]
