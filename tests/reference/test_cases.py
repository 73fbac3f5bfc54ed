"""Answers from R, Weka, SciPy, mlxtend and published tables.

Every listed case is a test. Each function below yields heldout's answers to one kind of case, by
every route to them, and a case or a value that none of them answers fails.
"""

import math
from fnmatch import fnmatch

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import heldout as ho
from heldout import metrics, stats
from heldout.stats._multiple_comparisons import nemenyi_difference
from tests.support.answers import assert_holds, every_case

KINDS = {}


def answers(*patterns, **tolerance):
    def register(function):
        KINDS.update(dict.fromkeys(patterns, (function, tolerance)))
        return function

    return register


class Case:
    def __init__(self, listed, folder, cli):
        self.id, self.given, self.folder, self.cli = listed["id"], listed["input"], folder, cli
        self.path = listed["file"] and folder / listed["file"]
        self.table = self.path and pd.read_csv(self.path)

    def call(self, function, **options):
        """A function of the truth and the case's column of scores."""
        scores = self.table[self.given["score"]]
        return function(self.table.truth, scores, positive=self.given["positive"], **options)

    def score(self, *flags):
        return self.cli("score", self.path, "--truth", "truth", "--json", *flags).json

    def printed(self, *flags):
        """The JSON of the case's model."""
        name, positive = self.given["score"], self.given["positive"]
        return self.score("--scores", name, "--positive", positive, *flags)["models"][name]

    def rank(self):
        return ho.rank(self.table, **self.given)


@pytest.mark.parametrize(("name", "listed"), every_case())
def test_case(reference, cli, name, listed):
    ((answer, tolerance),) = [kind for pattern, kind in KINDS.items() if fnmatch(name, pattern)]
    routes = list(answer(Case(listed, reference / "reference", cli)))
    assert routes
    for found in routes:
        assert_holds(listed["value"], found, name, **tolerance)


def test_groups_widen_the_interval(reference, cli):
    command = ["score", reference / "files/visits_predictions.csv", "--truth", "y", "--json"]
    for flags, bounds in (([], [0.71, 0.78]), (["--group", "id"], [0.66, 0.82])):
        auc = cli(*command, "--scores", "glm", *flags).json["models"]["glm"]["metrics"]["auc"]
        assert [auc["low"], auc["high"]] == pytest.approx(bounds, abs=0.015)


@answers("asah.*.auc", "*.average_precision")
def area(case):
    name = case.id.rpartition(".")[2]
    yield {name: case.call(getattr(metrics, name))}
    yield {name: case.printed()["metrics"][name]["value"]}


@answers("*.partial_auc.*")
def partial_auc(case):
    limit, roc = case.given["max_fpr"], case.call(ho.score).roc()
    kinds = {"raw": False, "mcclish": True}
    yield {k: case.call(metrics.partial_auc, max_fpr=limit, mcclish=m) for k, m in kinds.items()}
    yield {k: roc.partial_auc(limit, mcclish=m) for k, m in kinds.items()}


@answers("*.delong.*", "lecture.auc")
def delong(case):
    level = case.given.get("level", 0.95)
    found = case.call(stats.delong, level=level).to_dict()
    printed = case.printed("--interval", "delong", "--level", level)["metrics"]["auc"]
    for figures in (found, found | printed):
        yield figures | {"auc": figures["value"]}


@answers("*.delong_test.*")
def delong_test(case):
    a, b, positive = (case.given[key] for key in ("a", "b", "positive"))
    test = stats.delong_test(case.table.truth, case.table[a], case.table[b], positive=positive)
    printed = case.score("--scores", f"{a},{b}", "--positive", positive, "--interval", "delong")
    for figures in (test.to_dict(), test.to_dict() | printed["comparisons"][0]):
        yield figures | {"z": figures["statistic"], "p": figures["p_value"]}


