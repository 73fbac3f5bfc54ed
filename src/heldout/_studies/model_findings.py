"""Findings about the models as they were given: trained, partly trained, or fitted in vain."""

from collections.abc import Iterator, Mapping

from heldout._checks.finding import Finding, Severity
from heldout._models.fitted_parts import is_fitted, refitted_parts
from heldout._models.trained import TrainedModel
from heldout._tuning.spec import ModelSpec
from heldout._util.text import join_words

# From this proportion of the test rows, a model's memory of them can decide a comparison.
MIN_SEEN = 0.02


def model_findings(
    specs: Mapping[str, ModelSpec], seen: Mapping[str, float | None], *, has_rule: bool
) -> Iterator[Finding]:
    """`seen` holds, for each trained model, the proportion of the test rows that it trained on."""
    for name, spec in specs.items():
        if isinstance(spec.estimator, TrainedModel):
            yield _trained(name, seen[name], has_rule)
        elif parts := spec.prefitted_parts:
            evidence = {"model": name, "parts": parts}
            yield Finding("frozen-part", "warning", frozen_part(name, parts), evidence=evidence)
        if spec.was_fitted or is_fitted(spec.estimator):
            yield Finding(
                "refitted-model",
                "note",
                f"{name} is already fitted, but that fit is not used: a fresh copy is fitted on "
                "the training rows. To judge the fitted model as it is, wrap it in "
                "sklearn.frozen.FrozenEstimator.",
                evidence={"model": name},
                cure="FrozenEstimator(model)",
            )
        elif parts := refitted_parts(spec.estimator):
            yield Finding(
                "refitted-model",
                "note",
                f"Part of {name} is already fitted ({join_words(parts)}), but that fit is not "
                "used: a fresh copy is fitted on the training rows. To keep a part's fit, wrap it "
                "in sklearn.frozen.FrozenEstimator.",
                evidence={"model": name, "parts": parts},
                cure="FrozenEstimator(part)",
            )


def frozen_part(name: str, parts: list[str]) -> str:
    return (
        f"{name} holds a part that was fitted beforehand, or that the folds share: "
        f"{join_words(parts)}. If what it has learned comes from any of these rows, the model's "
        "estimates are optimistically biased, and it may be selected over a better one."
    )


def _trained(name: str, seen: float | None, has_rule: bool) -> Finding:
    text = f"{name} was trained beforehand and is judged as it is"
    text += ", with its own predicted labels in place of the threshold rule. " if has_rule else ". "
    severity: Severity = "warning"
    if seen is None:
        text += (
            "It may have seen the test rows, and heldout cannot tell. If it has, its estimates "
            "are optimistically biased."
        )
    elif not seen:
        severity = "note"
        text += (
            "Its record of its training rows shows no overlap with the test rows. If it has seen "
            "the same cases with other values, its estimates are still optimistically biased."
        )
    else:
        severity = "error" if seen >= MIN_SEEN else "warning"
        amount = "all" if seen == 1 else f"about {seen:.{0 if MIN_SEEN <= seen < 0.99 else 1}%}"
        text += (
            f"It was trained on {amount} of the test rows, so its estimates and comparisons are "
            "optimistically biased. Test it on newer rows, with test= or --test."
        )
    return Finding("trained-model", severity, text, evidence={"model": name, "seen": seen})
