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
