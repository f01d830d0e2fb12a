import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def project():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def run():
    """Run a command to its end, and return all that it printed."""

    def run(*command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, text=True, timeout=600, check=False, **pipes, **options)
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run


@pytest.fixture(scope="session")
def r_environment(rscript, project, tmp_path_factory):
    """Variables under which R installs into a library of its own and uses this Python."""
    library = tmp_path_factory.mktemp("library")
    return os.environ | {
        "R_LIBS": str(library),
        "RETICULATE_PYTHON": sys.executable,
        "R_PROFILE_USER": str(project / "tests/r/offline.Rprofile"),
    }
