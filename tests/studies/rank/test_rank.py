import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from sklearn.linear_model import LinearRegression, Ridge

import heldout as ho
from heldout._studies.rank.study import rank
from heldout._util.errors import InputError

# best and good trade places; fair and poor are always third and last.
TABLE = pd.DataFrame(
    {
        "poor": np.linspace(0.5, 0.6, 12),
        "best": [0.9, 0.9, 0.8] * 4,
        "fair": 0.7,
        "good": [0.85, 0.8, 0.9] * 4,
    },
    index=pd.Index([f"set {i}" for i in range(12)], name="dataset"),
)
LONG = TABLE.reset_index().melt("dataset", var_name="model", value_name="auc")
MEAN_RANKS = {"best": 4 / 3, "good": 5 / 3, "fair": 3, "poor": 4}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.integers(3, 5), st.booleans())
def test_friedman_equals_scipy_on_tied_scores(seed, models, higher):
    scores = np.random.default_rng(seed).integers(4, size=(9, models))
    found, expected = (
        rank(scores, higher_is_better=higher),
        scipy.stats.friedmanchisquare(*scores.T),
    )
    assert (found.friedman.statistic, found.friedman.p_value) == pytest.approx(tuple(expected))
    f = 8 * expected.statistic / (9 * (models - 1) - expected.statistic)
    assert found.iman_davenport.statistic == pytest.approx(f)
    means = scipy.stats.rankdata(-scores if higher else scores, axis=1).mean(axis=0)
    assert [found.mean_ranks[str(i)] for i in range(models)] == pytest.approx(means)


def test_pairs_and_groups():
    found = rank(TABLE, higher_is_better=True)
    assert list(found.mean_ranks) == list(MEAN_RANKS)
    assert found.groups == (("best", "good"), ("good", "fair"), ("fair", "poor"))
    assert found.summary().beats.tolist() == [2, 1, 0, 0]
    for pair in found.comparisons:
        assert (pair.better == pair.a) == (-pair.difference > found.critical_difference)
    assert found.pairs.loc[0, ["wins", "ties", "losses"]].tolist() == [8, 0, 4]
    assert found.comparisons[-1].p_wilcoxon_holm == pytest.approx(6 * 2 / 2**12)
    assert "best is better than fair and poor, and cannot be told from good" in words(found)
    assert rank(TABLE, higher_is_better=True, post_hoc="wilcoxon").groups == (("best", "good"),)


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("post_hoc", ["nemenyi", "wilcoxon"])
def test_negated_scores_rank_alike_when_lower_is_better(post_hoc):
    up, down = (rank(s * TABLE, higher_is_better=s > 0, post_hoc=post_hoc) for s in (1, -1))
    assert up.comparisons == down.comparisons


def test_wilcoxon_may_side_against_the_mean_ranks():
    gaps = np.concatenate([np.full(51, 0.001), np.full(49, -0.2)])
    found = rank({"often": 0.5 + gaps, "by far": np.full(100, 0.5)}, higher_is_better=True)
    assert (found.comparisons[0].a, found.comparisons[0].better) == ("often", "by far")
    assert "often is worse than by far" in words(found)


def test_equal_models_rarely_get_a_winner():
    tables = np.random.default_rng(0).random((100, 12, 3))
    found = [rank(table, higher_is_better=True, post_hoc="wilcoxon") for table in tables]
    assert sum(any(pair.better for pair in r.comparisons) for r in found) <= 8


def test_scores_equal_but_for_rounding_are_tied():
    found = rank({"a": [0.1 + 0.2] * 20, "b": [0.3] * 20, "c": [0.3] * 20}, higher_is_better=True)
    assert set(found.mean_ranks.values()) == {2}
    assert found.friedman.p_value == found.iman_davenport.p_value == 1
    assert "does not make them equal" in words(found)


