import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# With this many libraries loaded, each full collection is slow.
gc.set_threshold(50_000, 20, 100)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A test that reads any other file of the reference data fails by itself if that file is absent.
REFERENCE_PARTS = ("files", "reference/expected.json", "pitfalls/expected.json")
WITHOUT_PLOTS = ("engine/", "run/saving/", "store/", "studies/test_studies_everywhere.py")


def pytest_addoption(parser):
    parser.addoption(
        "--update-manual", action="store_true", help="rewrite the output that the manual quotes"
    )
    parser.addoption(
        "--fail-on-deprecation",
        action="store_true",
        help="fail a test in which heldout calls something deprecated",
    )


def pytest_configure(config):
    if config.getoption("--fail-on-deprecation"):
        from tests.support.deprecations import FailOnDeprecation

        config.pluginmanager.register(FailOnDeprecation())


def pytest_sessionstart():
    """Reference data that is asked for must be there: its tests are never skipped in silence."""
    if (folder := os.environ.get("HELDOUT_REFERENCE_DATA")) is None:
        return
    absent = [part for part in REFERENCE_PARTS if not (folder and Path(folder, part).exists())]
    if absent:
        raise pytest.UsageError(
            f"HELDOUT_REFERENCE_DATA is {folder!r}, which lacks {', '.join(absent)}. "
            "Correct it, or unset it to skip the tests that need that data."
        )


@pytest.fixture(autouse=True)
def plots_only_where_tested(request, monkeypatch):
    """Drawing takes most of a save's time. These tests' reports are written without the plots."""
    if request.path.relative_to(Path(__file__).parent).as_posix().startswith(WITHOUT_PLOTS):
        monkeypatch.setattr("heldout._render.page.draw_svg", lambda draw, prefix: None)


@pytest.fixture(scope="module", autouse=True)
def rewind(request):
    """Puts a module's random generators back to where its import left them."""
    values = vars(request.module).values()
    generators = [one.bit_generator for one in values if isinstance(one, np.random.Generator)]
    states = [one.state for one in generators]

    def to_import():
        for one, state in zip(generators, states, strict=True):
            one.state = state

    return to_import


@pytest.fixture(autouse=True)
def same_draws_in_any_order(rewind):
    """Otherwise a test's data would depend on which tests its worker ran before."""
    rewind()
    yield
    # A module's fixture may draw before the next test starts.
    rewind()


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's data and right answers."""
    folder = os.environ.get("HELDOUT_REFERENCE_DATA")
    if not folder:
        pytest.skip("HELDOUT_REFERENCE_DATA is not set")
    return Path(folder)


@dataclass(frozen=True)
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def cli():
    """Runs the command line in this process. An exception that would show a traceback is raised."""
    from click.testing import CliRunner

    from heldout._cli.main import main

    def run(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        return Finished(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture(scope="module")
def client():
    """A real Dask cluster on loopback."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"allowed_failures": 0, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
