"""Small calls that reach everything a release hands to its users, by public names alone."""

import contextlib
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import heldout as ho
from heldout._cli.main import main

MODELS_FILE = """
from sklearn.linear_model import Ridge

class Failing(Ridge):
    def fit(self, X, y):
        raise RuntimeError("cannot learn")

class Interrupted(Ridge):
    def fit(self, X, y):
        raise KeyboardInterrupt

plain, failing, interrupted = Ridge(), Failing(), Interrupted()
"""
FIT = "numbers.csv --target y --models released_models.py:plain --folds 3 --no-checks --jobs 1"
SIMULATE = "simulate --models released_models.py:plain --replicates 2 --folds 2 --test-rows 100"
SCORE = "score classes.csv --truth y --scores u"
DAYS, STORES = pd.date_range("2024-01-01", periods=24).repeat(2), np.arange(48) % 2
COMMAND_LINES = [
    "--version",
    "-h",
    f"evaluate {FIT} --json",
    f"evaluate {FIT} --task regression --decimal point --dates day-first",
    f"evaluate {FIT} --interval bates --dates month-first",
    f"evaluate {FIT} --interval conservative-z",
    *(f"evaluate {FIT} --interval {name}" for name in ("bootstrap", "fold-t", "corrected-t")),
    f"evaluate {FIT.replace('plain', 'failing')} --json",
    f"evaluate {FIT.replace('plain', 'interrupted')}",
    "evaluate numbers.csv --target absent",
    "evaluate --no-such-flag",
    f"{SCORE} --task classification --cost fn=5,fp=1 --threshold cost --json",
    f"{SCORE} --metric auc --interval delong --threshold youden",
    f"{SCORE} --metric accuracy --interval wilson --threshold recall=0.8",
    f"{SCORE} --metric accuracy --interval clopper-pearson --threshold specificity=0.8",
    f"{SCORE} --metric accuracy --interval wald --threshold precision=0.6",
    "check leak.csv --target y --json",
    f"curve {FIT} --over size --at 0.6,1 --json",
    f"curve {FIT} --over noise --noise labels --at 0,0.2",
    *(
        f"curve {FIT} --over noise --noise features --where {where} --at 0,0.2"
        for where in ("both", "train", "test")
    ),
    f"lesion {FIT} --parts u --json",
    f"resources {FIT} --at 1 --json",
    f"permute {FIT} --permutations 2 --json",
    f"{SIMULATE} --jobs 1 --problem polynomial --over folds --at 2,3 --json",
    f"{SIMULATE} --jobs 1 --over test-size --at 0.3,0.5",
    "rank numbers.csv --higher-is-better --post-hoc nemenyi --json",
    "rank numbers.csv --lower-is-better --post-hoc wilcoxon",
    f"evaluate {FIT} --explain --by u,v --require rmse<=9 --json",
    f"evaluate {FIT} --metric pinball_0.9 --require rmse<=0.01",
    f"evaluate {FIT.replace('numbers', 'days')} --time day --series store --baseline 2D --gap 1D "
    "--window 9D --horizon 3D --metric mase -o backtest --json",
    "predict backtest days.csv --level 0.5",
    "export backtest -o model.joblib",
    f"{SCORE} --explain --threshold top=0.2 --metric average_precision --json",
    "score a_1.csv a_2.csv --truth y --scores u --row id --name-pattern {model}_{seed} --json",
    "compare numbers.csv --scores u,v --higher-is-better --require u>=v-0.9 --json",
    "compare a_1.csv a_2.csv --scores u --item id --lower-is-better --require a_1<=a_2-0.9",
]


def table():
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(48, 2)), columns=["u", "v"])
    quantity = (2 * X["u"] + generator.normal(size=48)).to_numpy()
    return X, quantity, (quantity > 0).astype(int)


def absolute(truth, prediction):
    return np.abs(truth - prediction)


