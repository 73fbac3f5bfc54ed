"""How an estimator of heldout's own is stored and exported, wherever it sits in a model."""

from typing import Any, ClassVar, Self

from sklearn.ensemble import VotingClassifier
from sklearn.preprocessing import LabelEncoder
from sklearn.utils import Bunch

from heldout._util.types import Array, Estimator


class Wrapper:
    """A part of a model that heldout supplies. No folder and no export names its class.

    A folder holds `stored_as` and `stored_state()`, and both are then part of the stored format.
    The state may hold anything that can be stored, including other estimators and wrappers.
    List each subclass in `_run/saving/wrappers.py`.
    """

    stored_as: ClassVar[str]

    def stored_state(self) -> dict[str, Any]:
        """Raises `HeldoutError` with the reason, if it cannot be stored."""
        return dict(vars(self))

    @classmethod
    def from_stored_state(cls, state: dict[str, Any]) -> Self:
        wrapper = cls.__new__(cls)
        vars(wrapper).update(state)
        return wrapper

    def to_sklearn(self) -> Estimator:
        """A fitted equivalent that is not heldout's. Any wrappers inside it are exported in turn.

        Raises `HeldoutError` with the reason, if there is none.
        """
        raise NotImplementedError


def with_labels(classifier: Estimator, labels: Array) -> VotingClassifier:
    """A fitted classifier of the codes 0, 1, ... as one that predicts the most probable label."""
    voting = VotingClassifier([("model", classifier)], voting="soft")
    voting.le_ = LabelEncoder()
    voting.le_.classes_ = voting.classes_ = labels
    voting.estimators_, voting.named_estimators_ = [classifier], Bunch(model=classifier)
    return voting
