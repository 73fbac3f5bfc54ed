"""Answers from R, Weka, SciPy, mlxtend and published tables."""

import json
import math

import pandas as pd
import pytest
import scipy.stats

from heldout import stats
from heldout._studies.rank.study import rank
from heldout.stats._friedman import nemenyi_difference


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-14)


@pytest.fixture
def cases(reference):
    """(input, expected values, table) of each case whose id holds the text."""
    folder = reference / "reference"
    listed = json.loads((folder / "expected.json").read_text())["cases"]

    def matching(text, count):
        found = [case for case in listed if text in case["id"]]
        assert len(found) == count
        return [
            (c["input"], c["value"], c["file"] and pd.read_csv(folder / c["file"])) for c in found
        ]

    return matching


@pytest.mark.parametrize("name", ["wilson", "clopper_pearson"])
def test_shares(cases, name):
    for given, expected, _ in cases(f"{name}.", 14):
        found = getattr(stats, name)(given["k"], given["n"], level=given["level"])
        assert {"low": found.low, "high": found.high} == close(expected)


def test_delong(cases):
    for given, expected, table in cases(".delong.", 6) + cases("lecture.auc", 1):
        level = given.get("level", 0.95)
        found = stats.delong(
            table.truth, table[given["score"]], positive=given["positive"], level=level
        )
        figures = found.to_dict() | {"auc": found.value}
        assert {key: figures[key] for key in expected} == close(expected)


def test_delong_test(cases):
    for given, expected, table in cases("delong_test", 3):
        found = stats.delong_test(
            table.truth, table[given["a"]], table[given["b"]], positive="Poor"
        )
        figures = found.to_dict() | {"z": found.statistic, "p": found.p_value}
        assert {key: figures[key] for key in expected} == close(expected)


def test_corrected_t(cases):
    for given, expected, table in cases("corrected_t", 2):
        rows = table.query(given["rows"])
        found = stats.corrected_t(rows.a, rows.b, n_train=given["n_train"], n_test=given["n_test"])
        assert expected == close(
            {
                "mean_difference": found.difference,
                "standard_error": found.standard_error,
                "t": found.statistic,
                "df": found.df,
                "p": found.p_value,
            }
        )


def test_five_by_two(cases):
    (_, t, table), (_, f, _) = cases("five_by_two", 2)
    found = stats.five_by_two_t(table.a, table.b)
    assert {"t": found.statistic, "df": found.df, "p": found.p_value} == close(t)
    found = stats.five_by_two_f(table.a, table.b)
    assert (found.statistic, *found.df, found.p_value) == close(
        (f["f"], f["df1"], f["df2"], f["p"])
    )


def test_mcnemar(cases):
    for given, expected, _ in cases("mcnemar.", 7):
        plain = stats.mcnemar_counts(**given, exact=False, continuity=False)
        corrected = stats.mcnemar_counts(**given, exact=False)
        assert expected == close(
            {
                "exact_p": stats.mcnemar_counts(**given).p_value,
                "chi2": plain.statistic,
                "chi2_p": plain.p_value,
                "chi2_corrected": corrected.statistic,
                "chi2_corrected_p": corrected.p_value,
            }
        )


@pytest.mark.parametrize("name", ["mcnemar_no_disagreement.csv", "mcnemar_even_split.csv"])
def test_mcnemar_pitfalls(reference, name):
    expected = json.loads((reference / "pitfalls/expected.json").read_text())[name]["expected"]
    table = pd.read_csv(reference / "pitfalls" / name)
    found = stats.mcnemar(table.truth, table.pred_a, table.pred_b)
    assert expected == {
        "only_a_right": found.only_a_right,
        "only_b_right": found.only_b_right,
        "mcnemar_exact_p": found.p_value,
    }


