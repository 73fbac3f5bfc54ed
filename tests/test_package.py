import ast
import subprocess
import sys
from pathlib import Path

import pytest

import heldout as ho

HEAVY = {"matplotlib", "pandas", "pyarrow", "rich", "scipy", "sklearn"}


def test_every_public_name_loads_and_is_declared_for_type_checkers():
    tree = ast.parse(Path(ho.__file__).read_text())
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    declared = {name.name for node in imports for name in node.names}
    assert set(ho.__all__) <= declared
    assert all(getattr(ho, name).__doc__ for name in ho.__all__)


@pytest.mark.parametrize(
    "code",
    [
        "import heldout.metrics",
        "from heldout._cli.main import main; main(['--help'], standalone_mode=False)",
    ],
)
def test_starting_up_loads_nothing_heavy(code):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert not HEAVY & set(loaded.splitlines()[-1].split())


def test_every_kind_of_result_and_error_can_be_named():
    from heldout._studies.registry import KINDS

    assert all(getattr(ho, kind.__name__) is kind for kind in KINDS.values())
    assert isinstance(ho.kfold(3), ho.Plan)
    assert issubclass(ho.ModelError, ho.HeldoutError)
    with pytest.raises(ho.InputError):
        ho.kfold(1)
