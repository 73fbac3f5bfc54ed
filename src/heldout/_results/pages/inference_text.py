"""The interval methods and tests, as a paper names them."""

from heldout._core.text import count_of, format_level
from heldout._inference.design import Design
from heldout.stats import Estimate

# Those that heldout widens for fitted models, and for groups or time.
_OWN_INTERVALS = {
    "wilson": "Wilson's score method",
    "mover": "Wilson's score method, combined over the parts of the metric (MOVER)",
    "newcombe": "Newcombe's (2006) score method",
    "log-t": "a t interval on the logarithmic scale",
    "t": "a t interval on the rows' losses",
    "wilson-influence": "Wilson's score method with a variance from influence values",
    "bootstrap": "a percentile bootstrap of the held-out predictions",
}
_PUBLISHED = {
    "clopper-pearson": "the Clopper-Pearson method",
    "delong": "DeLong's method",
    "fold-t": "Student's t on the folds' scores",
    "corrected-t": "the corrected resampled t of Nadeau and Bengio (2003)",
    "conservative-z": "the conservative Z of Nadeau and Bengio (2003)",
    "wald": "the Wald method of Bayle et al. (2020)",
    "bates": "the nested cross-validation of Bates, Hastie and Tibshirani (2024)",
}
_TESTS = _PUBLISHED | {
    "paired-t": "paired t-tests on the held-out rows' influence values",
    "paired-bootstrap": "paired t-tests with a bootstrap variance",
    "mcnemar": "McNemar's exact test",
    "unpaired": "their unpaired intervals where the difference did not vary",
}


def interval_sentence(estimate: Estimate, design: Design | None = None) -> str:
    """Empty if there is no interval. `design` says what it was widened for."""
    if estimate.low is None:
        return ""
    method = (_OWN_INTERVALS | _PUBLISHED).get(estimate.method, f"the method {estimate.method!r}")
    text = f"The {format_level(estimate.level)} confidence intervals used {method}"
    if design is None or estimate.method not in _OWN_INTERVALS:
        return f"{text}."
    if not design.fixed:
        text += ", widened for the variation that comes from the training rows"
    if design.clustered:
        text += f", with {count_of(design.units, design.unit_name)} as the independent units"
    if design.times_tested > 1:
        text += "; a row that was tested repeatedly counted once"
    return f"{text}."


def name_of_test(method: str) -> str:
    return _TESTS.get(method, f"the method {method!r}")
