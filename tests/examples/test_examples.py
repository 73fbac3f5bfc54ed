import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    def run(name):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [name])
        defined = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return defined, pyplot.gcf().axes

    yield run
    pyplot.close("all")


def test_the_polynomial_overfits_then_fits_then_underfits(run_example):
    example, (*fits, errors) = run_example("polynomial_penalty")
    assert [ax.get_title() for ax in fits] == ["ln λ = -∞", "ln λ = -18", "ln λ = 0"]
    x, y = example["sample"]()
    assert x == pytest.approx(np.arange(10) / 9)
    free, tamed, flat = (example["errors"](x, y, p) for p in (0, np.exp(-18), 1))
    assert free[0] == pytest.approx(0, abs=1e-6)
    assert 0.3 < tamed[1] < 0.8 * min(free[1], flat[1])

    ln_penalty, training = errors.lines[0].get_data()
    true = errors.lines[1].get_ydata()
    assert ln_penalty / np.log(2) == pytest.approx(np.arange(-30, 31))
    assert np.all(np.diff(training) > 0)
    assert -18 < ln_penalty[true.argmin()] < 0

    # Summed squared error, unscaled powers and a penalised intercept, solved directly.
    powers = np.vander(x, 10, increasing=True)
    coefficients = np.linalg.solve(powers.T @ powers + np.eye(10), powers.T @ y)
    at, drawn = fits[2].lines[1].get_data()
    assert drawn == pytest.approx(np.polynomial.polynomial.polyval(at, coefficients))


def test_selection_finds_skill_in_noise_only_outside_the_folds(run_example, capsys):
    _, (ax,) = run_example("selection_leak")
    leaked, honest = (bar.get_segments()[0][:, 0] for bar in ax.collections)
    assert leaked[0] > 0.75
    assert honest[0] < 0.5 < honest[1]
    assert "selected inside the folds" in capsys.readouterr().out
