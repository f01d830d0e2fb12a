"""The supported designs, and the genetics that sets them apart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.marker_map import chromosome_key

MISSING, AA, AB, BB, NOT_BB, NOT_AA = range(6)
"""R/qtl's codes in an F2. Where there are only two genotypes, they are 1 and 2."""

CROSS_TYPES = {
    "riself": "recombinant inbred lines by selfing",
    "risib": "recombinant inbred lines by sib mating",
    "bc": "a backcross",
    "dh": "doubled haploids",
    "f2": "an F2 intercross",
}
CROSS_TYPE_OPTION = f"--cross-type {'|'.join(CROSS_TYPES)}"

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


def check_cross_type(name: str) -> str:
    cross_type = name.strip().lower()
    if cross_type in CROSS_TYPES:
        return cross_type
    if cross_type in ("ri", "ril", "rils"):
        raise InputError("Say how the lines were inbred: --cross-type riself or risib.")
    raise InputError(f"The cross type {name!r} is not supported. Use {CROSS_TYPE_OPTION}.")


def is_x(chromosome: str) -> bool:
    return chromosome_key(chromosome) == "x"


def is_sex_linked(cross_type: str, chromosome: str) -> bool:
    """Whether the meaning of a genotype on this chromosome depends on the individual's sex."""
    return cross_type in ("bc", "f2") and is_x(chromosome)


def inheritance_of(cross_type: str, chromosome: str) -> Inheritance:
    if cross_type == "riself":
        return Inheritance(2, gain=2, saturation=2)
    if cross_type == "risib":
        return Inheritance(2, 8 / 3, 4) if is_x(chromosome) else Inheritance(2, 4, 6)
    return Inheritance(3 if cross_type == "f2" and not is_x(chromosome) else 2)


def _carter_falconer(morgans: np.ndarray) -> np.ndarray:
    """Only the inverse has a closed form, so bisect."""
    target = np.minimum(morgans, 3)
    low = np.zeros_like(target)
    for width in 0.5 ** np.arange(2, 53):
        middle = low + width
        low = np.where((np.arctanh(2 * middle) + np.arctan(2 * middle)) / 4 <= target, middle, low)
    return low


MAP_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "haldane": lambda morgans: -np.expm1(-2 * morgans) / 2,
    "kosambi": lambda morgans: np.tanh(2 * morgans) / 2,
    "c-f": _carter_falconer,
    "morgan": lambda morgans: np.minimum(morgans, 0.5),
}


def recombination_fractions(cm: np.ndarray, map_function: str = "haldane") -> np.ndarray:
    """Per meiosis, between each position and the next."""
    if map_function not in MAP_FUNCTIONS:
        raise InputError(
            f"Unknown map function {map_function!r}. Use one of {', '.join(MAP_FUNCTIONS)}."
        )
    return MAP_FUNCTIONS[map_function](np.diff(cm) / 100)
