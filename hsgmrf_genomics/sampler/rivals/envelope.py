"""The Cholesky factor L of a sparse precision matrix, kept in its envelope.

Nodes are put in reverse Cuthill-McKee order. The envelope holds each row from its first non-zero
entry to the diagonal, and the factor fits in it. A chain needs two entries a row.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from hsgmrf_genomics.sampler.compiled import Floats, Ints, add_scaled, dot, inner


class Envelope(NamedTuple):
    node: Ints  # of each row
    row: Ints  # of each node
    first: Ints  # each row's first column
    offset: Ints  # entry (i, j) is stored at offset[i] + j
    size: int


def adjacency(edges: Ints, values: Floats, p: int) -> sparse.csr_array:
    """The symmetric matrix with a value for each edge."""
    half = sparse.csr_array((values, tuple(edges.T)), (p, p))
    return half + half.T


def plan_envelope(edges: Ints, p: int) -> Envelope:
    links = adjacency(edges, np.ones(len(edges)), p)
    node = reverse_cuthill_mckee(links, symmetric_mode=True).astype(np.int64)
    row, first = np.argsort(node), np.arange(p)
    np.minimum.at(first, row[edges].max(axis=1), row[edges].min(axis=1))
    ends = np.cumsum(np.arange(p) - first + 1)
    return Envelope(node, row, first, ends - 1 - np.arange(p), int(ends[-1]))


@inner
def factorise(envelope: Envelope, entries: Floats) -> None:
    """Replace the matrix's lower triangle with L."""
    for i in range(len(envelope.node)):
        here = envelope.offset[i]
        for j in range(envelope.first[i], i + 1):
            there, start = envelope.offset[j], max(envelope.first[i], envelope.first[j])
            known = dot(entries[here + start :], entries[there + start :], j - start)
            rest = entries[here + j] - known
            entries[here + j] = rest / entries[there + j] if j < i else math.sqrt(rest)


@inner
def whiten(envelope: Envelope, factor: Floats, columns: Floats, out: Floats) -> None:
    """out = L⁻¹ columns, where `columns` has a row for each node."""
    n = columns.shape[1]
    for i, node in enumerate(envelope.node):
        here, source, target = envelope.offset[i], columns[node], out[i]
        scale = 1 / factor[here + i]
        for k in range(n):
            target[k] = scale * source[k]
        for j in range(envelope.first[i], i):
            if factor[here + j]:
                add_scaled(target, out[j], -scale * factor[here + j], n)


@inner
def colour(envelope: Envelope, factor: Floats, white: Floats, out: Floats) -> None:
    """out = L⁻ᵀ white, by node. It overwrites `white`."""
    for i in range(len(white) - 1, -1, -1):
        here, first = envelope.offset[i], envelope.first[i]
        value = out[envelope.node[i]] = white[i] / factor[here + i]
        add_scaled(white[first:], factor[here + first :], -value, i - first)
