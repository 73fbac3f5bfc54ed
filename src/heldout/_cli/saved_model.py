"""What the commands that use a saved model share."""

from typing import TYPE_CHECKING

from heldout._cli.options import ListFlag, Values
from heldout._util.errors import InputError

if TYPE_CHECKING:
    from heldout._run.delivered import DeliveredModel

TRUST = ListFlag(
    "--trust",
    "NAME",
    "Allow the saved model to load this code: a package, a module.Class, a file.py or a "
    "file.py:Class.",
)


def load_model(values: Values) -> "DeliveredModel":
    from heldout._run.run import Run
    from heldout._studies.registry import load

    run = load(values["folder"], trust=values.get("trust", []))
    if not isinstance(run, Run):
        raise InputError(f"{values['folder']} holds no model. Name a folder from `evaluate -o`.")
    return run.model
