import ast
import re
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import pytest

import heldout as ho
from heldout._studies import registry

HEAVY = {"matplotlib", "pandas", "pyarrow", "rich", "scipy", "sklearn"}


def test_every_public_name_loads_and_is_declared_for_type_checkers():
    trees = [ast.parse(Path(module.__file__).read_text()) for module in (ho, registry)]
    names = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.alias))
    # A type checker exports only what is imported as itself.
    declared = {name.name for name in names if name.asname == name.name}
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
    for study in registry.STUDIES:
        result_class = getattr(ho, study.result)
        assert issubclass(result_class, ho.StudyResult)
        assert result_class._kind == study.kind
        assert get_type_hints(getattr(ho, study.function))["return"] is result_class
    assert isinstance(ho.kfold(3), ho.Plan)
    assert issubclass(ho.ModelError, ho.HeldoutError)
    with pytest.raises(ho.InputError):
        ho.kfold(1)


def test_load_is_declared_to_return_each_kind_of_result():
    declared = re.findall(r"\w+", registry._AnyResult)
    assert set(declared) == {study.result for study in registry.STUDIES}


def test_load_imports_only_the_study_that_the_folder_holds():
    folder = Path(__file__).parent / "stored" / "format-1" / "curve"
    code = "import heldout, sys; str(heldout.load(sys.argv[1])); print(*sys.modules)"
    command = [sys.executable, "-c", code, str(folder)]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    studies = {name.split(".")[2] for name in loaded if name.startswith("heldout._studies.")}
    assert studies == {"registry", "conditions", "curve"}
    assert not {"sklearn", "matplotlib", "heldout._engine", "heldout._run"} & set(loaded)
