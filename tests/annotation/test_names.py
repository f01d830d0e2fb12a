import pandas as pd
import pytest

from hsgmrf_genomics import InputError
from hsgmrf_genomics.annotation.names import GeneIndex

GENES = pd.DataFrame(
    {"chrom": 1, "start": 1, "end": 9, "gene_id": list("ABCD"), "name": ["sigY", "dl", "Dl", "nan"]}
)
SYNONYMS = pd.DataFrame(
    {
        "locus": ["A", "B", "E"],
        "name": ["sigY", "dl", "new"],
        "names": ["yxlB;both", "both, sigY", ""],
    }
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SIGY_at", ("A", "name", ("B",))),
        ("YXLB_r_at", ("A", "synonym", ())),
        ("dl", ("B", "name", ())),
        ("Dl", ("C", "name", ())),
        ("DL", ("", "ambiguous", ("B", "C"))),
        ("both", ("", "ambiguous", ("A", "B"))),
        ("new", ("E", "name", ())),
        ("absent", ("", "none", ())),
    ],
)
def test_matches(name, expected):
    assert GeneIndex(GENES, SYNONYMS).match(name) == expected


def test_operons_go_through_synonyms_and_skip_ambiguous_names():
    operons = pd.DataFrame({"operon": ["one", "two"], "genes": ["yxlB;dl;both", "sigY"]})
    index = GeneIndex(GENES, SYNONYMS, operons)
    assert index.annotate(["SIGY_at", "B", "Dl"])["operons"].tolist() == [
        ("one", "two"),
        ("one",),
        (),
    ]
    assert index.operon_sizes.to_dict() == {"one": 2, "two": 1}
    assert index.unplaced == ["both"]


def test_a_probe_of_several_genes_is_ambiguous():
    probes = pd.DataFrame({"Probe Set ID": ["1_at", "2_s_at"], "Gene Symbol": ["A", "A /// B"]})
    index = GeneIndex(synonyms=probes)
    assert [index.match(name).gene_id for name in ("1_at", "2_s_at")] == ["A", ""]


def test_a_table_without_genes_is_refused():
    with pytest.raises(InputError, match="needs a column 'gene_id' or 'gene'"):
        GeneIndex(operons=pd.DataFrame({"operon": ["one"], "x": ["a"]}))
