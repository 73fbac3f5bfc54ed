import sys

import pytest

import heldout as ho
from heldout._run.saving.trust import Trust

SOURCE = """
from json import JSONEncoder, dumps
import string as letters

class Own(JSONEncoder):
    def double(self, x):
        return 2 * x

def helper(x):
    return x
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    for name in ("shop", "shopping"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("")
        (tmp_path / name / "parts.py").write_text(SOURCE)
        (tmp_path / name / "__main__.py").write_text("def run(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("shop")]:
        del sys.modules[name]


@pytest.mark.parametrize("entry", ["shop", "shop.parts"])
def test_a_package_covers_what_it_defines(package, entry):
    Trust([entry]).require(["shop.parts.Own", "shop.parts.Own.double", "shop.parts.helper"])
    assert "shop.parts" in sys.modules


@pytest.mark.parametrize(
    "name",
    [
        *("shop.parts.dumps", "shop.parts.JSONEncoder", "shop.parts.letters"),
        *("shop.parts.Own.encode", "shop.parts.Own.__class__"),
        *("shop.__main__.run", "shopping.parts.Own"),
    ],
)
def test_a_package_covers_nothing_else(package, name):
    with pytest.raises(ho.InputError, match=f"holds '{name}'"):
        Trust(["shop"]).require(["shop.parts.Own", name])
    assert not {"shop.__main__", "shopping"} & set(sys.modules)


def test_nothing_is_imported_while_anything_is_untrusted(package):
    with pytest.raises(ho.InputError):
        Trust(["shop"]).require(["shop.parts.Own", "shopping.parts.Own"])
    assert "shop" not in sys.modules


@pytest.mark.parametrize(
    "name",
    [
        "sklearn.gaussian_process.tests._mini_sequence_kernel.MiniSeqKernel",
        "sklearn.pipeline.Parallel",
        "sklearn.tree._export.export_graphviz",
        "sklearn.datasets._base.load_files",
        "numpy.load",
    ],
)
def test_only_the_parts_of_models_are_known_in_scikit_learn(name):
    Trust([]).require(["sklearn.metrics._ranking.roc_auc_score"])
    before = set(sys.modules)
    with pytest.raises(ho.InputError, match="loading it runs that code"):
        Trust([]).require([name])
    assert set(sys.modules) == before


def test_a_file_covers_what_it_defines(package):
    (file := package / "shop_file.py").write_text(SOURCE)
    Trust([str(file)]).require(["shop_file.Own", "shop_file.helper"])
    with pytest.raises(ho.InputError, match="holds 'shop_file.helper'"):
        Trust([f"{file}:Own"]).require(["shop_file.Own", "shop_file.helper"])
