import pandas as pd
import pytest

from hsgmrf_genomics.qtl.regions import place_regions

LOCI = pd.DataFrame(
    [
        ("a", "2", 0, 100, True),
        ("b", "2", 10, 500, True),
        ("c", "2", 20, 300, True),
        ("grid", "2", 28, None, False),
        ("d", "2", 30, 900, True),
        ("tied", "2", 30, 1100, True),
        ("alone", "10", 5, None, True),
    ],
    columns=["name", "chrom", "cM", "bp", "is_marker"],
).astype({"bp": "Int64"})
EVIDENCE = dict.fromkeys(["effect", "probability", "lower", "upper", "variance_explained"], 0.5)


def place(*runs, loci=LOCI):
    rows = [(run[0], run[-1], run[0], tuple(run)) for run in runs]
    regions = pd.DataFrame(rows, columns=["first", "last", "peak", "members"])
    return place_regions(regions.assign(**EVIDENCE), loci)


@pytest.mark.parametrize(
    ("members", "extent"),
    [
        (["a"], [0, 5, 100, 200]),
        (["b", "c"], [5, 24, 200, 640]),
        (["grid"], [24, 29, 640, 840]),
        (["d"], [29, 30, 840, 1100]),
    ],
    ids=["end of chromosome", "bp out of order", "bp interpolated", "tied in cM"],
)
def test_a_region_reaches_halfway_to_its_neighbours(members, extent):
    assert place(members).loc[0, ["start", "end", "start_bp", "end_bp"]].tolist() == extent


def test_a_pseudomarker_is_named_by_the_nearest_marker():
    assert place(["grid"]).loc[0, ["peak", "peak_marker"]].tolist() == [28, "d"]


def test_regions_are_numbered_in_map_order_with_bp_where_known():
    regions = place(["alone"], ["b"])
    assert regions[["region", "chrom"]].to_numpy().tolist() == [[1, "2"], [2, "10"]]
    assert regions["start_bp"].isna().tolist() == [False, True]
    assert "start_bp" not in place(["b"], loci=LOCI.assign(bp=None))


def test_no_regions_is_an_empty_table_with_the_same_columns():
    assert list(place()) == list(place(["b"]))
