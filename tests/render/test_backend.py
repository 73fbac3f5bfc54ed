import os
import subprocess
import sys

import pytest

DRAW = """
import os
from heldout._render.svg import draw_svg
print("<path" in draw_svg(lambda ax: ax.plot([1, 2]), "p").markup, os.environ["MPLBACKEND"])
import matplotlib
print(matplotlib.get_backend(auto_select=False))
"""


@pytest.mark.parametrize(("backend", "kept"), [("not installed", "None"), ("qtagg", "qtagg")])
def test_pictures_are_drawn_whatever_the_backend_which_stays_the_users(backend, kept):
    environment = os.environ | {"MPLBACKEND": backend}
    done = subprocess.run([sys.executable, "-c", DRAW], env=environment, capture_output=True)
    assert done.stdout.decode().splitlines() == [f"True {backend}", kept]


def test_a_report_of_curves_is_written_from_a_notebooks_shell(tmp_path):
    scores = "[[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.3, 0.3, 0.4]] * 9"
    code = f"import heldout; heldout.score([0, 1, 2] * 9, {scores}, out='run')"
    environment = os.environ | {"MPLBACKEND": "not installed"}
    subprocess.run([sys.executable, "-c", code], env=environment, cwd=tmp_path, check=True)
    assert "ROC curves" in (tmp_path / "run" / "report.html").read_text()
