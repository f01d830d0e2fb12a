"""A small run of each adapter from files, in which a user's names are hostile ones."""

import os
import shutil
import warnings
from functools import cache

import pytest
from report_cases import CASES

from hsgmrf_genomics import ConvergenceWarning


@pytest.fixture(scope="session")
def run_of(tmp_path_factory):
    """The result of a named case and the folder that it was written to. Each is run once."""

    @cache
    def run(case):
        folder = tmp_path_factory.mktemp("case")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            result = CASES[case](folder)
        result.write(folder / "out")
        return result, folder / "out"

    return run


@pytest.fixture(scope="session")
def program():
    """The path of a program that a test needs. CI must have it."""

    def find(*names):
        for path in filter(None, map(shutil.which, names)):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]}")

    return find
