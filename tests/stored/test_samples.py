"""What any release stored still opens, whole."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn

import heldout as ho
from heldout._store.folder import FORMAT
from heldout._studies.registry import STUDIES

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
SAMPLES = [path.parent for folder in FORMATS for path in sorted(folder.glob("*/run.json"))]
NEW_ROWS = [path for folder in FORMATS for path in sorted(folder.glob("*-new-rows.csv"))]
STORAGE_KEYS = {"format", "written_by", "kind", "details", "files"}


def manifest(folder):
    return json.loads((folder / "run.json").read_text())


def assert_contains(found, stored):
    """Later releases may add keys, and may change no value."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_contains(found[key], value)
    elif isinstance(stored, list):
        for pair in zip(found, stored, strict=True):
            assert_contains(*pair)
    else:
        assert found == (pytest.approx(stored, rel=1e-12) if isinstance(stored, float) else stored)


def test_todays_format_has_a_sample_of_every_kind():
    own = [manifest(folder) for folder in SAMPLES]
    kinds = {stored["kind"] for stored in own if stored["format"] == FORMAT}
    assert kinds == {study.kind for study in STUDIES}


@pytest.mark.parametrize("folder", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_sample_opens_with_the_numbers_that_it_reported(folder):
    result = ho.load(folder)
    reported = {key: value for key, value in manifest(folder).items() if key not in STORAGE_KEYS}
    assert_contains(result.to_dict(), reported)
    assert str(result)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
def test_a_samples_predictions_come_back(folder):
    expected = pd.read_csv(folder / "binary-predictions.csv")
    found = ho.load(folder / "binary").predictions
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False)


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize("path", NEW_ROWS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_samples_model_predicts_as_it_did(path):
    run = ho.load(path.with_name(path.name.removesuffix("-new-rows.csv")))
    stored, own = run.provenance["versions"]["scikit-learn"], sklearn.__version__
    if [int(n) for n in own.split(".")[:2]] < [int(n) for n in stored.split(".")[:2]]:
        pytest.skip(f"the model was stored by scikit-learn {stored}, which is newer than {own}")
    rows = pd.read_csv(path)
    if run.task == "regression":
        bounds = run.model.predict_interval(rows.drop(columns=["low", "high"]).to_numpy())
        np.testing.assert_allclose(bounds, rows[["low", "high"]])
        return
    np.testing.assert_allclose(run.model.predict_proba(rows)[:, 0], rows.score)
    assert run.model.predict(rows).tolist() == rows.prediction.tolist()


def test_what_a_first_release_sample_had_not_computed_agrees_with_what_it_reported():
    run = ho.load(FORMATS[0] / "binary")
    for metric in ("f1", "average_precision"):
        own, baseline = (run.estimate(metric, model).value for model in ("linear", "baseline"))
        assert run.compare("linear", "baseline", metric).difference == pytest.approx(own - baseline)
    curve = run.precision_recall("linear")
    area = np.diff(curve.recall, prepend=0) @ curve.precision
    assert area == pytest.approx(run.estimate("average_precision", "linear").value)
