"""Opening a stored result of any kind."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from heldout._results.base import StudyResult, restore
from heldout._run.run import Run
from heldout._store.folder import StoredFolder, damaged
from heldout._studies.check.result import Checkup
from heldout._studies.curve.result import LearningCurve
from heldout._studies.lesion.result import LesionStudy
from heldout._studies.permutation.result import PermutationTest
from heldout._studies.rank.result import Ranking
from heldout._studies.resources.result import ResourceStudy
from heldout._studies.simulation.result import Simulation
from heldout._util.errors import HeldoutError, InputError, describe_error

_RESULTS: tuple[type[StudyResult], ...] = (
    Run,
    Checkup,
    LearningCurve,
    LesionStudy,
    ResourceStudy,
    Simulation,
    PermutationTest,
    Ranking,
)
KINDS = {result._kind: result for result in _RESULTS}


def load(folder: str | PathLike[str], *, trust: str | type | Sequence[str | type] = ()) -> Any:
    """The result that `out=`, `-o` or `save` wrote. Loading runs no code from the folder.

    A model that holds classes from outside scikit-learn opens only if `trust` lists each, as the
    class itself, as "module.Class" or as "file.py:Class".
    """
    if trust and isinstance(trust, bool):
        raise InputError("trust takes the classes that you trust, as in trust=[MyModel].")
    trusted = [trust] if isinstance(trust, str | type) else list(trust or ())
    stored = StoredFolder.open(Path(folder), trusted)
    try:
        if (kind := stored.manifest["kind"]) not in KINDS:
            raise InputError(
                f"{folder} holds a result of the kind {kind!r}, which this heldout does not know. "
                "Upgrade to a newer heldout."
            )
        return restore(KINDS[kind], stored)
    except HeldoutError:
        raise
    except Exception as error:
        raise damaged(stored.path, f"it cannot be understood ({describe_error(error)})") from error
