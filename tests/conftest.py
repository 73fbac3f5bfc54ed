import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