def optimum(case, threshold):
    (tn, fp), (fn, tp) = case.call(ho.score, threshold=threshold).confusion().counts
    scores = case.table[case.given["score"]]
    cut = {"midpoint": threshold, "lowest_positive_score": scores[scores >= threshold].min()}
    return cut | {"tp": tp, "fp": fp, "fn": fn, "tn": tn}


@answers("*.youden")
def youden(case):
    threshold = case.printed("--threshold", "youden")["threshold"]
    run = case.call(ho.score, threshold=threshold)
    j = run.estimate("recall").value + run.estimate("specificity").value - 1
    yield {"j": j, "optima": [optimum(case, threshold)]}


@answers("*.cost.*")
def least_cost(case):
    best = case.printed("--cost", "fn={cost_fn},fp={cost_fp}".format(**case.given))
    threshold, cost = (best["best_threshold"][key] for key in ("threshold", "apparent_cost"))
    optima = [optimum(case, threshold)]
    yield {"total_cost": cost * len(case.table), "cost_per_row": cost, "optima": optima}


def multiclass_aucs(case, averages):
    truth, columns = case.table.truth, case.table.drop(columns="truth")

    def printed(average):
        name = "auc" if average == "macro" else f"auc_{average}"
        found = case.score("--probabilities", ",".join(columns), "--metric", name)
        return found["models"]["model"]["metrics"][name]["value"]

    yield {key: metrics.auc(truth, columns, average=average) for key, average in averages.items()}
    yield {key: printed(average) for key, average in averages.items()}


@answers("*.hand_till")
def hand_till(case):
    return multiclass_aucs(case, {"auc": "hand_till"})


@answers("*.one_vs_rest")
def one_vs_rest(case):
    return multiclass_aucs(case, {"macro": "macro", "weighted": "weighted"})


@answers("lecture.roc")
def full_curve(case):
    yield vars(case.call(metrics.roc_curve))
    yield vars(case.call(ho.score).roc())


@answers("lecture.slide_points")
def corners(case):
    for roc in (case.call(metrics.roc_curve, corners=True), case.call(ho.score).roc(corners=True)):
        # The slide leaves out the origin.
        yield {"fpr_tpr": np.column_stack([roc.fpr, roc.tpr])[1:]}


@answers("wilson.*", "clopper_pearson.*")
def share(case):
    interval = getattr(stats, case.id.partition(".")[0])
    yield interval(case.given["k"], case.given["n"], level=case.given["level"]).to_dict()


@answers("mcnemar.*")
def mcnemar(case):
    plain = stats.mcnemar_counts(**case.given, exact=False, continuity=False)
    corrected = stats.mcnemar_counts(**case.given, exact=False)
    yield {
        "exact_p": stats.mcnemar_counts(**case.given).p_value,
        "chi2": plain.statistic,
        "chi2_p": plain.p_value,
        "chi2_corrected": corrected.statistic,
        "chi2_corrected_p": corrected.p_value,
    }


def t_figures(test):
    names = {"mean_difference": test.difference, "t": test.statistic, "p": test.p_value}
    return test.to_dict() | names


def f_figures(test):
    return {"f": test.statistic, "df1": test.df[0], "df2": test.df[1], "p": test.p_value}


@answers("corrected_t.*")
def corrected_t(case):
    rows, sizes = case.table.query(case.given["rows"]), ("n_train", "n_test")
    yield t_figures(stats.corrected_t(rows.a, rows.b, **{key: case.given[key] for key in sizes}))


@answers("five_by_two.t")
def five_by_two_t(case):
    yield t_figures(stats.five_by_two_t(case.table.a, case.table.b))


@answers("five_by_two.f")
def five_by_two_f(case):
    yield f_figures(stats.five_by_two_f(case.table.a, case.table.b))


