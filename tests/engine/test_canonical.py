import functools
import sys
import threading
import types

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from heldout._engine.resume.canonical import EstimatorDescriber, Indescribable

MODEL = """
import functools
from dataclasses import dataclass
import numpy as np
from sklearn.base import BaseEstimator

SCALE = 2

def gain():
    pass

gain.factor = 4

@functools.cache
def offset():
    return 10

@dataclass
class Settings:
    floor: int = 0

class Base(BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.mean_ = np.mean(y) * SCALE + offset()
        return self

class Model(Base):
    def __init__(self, depth=1):
        self.depth = depth

    @property
    def floor(self):
        return Settings().floor + 5

    @staticmethod
    def shape(X):
        return [len(X) for _ in {"a", "b"}]

    def predict(self, X):
        import own_helpers
        from own_package import inner
        return own_helpers.fill(self.mean_) * gain.factor + inner.SHIFT
"""
HELPERS = "def fill(value):\n    return value + 100\n#SHIFT = 8"


def digest(value):
    return EstimatorDescriber().describe(value).digest


@pytest.fixture
def digest_of_code(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "own_package").mkdir()
    for name in ("__init__.py", "inner.py"):
        (tmp_path / "own_package" / name).touch()

    def describe(model, helpers):
        (tmp_path / "own_package" / "inner.py").write_text(helpers.splitlines()[-1][1:])
        for name, source in (("own_helpers", helpers), ("own_model", model)):
            module = types.ModuleType(name)
            module.__file__ = f"{name}.py"
            monkeypatch.setitem(sys.modules, name, module)
            exec(source, vars(module))
        found = digest(module.Model())
        del sys.modules["own_package"], sys.modules["own_package.inner"]
        return found

    return describe


def test_equal_code_has_an_equal_digest(digest_of_code):
    assert digest_of_code(MODEL, HELPERS) == digest_of_code("# A comment.\n" + MODEL, HELPERS)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SCALE = 2", "SCALE = 3"),
        ("np.mean", "np.median"),
        ("return 10", "return 11"),
        ("depth=1", "depth=2"),
        ("floor: int = 0", "floor: int = 1"),
        ("+ 5", "- 5"),
        ("len(X)", "len(X) + 1"),
        ("+ 100", "+ 101"),
        ("factor = 4", "factor = 5"),
        ("SHIFT = 8", "SHIFT = 9"),
    ],
)
def test_any_change_to_users_code_changes_it(digest_of_code, old, new):
    changed = digest_of_code(MODEL.replace(old, new), HELPERS.replace(old, new))
    assert changed != digest_of_code(MODEL, HELPERS)


def test_estimators_with_one_repr_differ():
    first, second = np.ones(5000), np.ones(5000)
    second[2500] = 2
    assert repr(Ridge(first)) == repr(Ridge(second))
    assert digest(Ridge(first)) != digest(Ridge(second))
    assert digest(Ridge(first)) == digest(Ridge(first.copy()))


def test_closures_count_with_what_they_hold():
    def scaled(factor):
        return make_pipeline(FunctionTransformer(lambda X: X * factor), Ridge())

    assert digest(scaled(2)) == digest(scaled(2)) != digest(scaled(3))


def test_equal_values_are_equal_however_they_share_memory():
    word = "".join(["a", "b"])
    assert digest([word, word]) == digest(["ab", "".join(["a", "b"])])
    assert len({digest(value) for value in (1, 1.0, True, "1", [1], (1,), np.int64(1))}) == 7


def test_what_cannot_be_read_is_not_described():
    with pytest.raises(Indescribable):
        digest(Ridge(alpha=threading.Lock()))


def defined(source):
    scope = {"__name__": "own_model"}
    exec(source, scope)
    return scope


def test_a_digest_does_not_depend_on_what_was_described_before():
    def second_after_first(step):
        scope = defined(f"def f(n): return g(n - {step})\ndef g(n): return n and f(n)")
        describer = EstimatorDescriber()
        describer.describe(scope["f"])
        assert describer.describe(scope["g"]).digest == digest(scope["g"])
        return digest(scope["g"])

    assert second_after_first(1) != second_after_first(2)


def test_a_global_that_is_read_by_a_computed_name_counts():
    source = "K = {}\ndef f(name): return globals()[name]"
    assert digest(defined(source.format(1))["f"]) != digest(defined(source.format(2))["f"])


def test_a_module_that_is_loaded_by_a_computed_name_cannot_be_described():
    with pytest.raises(Indescribable, match="f loads code with import_module"):
        digest(defined("import importlib\ndef f(n): return importlib.import_module(n)")["f"])


def test_a_wrapper_counts_with_its_own_state():
    def rounded(places):
        return functools.update_wrapper(functools.partial(round, ndigits=places), round)

    assert digest(rounded(1)) == digest(rounded(1)) != digest(rounded(2))


def test_a_hyperparameter_counts_even_if_pickling_leaves_it_out():
    class Forgetful(Ridge):
        def __getstate__(self):
            return {}

    assert digest(Forgetful(1)) == digest(Forgetful(1)) != digest(Forgetful(2))


@pytest.mark.parametrize("text", ["age > @LIMIT", "y ~ I(age > LIMIT)", "y ~ bend(age)"])
def test_a_global_that_a_query_or_a_formula_names_counts(text):
    def with_globals(limit, other):
        scope = {"__name__": "__main__", "LIMIT": limit, "OTHER": other}
        exec("def bend(x): return x > LIMIT\ndef step(X, text): return X.query(text)", scope)
        return digest(FunctionTransformer(scope["step"], kw_args={"text": text}))

    assert with_globals(1, 1) == with_globals(1, 2) != with_globals(2, 1)