def test_two_data_sets_that_agree_are_no_certainty(tmp_path):
    found = rank([[1, 2, 3], [1, 2, 3]], higher_is_better=True, out=tmp_path / "r")
    assert found.iman_davenport.p_value == pytest.approx(1 / 6)
    assert "cannot show any difference" in found.notes[0]
    assert ho.load(tmp_path / "r").iman_davenport == found.iman_davenport


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TABLE.to_dict("list"), {}),
        (TABLE.to_dict(), {}),
        (TABLE.reset_index(names="benchmark"), {}),
        (TABLE.assign(task_id=range(12)).reset_index(drop=True), {}),
        (TABLE.assign(n=range(12)).reset_index(drop=True), {"dataset": "n"}),
        (TABLE.assign(remark="x"), {"models": list(TABLE)}),
        (TABLE.T.rename_axis("Classifier"), {}),
        (TABLE.T.reset_index(names="who"), {"model": "who"}),
        (TABLE.reset_index(names="benchmark").reset_index(), {}),
        (TABLE.assign(openml_id=range(12)), {}),
        (pd.concat([TABLE, TABLE.mean().to_frame("Average").T]), {}),
        (LONG, {}),
        (LONG.groupby(["dataset", "model"]).auc.mean(), {}),
        (LONG.reset_index(), {}),
        (LONG.rename(columns={"model": "who"}), {"model": "who"}),
        (pd.concat([LONG.assign(fold=1), LONG.assign(fold=2)]), {}),
        (LONG.assign(seconds=1), {"metric": "auc"}),
    ],
)
def test_every_layout_of_a_table_gives_the_same_ranks(table, options):
    found = rank(table, higher_is_better=True, **options)
    assert dict(found.mean_ranks) == pytest.approx(MEAN_RANKS)


def test_folds_as_rows_get_a_warning_note():
    found = rank(TABLE.reset_index(names="fold").assign(fold=range(12)), higher_is_better=True)
    assert "corrected_t" in found.notes[0]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"higher_is_better": None}, "say which scores are better"),
        (TABLE, {"higher_is_better": "no"}, "True or False"),
        (TABLE, {"post_hoc": "wilcox"}, "Did you mean 'wilcoxon'?"),
        (TABLE, {"models": ["best", "god"]}, "Did you mean 'good'?"),
        (TABLE[:1], {}, "4 models on 1 data set"),
        (TABLE[["best"]], {}, "1 model on 12"),
        (TABLE[:0], {}, "holds no scores"),
        (TABLE.replace(0.85, np.nan), {}, "'good' has no finite score on 'set 0'"),
        (TABLE.assign(remark="x"), {}, "'remark' holds text"),
        ({"a": ["1", "2", "2x"], "b": [1, 2, 3], "c": [3, 2, 1]}, {}, "'2x' at row 2"),
        (pd.concat([TABLE, TABLE]), {}, "'set 0' has several rows"),
        (TABLE[["best", "best"]], {}, "two columns named 'best'"),
        (LONG[1:], {}, "'poor' has no finite score on 'set 0'"),
        (LONG.assign(seconds=1), {}, "--metric"),
        (3, {}, "a table of scores"),
    ],
)
def test_a_bad_table_is_refused(table, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        rank(table, **{"higher_is_better": True} | options)


def test_a_ranking_survives_saving_and_pickling(tmp_path):
    found = rank(TABLE, higher_is_better=True, out=tmp_path / "r")
    for copy in (ho.load(tmp_path / "r"), pickle.loads(pickle.dumps(found))):
        assert copy.to_dict() == found.to_dict()
        assert str(copy) == str(found)


def test_the_diagram_has_a_bar_for_each_group():
    ax = rank(TABLE, higher_is_better=True).plot()
    bars = [line.get_xdata() for line in ax.lines if line.get_gid() == "group"]
    np.testing.assert_allclose(bars, [[4 / 3, 5 / 3], [5 / 3, 3], [3, 4]])


def test_many_long_names_stay_distinct_apart_and_inside():
    names = [f"HistGradientBoostingClassifier $depth={i} with early stopping" for i in range(20)]
    scores = np.random.default_rng(0).normal(size=(15, 20)) + np.arange(20) / 4
    found = rank(pd.DataFrame(scores, columns=names), higher_is_better=True)
    assert max(map(len, str(found).splitlines())) <= 80
    ax = found.plot()
    ax.figure.canvas.draw()
    labels = [text for text in ax.texts if text.get_text().startswith("Hist")]
    assert len({text.get_text().rsplit(" ", 1)[0] for text in labels}) == 20
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(box.x0 >= 0 and box.x1 <= ax.figure.bbox.x1 for box in boxes)


def evaluated(seed, names=("plain", "shrunk"), **options):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 2))
    y = X[:, 0] + rng.normal(size=40) / 3
    models = {name: LinearRegression() if name == "plain" else Ridge(100) for name in names}
    return ho.evaluate(models, X, y, plan=ho.kfold(2), checks=False, select=False, **options)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("run") for _ in range(3)]
    for seed, path in enumerate(paths):
        evaluated(seed, out=path)
    return paths


