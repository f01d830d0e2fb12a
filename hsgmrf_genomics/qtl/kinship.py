"""The kinship of a population that was bred from known founders.

Relatives are alike on all chromosomes. Others are alike on one or two by chance, which is the very
evidence for QTL, and a kinship that held it would take them up. A scan of single loci leaves out
a chromosome for that reason. A fit of all loci cannot, and keeps instead only the likeness that
is lost when the individuals are shuffled on each chromosome.
"""

import numpy as np
import pandas as pd

from hsgmrf_genomics.graph import ADDITIVE
from hsgmrf_genomics.model.threads import one_blas_thread
from hsgmrf_genomics.qtl.design import Design

_SHUFFLES = 3
_FALSE_RELATIVES = 0.1
_ROUNDING = 1e-9


def family_kinship(design: Design) -> pd.DataFrame | None:
    """Of close relatives and of wider structure. None if the chromosomes show neither."""
    ids = design.dosage.index.sort_values()  # the same shuffles in any order of the rows
    with one_blas_thread():
        whole, shuffled = _likeness(design, ids)
        related = np.where(_are_close(whole, shuffled), whole, _structure(whole, shuffled))
        sizes, axes = np.linalg.eigh(related)
        if not (kept := sizes > _ROUNDING * whole.trace()).any():
            return None
        root = axes[:, kept] * np.sqrt(sizes[kept] / whole.diagonal().mean())
        return pd.DataFrame(root @ root.T, ids, ids)


def _likeness(design: Design, ids: pd.Index) -> tuple[np.ndarray, list[np.ndarray]]:
    """Summed over the genome, as it is and after each shuffle."""
    rows, rng = design.dosage.index.get_indexer(ids), np.random.default_rng(0)
    chrom = design.loci["chrom"].where((design.columns["kind"] == ADDITIVE).to_numpy())
    whole, *shuffled = np.zeros((1 + _SHUFFLES, len(ids), len(ids)))
    for name in sorted(chrom.dropna().unique()):
        values = design.dosage.loc[:, (chrom == name).to_numpy()].to_numpy(float)[rows]
        values -= values.mean(axis=0)
        whole += (alike := values @ values.T)
        for each in shuffled:
            order = rng.permutation(len(ids))
            each += alike[np.ix_(order, order)]
    return whole, shuffled


def _structure(whole: np.ndarray, shuffled: list[np.ndarray]) -> np.ndarray:
    """The leading eigenvalues' excess over chance (Horn 1965, Psychometrika 30:179)."""
    sizes, axes = np.linalg.eigh(whole)
    excess = sizes - np.mean([np.linalg.eigvalsh(each) for each in shuffled], axis=0)
    kept = np.logical_and.accumulate(excess[::-1] > 0)[::-1]
    return axes[:, kept] * excess[kept] @ axes[:, kept].T


def _are_close(whole: np.ndarray, shuffled: list[np.ndarray]) -> np.ndarray:
    """The most alike pairs, of which chance accounts for a small share."""
    is_pair = np.tri(len(whole), k=-1, dtype=bool)
    found = np.sort(whole[is_pair])
    as_alike = [len(found) - np.searchsorted(np.sort(each[is_pair]), found) for each in shuffled]
    by_chance = 1 + np.mean(as_alike, axis=0)
    enough = by_chance <= _FALSE_RELATIVES * np.arange(len(found), 0, -1)
    close = is_pair & (whole >= found[enough].min(initial=np.inf))
    return close | close.T
