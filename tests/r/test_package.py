import os
import re

# Debian does not have qtl2. Its tests run in .ci/r-current.
SKIPPABLE = "qtl2"


def test_r_cmd_check_passes_with_the_examples_and_testthat(project, run, r_environment, tmp_path):
    options = {"cwd": tmp_path, "env": r_environment | {"_R_CHECK_FORCE_SUGGESTS_": "false"}}
    run("R", "CMD", "build", project / "rbridge", **options)
    log = run("R", "CMD", "check", "--no-manual", *tmp_path.glob("*.tar.gz"), **options)
    assert re.search(r"^Status: (OK|\d+ NOTEs?)$", log, re.M), log

    tests = (tmp_path / "hsgmrf.Rcheck/tests/testthat.Rout").read_text()
    assert re.search(r"FAIL 0 \| WARN 0 \| SKIP \d+ \| PASS [1-9]", tests), tests
    if os.environ.get("CI"):
        reasons = re.findall(r"^[•*] (.*)", tests, re.M)
        assert all(SKIPPABLE in reason for reason in reasons), tests