def test_runs_bring_their_own_metric_and_direction(folders):
    runs = [ho.load(folder) for folder in folders]
    found = rank(dict(zip("xyz", runs, strict=True)))
    assert (found.metric, found.higher_is_better, found.datasets) == ("rmse", False, tuple("xyz"))
    assert found.scores["shrunk"] == tuple(run.estimate("rmse", "shrunk").value for run in runs)
    assert found.mean_ranks == rank(runs, metric="r2").mean_ranks == {"plain": 1, "shrunk": 2}
    assert list(rank(runs, models=["baseline", "plain"]).mean_ranks) == ["plain", "baseline"]


def test_runs_that_differ_or_repeat_are_noted(folders):
    notes = " ".join(rank([*folders, evaluated(0, ("plain", "shrunk", "extra"))]).notes)
    assert "some runs lack them: 'extra'" in notes
    assert "hold the same data" in notes


def test_bad_runs_are_refused(folders):
    for runs, options, message in [
        (folders[0], {}, "one run is one data set"),
        (folders * 2, {}, "named twice"),
        (folders, {"higher_is_better": True}, "lower rmse is better"),
        (folders, {"out": folders[0]}, "holds one of the runs"),
        ([*folders, folders[0] / "run.json"], {}, "is a file"),
        ([*folders, evaluated(5, metric="mae")], {}, "different metrics"),
        ([*folders, evaluated(5, ("plain",))], {}, "fewer than 2 models"),
    ]:
        with pytest.raises(InputError, match=message):
            rank(runs, **options)


def test_the_command(cli, tmp_path, folders):
    TABLE.to_csv(path := tmp_path / "scores.csv")
    done = cli("rank", path, "--higher-is-better", "--json", "-o", tmp_path / "r")
    assert done.json["mean_ranks"] == pytest.approx(MEAN_RANKS)
    assert done.json == ho.load(tmp_path / "r").to_dict()
    assert "poor has the best mean rank" in cli("rank", path, "--lower-is-better").out
    assert cli("rank", *folders, "--metric", "mae", "--json").json["metric"] == "mae"
    for flags in ([], ["--higher-is-better", "--lower-is-better"]):
        refused = cli("rank", path, *flags)
        assert (refused.code, refused.out) == (2, "")
        assert "--lower-is-better" in refused.err


def test_a_stray_word_in_a_file_never_hides_a_model(cli, tmp_path):
    (path := tmp_path / "scores.csv").write_text("a,b,c\n" + "0.1,0.2,0.3\n" * 30 + "crash,1,2\n")
    refused = cli("rank", path, "--higher-is-better")
    assert refused.code == 2
    assert "'crash'" in refused.err
    assert "line 32" in refused.err