def test_friedman_with_the_tie_correction(cases):
    for given, expected, table in cases("friedman_tie_corrected", 2):
        found = rank(table, **given).friedman
        assert {"chi2": found.statistic, "df": found.df, "p": found.p_value} == close(expected)
    for given, expected, table in cases("iman_davenport_tie_corrected", 2):
        found = rank(table, **given).iman_davenport
        assert expected == close(
            {"f": found.statistic, "df1": found.df[0], "df2": found.df[1], "p": found.p_value}
        )


def test_friedman_without_it(cases):
    for given, expected, table in cases("friedman_as_in_paper", 2):
        found = rank(table, **given)
        assert dict(found.mean_ranks) == close(expected.pop("mean_ranks"))
        assert expected == close(
            {
                "chi2": found.friedman.uncorrected_statistic,
                "p": found.friedman.uncorrected_p_value,
                "iman_davenport_f": found.iman_davenport.uncorrected_statistic,
                "iman_davenport_p": found.iman_davenport.uncorrected_p_value,
            }
        )


def nemenyi_q(models, level):
    return nemenyi_difference(models, 1, level) / math.sqrt(models * (models + 1) / 6)


def test_nemenyi(cases):
    for given, expected, _ in cases("nemenyi_cd", 2):
        level = 1 - given["alpha"]
        found = {
            "q": nemenyi_q(given["k"], level),
            "cd": nemenyi_difference(given["k"], given["n"], level),
        }
        assert found == pytest.approx(expected, abs=1e-6)
    for given, expected, table in cases("nemenyi_p", 2):
        found = {frozenset((p.a, p.b)): p.p_nemenyi for p in rank(table, **given).comparisons}
        assert found == close({frozenset(pair.split(" vs ")): p for pair, p in expected.items()})


def test_wilcoxon(cases):
    (given, dropped, table), (_, split, _) = cases("demsar.wilcoxon", 2)
    a, b = table[given["a"]], table[given["b"]]
    plain = stats.wilcoxon(a, b, zeros="drop", exact=False)
    corrected = stats.wilcoxon(a, b, zeros="drop", exact=False, continuity=True)
    assert dropped == close(
        {
            "r_plus": plain.r_plus,
            "p_normal": plain.p_value,
            "p_normal_continuity": corrected.p_value,
        }
    )
    normal = stats.wilcoxon(a, b, exact=False)
    # SciPy's z is that of the smaller rank sum, so it is never above 0.
    assert split == close(
        {
            "r_plus": normal.r_plus,
            "r_minus": normal.r_minus,
            "z": -normal.statistic,
            "p_normal": normal.p_value,
            "p_all_sign_flips": stats.wilcoxon(a, b).p_value,
        }
    )


def test_demsar_as_printed(cases, reference):
    ((_, printed, table),) = cases("demsar.published", 1)
    found = rank(table, higher_is_better=False)
    assert {name: round(mean, 3) for name, mean in found.mean_ranks.items()} == printed[
        "mean_ranks"
    ]
    figures = {
        "chi2": found.friedman.uncorrected_statistic,
        "iman_davenport_f": found.iman_davenport.uncorrected_statistic,
        "f_critical": scipy.stats.f.ppf(0.95, *found.iman_davenport.df),
        "cd_05": found.critical_difference,
        "cd_10": rank(table, higher_is_better=False, level=0.9).critical_difference,
        "bonferroni_dunn_cd_05": found.critical_difference_to_control,
    }
    assert figures == pytest.approx({key: printed[key] for key in figures}, abs=0.01)
    for key, level in (("q_05_k2_to_10", 0.95), ("q_10_k2_to_10", 0.9)):
        assert [nemenyi_q(k, level) for k in range(2, 11)] == pytest.approx(printed[key], abs=1e-3)
    aucs = pd.read_csv(reference / "reference/demsar_auc.csv")
    signed = stats.wilcoxon(aucs["C4.5+m"], aucs["C4.5"])
    assert (signed.r_plus, signed.r_minus) == (
        printed["wilcoxon_r_plus"],
        printed["wilcoxon_r_minus"],
    )
