import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data sets, which is not part of the repository."""
    folder = os.environ.get("HSGMRF_DATA")
    if not folder:
        pytest.skip("set HSGMRF_DATA to the folder of real data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def rscript():
    """Run R code with command-line arguments and return what it prints."""
    if not shutil.which("Rscript"):
        if os.environ.get("CI"):
            pytest.fail("CI must run the R tests, but Rscript is not installed")
        pytest.skip("needs R")

    def run(code, *arguments):
        command = ["Rscript", "--vanilla", "-", *map(str, arguments)]
        done = subprocess.run(command, input=code, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
