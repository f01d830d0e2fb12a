"""The four-way cross (A × B) × (C × D), with R/qtl's codes. Its states are AC, BC, AD and BD."""

from dataclasses import dataclass

import numpy as np

from hsgmrf_genomics.qtl.inheritance import Inheritance

FOUR_WAY = "4way"
CONTRASTS = {"B-A": np.array([-0.5, 0.5, -0.5, 0.5]), "D-C": np.array([-0.5, -0.5, 0.5, 0.5])}
# The states that each code allows: missing; one; A, B, C, D; AC or BD, BC or AD; all but one.
_PAIRS = [[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 1, 0]]
_ALLOWED = np.vstack([np.ones(4), np.eye(4), _PAIRS, 1 - np.eye(4)])
HIGHEST_CODE = len(_ALLOWED) - 1


@dataclass(frozen=True)
class FourWay(Inheritance):
    """Two independent meioses on one map."""

    n_states: int = 4

    @property
    def initial(self) -> np.ndarray:
        return np.full(4, 0.25)

    def transitions(self, accumulated: np.ndarray) -> np.ndarray:
        one = Inheritance(2).transitions(accumulated)
        return np.einsum("iab,icd->iacbd", one, one).reshape(-1, 4, 4)

    def emissions(self, error_prob: float) -> np.ndarray:
        """An error gives any of the other three genotypes alike."""
        exact = np.where(np.eye(4, dtype=bool), 1 - error_prob, error_prob / 3)
        return _ALLOWED @ exact


def as_backcrosses(codes: np.ndarray) -> np.ndarray:
    """Each individual's two meioses as two rows of a backcross, missing where a code hides one."""
    rows = []
    for values in CONTRASTS.values():
        first, second = (_ALLOWED[:, side].any(axis=1) for side in (values < 0, values > 0))
        rows.append(np.select([~second, ~first], [1, 2], 0)[codes])
    return np.vstack(rows)