@answers("*.friedman_tie_corrected")
def friedman(case):
    flag = "--higher-is-better" if case.given["higher_is_better"] else "--lower-is-better"
    for ranking in (case.rank().to_dict(), case.cli("rank", case.path, flag, "--json").json):
        test = ranking["friedman"]
        yield {"chi2": test["statistic"], "df": test["df"], "p": test["p_value"]}


@answers("*.iman_davenport_tie_corrected")
def iman_davenport(case):
    yield f_figures(case.rank().iman_davenport)


def uncorrected_figures(ranking):
    return {
        "mean_ranks": ranking.mean_ranks,
        "chi2": ranking.friedman.uncorrected_statistic,
        "p": ranking.friedman.uncorrected_p_value,
        "iman_davenport_f": ranking.iman_davenport.uncorrected_statistic,
        "iman_davenport_p": ranking.iman_davenport.uncorrected_p_value,
    }


@answers("*.friedman_as_in_paper")
def friedman_without_the_tie_correction(case):
    yield uncorrected_figures(case.rank())


def nemenyi_q(models, level):
    return nemenyi_difference(models, 1, level) / math.sqrt(models * (models + 1) / 6)


# R's quantile of the studentized range is no more exact than this.
@answers("*.nemenyi_cd.*", abs=1e-6)
def critical_difference(case):
    models, level = case.given["k"], 1 - case.given["alpha"]
    yield {"q": nemenyi_q(models, level), "cd": nemenyi_difference(models, case.given["n"], level)}


@answers("*.nemenyi_p")
def nemenyi(case):
    pairs = case.rank().comparisons
    yield {f"{a} vs {b}": p.p_nemenyi for p in pairs for a, b in ((p.a, p.b), (p.b, p.a))}


def wilcoxon(case, **options):
    return stats.wilcoxon(case.table[case.given["a"]], case.table[case.given["b"]], **options)


@answers("*.wilcoxon.drop_zeros")
def wilcoxon_without_zeros(case):
    plain = wilcoxon(case, zeros="drop", exact=False)
    corrected = wilcoxon(case, zeros="drop", exact=False, continuity=True)
    yield plain.to_dict() | {"p_normal": plain.p_value, "p_normal_continuity": corrected.p_value}


@answers("*.wilcoxon.split_zeros")
def wilcoxon_with_zeros(case):
    normal, exact = wilcoxon(case, exact=False), wilcoxon(case)
    # SciPy's z is that of the smaller rank sum, so it is never above 0.
    names = {"z": -normal.statistic, "p_normal": normal.p_value, "p_all_sign_flips": exact.p_value}
    yield normal.to_dict() | names


# To the last digit that the paper prints, which may itself be 1 off.
@answers("demsar.published", abs=1.001e-3)
def as_printed(case):
    found, loose = (ho.rank(case.table, higher_is_better=False, level=at) for at in (0.95, 0.9))
    aucs, figures = pd.read_csv(case.folder / "demsar_auc.csv"), uncorrected_figures(found)
    signed = stats.wilcoxon(aucs["C4.5+m"], aucs["C4.5"])
    two_digits = {
        "chi2": figures["chi2"],
        "iman_davenport_f": figures["iman_davenport_f"],
        "f_critical": scipy.stats.f.ppf(0.95, *found.iman_davenport.df),
        "cd_05": found.critical_difference,
        "cd_10": loose.critical_difference,
        # The paper cuts 1.168 off, and does not round it.
        "bonferroni_dunn_cd_05": math.floor(100 * found.critical_difference_to_control) / 100,
    }
    yield {
        **{key: round(value, 2) for key, value in two_digits.items()},
        "mean_ranks": found.mean_ranks,
        "wilcoxon_r_plus": signed.r_plus,
        "wilcoxon_r_minus": signed.r_minus,
        "q_05_k2_to_10": [nemenyi_q(k, 0.95) for k in range(2, 11)],
        "q_10_k2_to_10": [nemenyi_q(k, 0.9) for k in range(2, 11)],
    }
