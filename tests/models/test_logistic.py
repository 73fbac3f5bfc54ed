import warnings

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import heldout as ho
from tests.support.data import three_classes

QUICK = {"plan": ho.kfold(2), "tuning_plan": ho.kfold(2), "checks": False}


@pytest.mark.filterwarnings("ignore:.*'C' was deprecated:FutureWarning")
def test_linear_is_tuned_by_c_without_a_deprecated_parameter():
    X, y = three_classes()
    with warnings.catch_warnings(action="error"):
        run = ho.evaluate("linear", X, y, **QUICK)
    assert list(run.delivered.params) == ["model__C"]
    assert "C in {0.01, 0.1, 1, 10, 100}" in run.methods
    assert "alpha" not in run.methods
    scaled = StandardScaler().fit_transform(X)
    own = LogisticRegression(C=run.delivered.params["model__C"], max_iter=2000).fit(scaled, y)
    np.testing.assert_allclose(run.model.predict_proba(X), own.predict_proba(scaled), atol=1e-6)


@pytest.mark.skipif(not hasattr(LogisticRegression(), "alpha"), reason="needs scikit-learn 1.10")
def test_a_curve_over_alpha_is_that_over_the_inverse_of_c():
    X, y = three_classes()
    by_c = ho.learning_curve("linear", X, y, over="C", at=[0.01, 1], metric="log_loss", **QUICK)
    by_alpha = ho.learning_curve(
        "linear", X, y, over="alpha", at=[1, 100], metric="log_loss", **QUICK
    )
    values = by_c.summary().value.tolist()
    assert values[0] > values[1]
    assert by_alpha.summary().value.tolist() == pytest.approx(values[::-1])
