"""Backcrossing to parent A for s generations, then selfing: R/qtl's BCsFt."""

import re
from dataclasses import dataclass

import numpy as np

from hsgmrf_genomics.qtl.inheritance import Inheritance

_NAME = re.compile(r"(?:bc(\d{1,2}))?(?:f(\d{1,2}))?")
# The four haplotypes of two loci, and the copies of B that each pair of them has at either locus.
_HAPLOTYPES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
_COPIES = _HAPLOTYPES[:, None] + _HAPLOTYPES


@dataclass(frozen=True, kw_only=True)
class Advanced(Inheritance):
    """Exact for two loci. Beyond two, the genotypes along a chromosome are taken to be Markov."""

    backcrosses: int
    selfings: int

    @property
    def initial(self) -> np.ndarray:
        return self._joint(np.zeros(1))[0].sum(axis=1)

    def transitions(self, accumulated: np.ndarray) -> np.ndarray:
        return self._joint(accumulated) / self.initial[:, None]

    def correlation(self, per_meiosis: np.ndarray) -> np.ndarray:
        centred = np.arange(self.n_states) - self.initial @ np.arange(self.n_states)
        return self._joint(per_meiosis) @ centred @ centred / (self.initial @ centred**2)

    def _joint(self, fractions: np.ndarray) -> np.ndarray:
        """(intervals, genotype at one locus, genotype at the next)."""
        gametes = _gametes(fractions)
        pairs = np.zeros((len(fractions), 4, 4))
        pairs[:, 0, 3] = 1
        for _ in range(self.backcrosses):
            pairs = np.einsum("iab,iabg,h->igh", pairs, gametes, np.eye(4)[0])
        for _ in range(self.selfings):
            pairs = np.einsum("iab,iabg,iabh->igh", pairs, gametes, gametes)
        has = _COPIES[..., None] == np.arange(self.n_states)
        return np.einsum("iab,abx,aby->ixy", pairs, has[:, :, 0], has[:, :, 1])


def advanced_cross(name: str) -> Advanced | None:
    """The design that a name such as bc2, f3 or bc1f4 stands for, if it is one."""
    if not (match := _NAME.fullmatch(name)):
        return None
    s, t = (int(number or 0) for number in match.groups())
    # With no backcross, the first filial generation is the hybrid itself.
    selfings = t if s else t - 1
    if s + selfings < 2:  # a backcross and an F2 go by their own names
        return None
    return Advanced(3 if selfings else 2, backcrosses=s, selfings=selfings)


def bcsft_name(s: int, t: int) -> str:
    """The name of the design with R/qtl's scheme (s, t)."""
    return "bc" if (s, t) == (1, 0) else f"bc{s}" * bool(s) + f"f{t}" * bool(t)


def _gametes(fractions: np.ndarray) -> np.ndarray:
    """(intervals, one haplotype, the other, the haplotype that is passed on)."""
    a, b, is_haplotype = *np.indices((4, 4)), np.eye(4)
    whole = is_haplotype[a] + is_haplotype[b]
    recombined = is_haplotype[(a & 2) + (b & 1)] + is_haplotype[(b & 2) + (a & 1)]
    r = fractions[:, None, None, None]
    return ((1 - r) * whole + r * recombined) / 2
