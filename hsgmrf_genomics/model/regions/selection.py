"""Choose disjoint windows that are narrow and likely, under a bound on the false share.

The objective is that of Spector and Janson's BLiP. On a line it needs no linear program: for a
given Lagrange multiplier on the false share, dynamic programming finds the best set exactly.
"""

from typing import NamedTuple

import numpy as np

from hsgmrf_genomics.sampler.compiled import Floats, Ints, kernel

# A window is worth its probability less its width. One that is too wide is worth a token all the
# same if its local false discovery rate is below this share of what the level allows.
SURE = 0.5
TOKEN_WORTH = 0.01
MULTIPLIERS = np.append(0, np.geomspace(0.03, 3000, 50))
LEAST_PROBABILITY = 0.5


class Windows(NamedTuple):
    start: Ints
    stop: Ints
    probability: Floats
    width: Floats  # as a share of the widest that is worth reporting


def choose_windows(windows: Windows, level: float, n_nodes: int) -> Ints:
    """Indices of windows whose mean probability is at least `level`."""
    local_fdr, allowed = 1 - windows.probability, 1 - level
    worth = windows.probability - windows.width
    offered = np.flatnonzero((worth > 0) | (local_fdr <= SURE * allowed))
    start, stop = windows.start[offered], windows.stop[offered]
    for multiplier in MULTIPLIERS:
        lagrangian = worth - multiplier * (local_fdr - allowed)
        score = np.where(worth > 0, lagrangian, TOKEN_WORTH / (1 + windows.width))[offered]
        chosen = offered[_best_disjoint(start, stop, score, n_nodes)]
        if local_fdr[chosen].sum() <= allowed * len(chosen):
            return chosen
    return chosen[local_fdr[chosen] <= allowed]


def _best_disjoint(start: Ints, stop: Ints, score: Floats, n_nodes: int) -> Ints:
    """The disjoint windows with the largest total score. `start` is in ascending order."""
    taken, chosen = np.full(n_nodes, -1), np.empty(n_nodes, np.int64)
    return chosen[: _fill_best(start, stop, score, np.zeros(n_nodes + 1), taken, chosen)]


@kernel
def _fill_best(
    start: Ints, stop: Ints, score: Floats, best: Floats, taken: Ints, chosen: Ints
) -> int:
    window = len(start) - 1
    for node in range(len(taken) - 1, -1, -1):
        best[node] = best[node + 1]
        while window >= 0 and start[window] == node:
            if score[window] + best[stop[window]] > best[node]:
                best[node], taken[node] = score[window] + best[stop[window]], window
            window -= 1
    count = node = 0
    while node < len(taken):
        chosen[count] = taken[node]
        count, node = (count, node + 1) if taken[node] < 0 else (count + 1, stop[taken[node]])
    return count
