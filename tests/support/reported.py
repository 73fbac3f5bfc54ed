"""A small result of every kind, most of them full of awkward names, and a reader of reports."""

import functools
from html.parser import HTMLParser

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import heldout as ho
from tests.support.data import numbers

MARKUP = '<script>alert("x")</script>'
LONG = "long" * 25 + "A" + "name" * 25
NAMES = [
    MARKUP,
    "$a_b$ & 5% #1",
    "_under",
    "=1+1",
    'it\'s | "so"',
    "模型 ünï نموذج",
    LONG,
    LONG.replace("A", "B"),
    ' id="p1-0" url(#a)',
    r"\frac{1}{ {{ 7*7 }}",
]
PLAN = ho.kfold(3)


def scored(rows, names, seed=0):
    """A truth of 0 and 1, and probabilities that are worse for each later name."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(int)
    gaps = np.linspace(2, 0.3, len(names))
    logits = [gap * (truth - 0.5) + rng.normal(size=rows) for gap in gaps]
    return truth, {n: 1 / (1 + np.exp(-own)) for n, own in zip(names, logits, strict=True)}


def _table():
    X, y = numbers(120)
    return pd.DataFrame(X, columns=NAMES[5:8]), y


def _regressors():
    return {NAMES[1]: Ridge(), MARKUP: DecisionTreeRegressor(max_depth=3)}


def binary():
    X, y = _table()
    labels = np.where(y + np.random.default_rng(0).normal(size=len(y)) > 0, NAMES[1], MARKUP)
    models = {
        MARKUP: ho.Tuned(LogisticRegression(), {"C": [0.001, 1]}),
        LONG: GaussianNB(),
        "_under": DecisionTreeClassifier(max_depth=2),
    }
    data, by = ho.Data(X, labels, positive=NAMES[1]), np.resize(NAMES, len(y))
    return ho.evaluate(models, data, plan=PLAN, costs=ho.Costs(fn=5, fp=1), by=by)


def twenty_models():
    return ho.score(*scored(300, [*NAMES, *(f"model {i}" for i in range(10))]))


def fifty_classes():
    rng, labels = np.random.default_rng(0), [*NAMES, *(f"class {i}" for i in range(40))]
    truth = np.resize(labels, 600)
    called = np.where(rng.random(600) < 0.7, truth, rng.permutation(truth))
    return ho.score(truth, predictions={MARKUP: called})


def ranking():
    scores = np.random.default_rng(0).random((8, 20)) + np.linspace(0, 2, 20)
    names = [*NAMES, *(f"model {i}" for i in range(10))]
    return ho.rank(pd.DataFrame(scores, columns=names), higher_is_better=True)


def comparison():
    scores = dict(zip(NAMES, np.random.default_rng(0).random((len(NAMES), 60)), strict=True))
    roles = {"items": np.arange(60) % 20, "seeds": np.repeat([MARKUP, "b", "c"], 20)}
    return ho.compare(scores, **roles, higher_is_better=True)


def checkup():
    X, y = _table()
    return ho.check(X.assign(**{MARKUP: y}), y)


_MAKERS = {
    "binary": binary,
    "regression": lambda: ho.evaluate(_regressors(), *_table(), plan=PLAN),
    "twenty_models": twenty_models,
    "fifty_classes": fifty_classes,
    "curve": lambda: ho.learning_curve(_regressors(), *_table(), at=[20, 40, 80], plan=PLAN),
    "lesion": lambda: ho.lesion(_regressors(), *_table(), plan=PLAN),
    "resources": lambda: ho.resources(_regressors(), *_table(), at=[40, 80], plan=ho.holdout()),
    "simulation": lambda: ho.simulate(replicates=3, rows=30, n_jobs=1),
    "permutation": lambda: ho.permutation_test(
        _regressors()[MARKUP], *_table(), plan=PLAN, permutations=9
    ),
    "ranking": ranking,
    "comparison": comparison,
    "check": checkup,
}
KINDS = list(_MAKERS)


@functools.cache
def result_of(kind):
    return _MAKERS[kind]()


class Page(HTMLParser):
    """A report as a browser would read it."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self._texts, self._open = html, [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._open.append((tag, len(self._texts)))
        self._texts.append([tag, ""])

    def handle_endtag(self, tag):
        while self._open and self._open.pop()[0] != tag:
            pass

    def handle_data(self, data):
        for _, place in self._open:
            self._texts[place][1] += data

    def texts(self, *tags):
        return [text for tag, text in self._texts if tag in tags]

    @property
    def methods(self):
        return next(text for text in self.texts("p") if "The analysis used heldout" in text)


def page_of(results, folder):
    ho.write_report(results, folder / "page.html")
    return Page((folder / "page.html").read_text(encoding="utf-8"))
