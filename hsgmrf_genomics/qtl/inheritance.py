"""The Markov chain of genotypes along a chromosome."""

from dataclasses import dataclass

import numpy as np

# R/qtl's floor, which lets markers at one position disagree.
_LEAST_RECOMBINATION = 1e-14


@dataclass(frozen=True)
class Inheritance:
    """How genotypes follow each other along one chromosome.

    With two states, a recombination fraction r per meiosis shows as a change of genotype with
    probability ``gain * r / (1 + saturation * r)`` (Haldane and Waddington's formulas).
    """

    n_states: int
    gain: float = 1
    saturation: float = 0

    @property
    def initial(self) -> np.ndarray:
        return np.array([0.25, 0.5, 0.25] if self.n_states == 3 else [0.5, 0.5])

    def accumulated(self, per_meiosis: np.ndarray) -> np.ndarray:
        fraction = self.gain * per_meiosis / (1 + self.saturation * per_meiosis)
        return np.maximum(fraction, _LEAST_RECOMBINATION)

    def per_meiosis(self, accumulated: np.ndarray) -> np.ndarray:
        return accumulated / (self.gain - self.saturation * accumulated)

    def correlation(self, per_meiosis: np.ndarray) -> np.ndarray:
        """Between the genotypes of two loci."""
        return 1 - 2 * self.accumulated(per_meiosis)

    def transitions(self, accumulated: np.ndarray) -> np.ndarray:
        """(intervals, from, to)."""
        r, s = accumulated, 1 - accumulated
        two = [[s, r], [r, s]]
        three = [
            [s * s, 2 * r * s, r * r],
            [r * s, s * s + r * r, r * s],
            [r * r, 2 * r * s, s * s],
        ]
        return np.moveaxis(np.array(three if self.n_states == 3 else two), -1, 0)

    def recombinant_share(self, accumulated: np.ndarray) -> np.ndarray:
        """(intervals, from, to): the expected share of an individual's gametes that recombined."""
        states = np.arange(self.n_states)
        steps = np.abs(states[:, None] - states) / (self.n_states - 1)
        share = np.tile(steps, (len(accumulated), 1, 1))
        if self.n_states == 3:
            share[:, 1, 1] = accumulated**2 / (accumulated**2 + (1 - accumulated) ** 2)
        return share

    def emissions(self, error_prob: float) -> np.ndarray:
        """(observed code, true state)."""
        e = error_prob
        if self.n_states == 2:
            return np.array([[1, 1], [1 - e, e], [e, 1 - e]])
        exact = np.where(np.eye(3, dtype=bool), 1 - e, e / 2)
        return np.vstack([np.ones(3), exact, [1 - e / 2, 1 - e / 2, e], [e, 1 - e / 2, 1 - e / 2]])