def objects():
    """What users get back, by the name that starts its paths in a surface."""
    X, quantity, label = table()
    quick = {"plan": ho.kfold(2), "checks": False, "n_jobs": 1}
    costs, halves = ho.Costs(fn=5, fp=1), np.arange(48) % 2
    three = np.digitize(quantity, [-1, 1])
    tuned = ho.Tuned(GaussianNB(), {"var_smoothing": [1e-9, 1.0]}, plan=ho.kfold(2))
    classifiers = {"first": tuned, "second": GaussianNB(priors=[0.4, 0.6])}
    regressors = {"first": Ridge(), "second": Ridge(100)}
    scores = {name: 1 / (1 + np.exp(-X[name].to_numpy())) for name in X}
    binary = ho.evaluate(classifiers, X, label, costs=costs, by=halves, **quick)
    ridge = ho.Tuned(Ridge(), {"alpha": [0.1, 10]}, plan=ho.kfold(2))
    # The mean of all rows beats each fold's own mean, and 100 does not, so these curves cross.
    crossing = {
        "first": DummyRegressor(strategy="constant", constant=0),
        "second": DummyRegressor(),
    }
    constants = [float(quantity.mean()), 100]
    return {
        "binary": binary,
        "comparison": binary.compare("first", "second"),
        "multiclass": ho.evaluate(GaussianNB(), X, three, **quick),
        "regression": ho.evaluate(Ridge(), X, quantity, **quick),
        "score": ho.score(label, scores, costs=costs),
        "undefined": ho.score(label, predictions=np.zeros(48, dtype=int)),
        "check": ho.check(X.assign(leak=label), label),
        "curve": ho.learning_curve(regressors, X, quantity, at=[0.5, 0.75, 1], **quick),
        "sweep": ho.learning_curve(crossing, X, quantity, over="constant", at=constants, **quick),
        "lesion": ho.lesion(Ridge(), X, quantity, **quick),
        "resources": ho.resources(Ridge(), X, quantity, at=[0.5, 0.75, 1], reference=1.0, **quick),
        "permutation": ho.permutation_test(Ridge(), X, quantity, permutations=2, **quick),
        "simulation": ho.simulate(
            models=ridge, replicates=3, folds=2, over="folds", at=[2, 3], test_rows=100, n_jobs=1
        ),
        "ranking": ho.rank(X.assign(y=quantity)[:8], higher_is_better=True),
        "data": ho.Data(X, label, groups=halves, time=np.arange(48), weights=halves + 1),
        "read_data": ho.read_data("example:wine"),
        "costs": costs,
        "cost_matrix": ho.Costs.from_matrix(pd.DataFrame([[0, 1], [5, 0]])),
        "metric": ho.Metric("absolute", loss=absolute),
        "tuned": ho.Tuned(GaussianNB(), {"var_smoothing": [1e-9, 1.0]}).fit(X, label),
        "kfold": ho.kfold(2),
        "holdout": ho.holdout(),
        "forward": ho.forward(),
        "leave_one_out": ho.leave_one_out(),
        "wilson": ho.stats.wilson(7, 20),
        "bootstrap": ho.stats.bootstrap(np.mean, quantity, draws=100),
        "delong": ho.stats.delong(label, scores["u"]),
        "delong_test": ho.stats.delong_test(label, scores["u"], scores["v"]),
        "mcnemar": ho.stats.mcnemar_counts(3, 9),
        "paired_t": ho.stats.paired_t(scores["u"], scores["v"]),
        "wilcoxon": ho.stats.wilcoxon(scores["u"], scores["v"]),
        "five_by_two_f": ho.stats.five_by_two_f(*quantity[:20].reshape(2, 5, 2)),
        "roc_curve": ho.metrics.roc_curve(label, scores["u"]),
        "precision_recall_curve": ho.metrics.precision_recall_curve(label, scores["u"]),
        "confusion_matrix": ho.metrics.confusion_matrix(label, halves),
        **_explained_and_compared(),
    }


def _explained_and_compared():
    generator, quick = np.random.default_rng(0), {"checks": False, "n_jobs": 1}
    X = pd.DataFrame(generator.normal(size=(400, 2)), columns=["u", "v"]).assign(amount=3)
    noisy = X["u"] + generator.normal(size=400) * np.where(X["v"] > 0.5, 9, 0.5)
    decisions = {"costs": ho.Costs(fn="amount", fp=1), "calibrate": "sigmoid", "by": ["u", "v"]}
    explained = ho.evaluate(
        GaussianNB(), X, noisy > 0, plan=ho.kfold(2), explain=True, **decisions, **quick
    )
    sliced = ho.score(noisy, predictions=X["u"], features=X)
    X, quantity, label = table()
    rows, seeds = np.arange(48) % 24, np.arange(48) // 24
    panel, plan = ho.Data(X, quantity, time=DAYS, series=STORES), ho.forward(3, horizon="3D")
    return {
        "explained": explained,
        "sliced": sliced,
        "seeds": ho.score(label[rows], X["u"].to_numpy(), rows=rows, seeds=seeds),
        "systems": ho.compare(dict(X), items=rows, seeds=seeds, higher_is_better=True),
        "backtest": ho.evaluate(Ridge(), panel, plan=plan, baseline="last", **quick),
    }


def command_results():
    """By command line: its exit code, and its JSON if it asks for that."""
    X, quantity, label = table()
    found = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        X.assign(y=quantity).to_csv("numbers.csv", index=False)
        X.assign(y=label).to_csv("classes.csv", index=False)
        X.assign(leak=label, y=label).to_csv("leak.csv", index=False)
        X.assign(y=quantity, day=DAYS, store=STORES).to_csv("days.csv", index=False)
        for seed, name in enumerate(X, 1):
            lines = pd.DataFrame({"id": X.index, "y": label, "u": X[name]})
            lines.to_csv(f"a_{seed}.csv", index=False)
        Path("released_models.py").write_text(MODELS_FILE)
        for line in COMMAND_LINES:
            done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
            printed = json.loads(done.stdout) if "--json" in line and done.stdout else None
            found[line] = done.exit_code, printed
    return found
