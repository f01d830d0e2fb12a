import numpy as np
import pandas as pd
import pytest

from hsgmrf_genomics import InputError
from hsgmrf_genomics.qtl.probabilities import ProbabilityCross

LOCI = pd.DataFrame({"marker": ["m1", "c1.loc5", "x1"], "chrom": ["1", "1", "X"], "cM": [0, 5, 0]})
# A female, a female of the reverse cross and a male: (individuals, genotypes, loci).
AUTOSOME = np.array([[[1, 0.7], [0, 0.2], [0, 0.1]]] * 2 + [[[0, 0], [0, 0.5], [1, 0.5]]])
X = np.array([[0.9, 0.1, 0, 0, 0, 0], [0, 0, 0.2, 0.8, 0, 0], [0, 0, 0, 0, 0.3, 0.7]])[..., None]


def build(autosome=AUTOSOME, x=X, cross_type="f2", loci=LOCI):
    pheno = pd.DataFrame({"y": [3.0, 1.0, 9.0]}, index=["c", "a", "other"])
    given = {"1": autosome, "X": x}
    return ProbabilityCross.of(cross_type, given, individuals=list("abc"), loci=loci, pheno=pheno)


def test_dosages_groups_and_phenotypes():
    cross = build()
    design = cross.design(step=0)
    np.testing.assert_allclose(design.dosage, [[-1, -0.6, -0.9], [-1, -0.6, 0.8], [1, 0.5, 0.4]])
    assert design.loci["is_marker"].tolist() == [True, False, True]
    assert design.covariates.to_dict("list") == {"female with pgm 1": [0, 1, 0], "male": [0, 0, 1]}
    np.testing.assert_array_equal(cross.phenotypes["y"], [1, np.nan, 3])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cross_type": "bc"}, "have the shape"),
        ({"autosome": AUTOSOME * 2}, "do not sum to 1"),
        ({"autosome": AUTOSOME * np.nan}, "are missing"),
        ({"x": np.full_like(X, 1 / 6)}, "mix the genotypes"),
        ({"loci": LOCI.assign(cM=[5, 0, 0])}, "not in the order"),
    ],
)
def test_what_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        build(**change)
