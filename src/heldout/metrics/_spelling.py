"""What a misspelt metric's name was meant to be. A name that is merely close is another metric."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

# Other names of the very same metrics.
_SYNONYMS = {
    "wmape": "wape",
    "weighted_absolute_percentage_error": "wape",
    "weighted_mean_absolute_percentage_error": "wape",
    "mean_absolute_scaled_error": "mase",
    "msle": "mean_squared_log_error",
    "medae": "median_absolute_error",
    "mdae": "median_absolute_error",
    "auroc": "auc",
    "auc_roc": "auc",
    "acc": "accuracy",
    "cross_entropy": "log_loss",
    "r_squared": "r2",
}
# In a shorter word, one letter makes another metric: mape and smape, f1 and f2, micro and macro.
_MIN_LETTERS, _MIN_LIKENESS = 6, 0.82


def meant(name: str, known: Collection[str]) -> str | None:
    name = name.removesuffix("_score").removeprefix("neg_")
    if (synonym := _SYNONYMS.get(name, name)) in known:
        return synonym
    return next((other for other in known if _is_slip(name, other)), None)


def _is_slip(name: str, other: str) -> bool:
    ours, theirs = (
        re.findall("[a-z]+|[0-9]+", text.removesuffix("_score")) for text in (name, other)
    )
    if "".join(ours) == "".join(theirs):
        return True
    return len(ours) == len(theirs) and all(map(_is_same_word, ours, theirs))


def _is_same_word(word: str, other: str) -> bool:
    swaps = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
    if word == other or (word.isalpha() and other in swaps):
        return True
    is_long = len(other) >= _MIN_LETTERS and abs(len(word) - len(other)) <= 1
    return is_long and SequenceMatcher(None, word, other).ratio() >= _MIN_LIKENESS
