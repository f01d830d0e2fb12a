"""The benchmark's scores, on cases small enough to work out on paper."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.qtl import peers, report, scoring, store
from benchmarks.qtl.designs import QTL, Replicate, simulate

PAIR = (QTL("1", (10.0,)), QTL("1", (30.0,)))


def regions(*rows: tuple[str, float, float]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=scoring.REGION_COLUMNS)


def trait(index: int = 0, qtl: tuple[QTL, ...] = PAIR) -> Replicate:
    y, truth = np.array([-2.0, 2.0]), np.array([-1.0, 1.0])
    return Replicate("d", "tune", index, "f2", np.ones((2, 1)), pd.DataFrame(), y, truth, qtl)


def test_a_region_needs_the_right_chromosome_and_includes_its_ends() -> None:
    counts = scoring.count_regions(regions(("1", 4, 10), ("2", 25, 35), ("1", 31, 33)), PAIR)
    assert (counts["found"], counts["false"], counts["total_width"]) == (1, 2, 18)


def test_one_region_claims_one_qtl_in_strict_power() -> None:
    counts = scoring.count_regions(regions(("1", 0, 40)), PAIR)
    assert (counts["found"], counts["matched"]) == (2, 1)


def test_strict_power_finds_the_best_assignment() -> None:
    assert scoring.count_regions(regions(("1", 0, 40), ("1", 5, 15)), PAIR)["matched"] == 2


def test_a_cluster_counts_once_and_background_only_makes_a_region_true() -> None:
    qtl = [QTL("1", (10.0, 12.0, 14.0)), QTL("2", (50.0,), counts=False)]
    called = regions(("1", 9, 10), ("1", 10.5, 11.5), ("1", 14, 20), ("2", 45, 55))
    counts = scoring.count_regions(called, qtl)
    assert [counts[name] for name in ("qtl", "found", "matched", "false")] == [1, 1, 1, 1]


def test_error_ignores_the_mean_and_is_relative_to_the_trait() -> None:
    assert scoring.value_error(trait(), np.array([4.0, 6.0])) == 0
    assert scoring.value_error(trait(), np.array([7.0, 7.0])) == 0.25
    with pytest.raises(ValueError, match="each individual"):
        scoring.value_error(trait(), np.zeros((2, 1)))


def test_false_regions_are_pooled_and_the_trait_is_the_unit() -> None:
    called = [regions(("1", 9, 11), ("1", 29, 31), ("1", 8, 12)), regions(("2", 0, 8))]
    scores = pd.DataFrame(scoring.score(trait(i), "a", r) for i, r in enumerate(called))
    # Residuals are ∓3/4 over a mean of 2 regions.
    assert scoring.estimate(scores, "false_share") == pytest.approx((0.25, 0.375))
    assert scoring.estimate(scores, "power") == pytest.approx((0.5, 0.5))
    assert scoring.estimate(scores, "width").value == 4


def test_no_signal_traits_count_once_however_many_regions() -> None:
    called = [regions(("1", 0, 1), ("2", 0, 1)), regions(), regions(), regions()]
    scores = pd.DataFrame(scoring.score(trait(i, ()), "a", r) for i, r in enumerate(called))
    assert scoring.estimate(scores, "null_rate") == pytest.approx((0.25, 0.25))
    assert np.isnan(scoring.estimate(scores, "power").value)


def test_differences_pair_the_traits_that_both_methods_have() -> None:
    errors = [("a", 0, 0.1), ("a", 1, 0.5), ("a", 2, 9.0), ("b", 1, 0.8), ("b", 0, 0.2)]
    scores = pd.DataFrame(scoring.score(trait(i), m, None, e) for m, i, e in errors)
    assert scoring.difference(scores, "a", "b", "error") == pytest.approx((-0.2, 0.1))
    line = report.markdown(scoring.paired(scores, "a", "b")).splitlines()[-1]
    assert line == "| d | a − b | 2 |  |  |  |  |  | -0.2000 ± 0.1000 |"


def test_a_result_is_reused_only_for_the_same_data_and_script(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(store, "FOLDER", tmp_path_factory.mktemp("results"))
    replicate = simulate("ril150_single", "tune", 0)
    row = {"index": "0", "fingerprint": peers.fingerprint(replicate)}
    store.keep(replicate, row)
    assert peers.kept(simulate("ril150_single", "tune", 0)) == row
    assert peers.kept(replace(replicate, y=replicate.y + 0.001)) is None
    monkeypatch.setattr(peers, "_script", lambda: "edited")
    assert peers.kept(replicate) is None
