"""The interval methods and tests, as a paper names them."""

from collections.abc import Iterable, Sequence

from heldout._inference.design import MIN_ORIGINS, Design
from heldout._util.text import count_of, format_level, join_words
from heldout.stats import Estimate

_SLOPE = "+slope"
# Those that heldout widens for fitted models, and for groups or time.
_OWN_INTERVALS = {
    "wilson": "Wilson's score method",
    "mover": "Wilson's score method on each part of the metric, combined by MOVER",
    "newcombe": "Newcombe's (2006) score method",
    "newcombe-delong": "Newcombe's (2006) score method, scaled to DeLong's variance",
    "mover-ratio": "Wilson's score method on each of the two proportions, combined by MOVER",
    "pareto-tail": "a Pareto tail fitted to the largest errors",
    "log-t": "a t interval on the logarithmic scale",
    "wilson-unseen": "Wilson's bound on the proportion of new rows whose loss could differ",
    "t-with-bias": "a t interval whose lower bound allowed for the metric's upward bias",
    "t": "a t interval on the rows' losses",
    "t-unseen": "a t interval on the rows' costs that allowed for one more costly row",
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


def interval_sentences(
    estimates: Iterable[Estimate], design: Design, allowed_for: Sequence[str] = ()
) -> str:
    """Empty if none has an interval. `allowed_for` is what `refit_evidence` gives."""
    bounded = [e for e in estimates if e.low is not None and e.method != "exact"]
    if not bounded:
        return ""
    methods = list(dict.fromkeys(estimate.method.removesuffix(_SLOPE) for estimate in bounded))
    names = " or ".join((_OWN_INTERVALS | _PUBLISHED).get(m, f"the method {m!r}") for m in methods)
    text = f"The {format_level(bounded[0].level)} confidence intervals used {names}."
    if methods[0] in _OWN_INTERVALS:
        if not design.fixed:
            text += " They were widened for the variation that comes from the training sets."
        if design.clustered:
            units = count_of(design.units, design.unit_name)
            if design.crossed is not None:
                blocks = count_of(design.crossed[0].units, "time block")
                units += f" and {blocks} (two-way clustering)"
            text += f" The independent units were {units}."
            if design.rows.series is not None and design.rows.time is not None:
                text += (
                    " The series were taken as fixed, and the variance allowed for a series' "
                    "errors being correlated from one block to the next."
                )
                if len(design.splits) >= MIN_ORIGINS:
                    text += " The favourable end allowed for any gain from more training rows."
        if design.sums_repeats and not design.seeds:
            text += (
                " A row's predictions were taken as samples from one fitted model, and averaged."
            )
        elif design.times_tested > 1:
            text += " A row that was tested repeatedly counted once."
        if allowed_for and design.pooled:
            text += (
                " The intervals were widened because the threshold was learned, and reached over "
                "the interval at the threshold that was learned on all the rows."
            )
        elif allowed_for:
            text += (
                f" The intervals allowed for how a model fitted on {design.final_rows_words} "
                f"differed from those that were tested, judged by {join_words(allowed_for)}."
            )
    if any(estimate.method.endswith(_SLOPE) for estimate in bounded):
        text += (
            " The favourable end was extended by the gain that fits on half the rows predict for "
            "a model fitted on all of them."
        )
    return text


def name_of_test(method: str) -> str:
    return _TESTS.get(method, f"the method {method!r}")
