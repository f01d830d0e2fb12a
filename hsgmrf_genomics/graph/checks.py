"""Turn what a user says about a graph into checked arrays."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hsgmrf_genomics.errors import InputError, name_a_few


def node_index(nodes: int | Iterable[Hashable]) -> pd.Index:
    if isinstance(nodes, int | np.integer):
        return pd.RangeIndex(nodes)
    index = pd.Index(list(nodes), tupleize_cols=False)
    if index.has_duplicates:
        repeated = index[index.duplicated()].unique()
        raise InputError(f"Node names must be distinct, but these repeat: {name_a_few(repeated)}.")
    return index


def label_codes(
    labels: int | Iterable[Hashable], nodes: Iterable[Hashable] | None
) -> tuple[NDArray[np.intp], pd.Index]:
    """A code for each label (-1 where it is missing), and the nodes that they label."""
    values = [0] * labels if isinstance(labels, int | np.integer) else list(labels)
    index = node_index(len(values) if nodes is None else nodes)
    if len(index) != len(values):
        raise InputError(f"There are {len(values)} labels for {len(index)} nodes.")
    return pd.factorize(pd.Series(values, dtype=object))[0], index


def locate(names: Sequence[Hashable], nodes: pd.Index, what: str) -> NDArray[np.int64]:
    wanted = pd.Index(names, tupleize_cols=False)
    places = nodes.get_indexer(wanted)
    if (places < 0).any():
        unknown = name_a_few(wanted[places < 0].unique())
        raise InputError(
            f"{what} name {unknown}, which the nodes lack. The nodes are {name_a_few(nodes)}."
        )
    return places.astype(np.int64)


def same_names(nodes: pd.Index, columns: pd.Index) -> None:
    sides = {
        "Columns with no node": columns[~columns.isin(nodes)],
        "Nodes with no column": nodes[~nodes.isin(columns)],
    }
    faults = [f"{side}: {name_a_few(names)}." for side, names in sides.items() if len(names)]
    if faults:
        sizes = f"The graph's {len(nodes)} nodes do not match the data's {len(columns)} columns."
        raise InputError(" ".join([sizes, *faults]))


def chain_positions(
    positions: ArrayLike, nodes: pd.Index, left: NDArray[np.intp]
) -> NDArray[np.float64]:
    """`left` holds the first node of each edge."""
    values = np.array(positions, dtype=float)
    if values.shape != (len(nodes),):
        raise InputError(f"There are {values.size} positions for {len(nodes)} nodes.")
    if not np.isfinite(values).all():
        raise InputError(f"No position for {name_a_few(nodes[~np.isfinite(values)])}.")
    steps = pd.Series(np.sign(values[left + 1] - values[left]), index=left + 1)
    direction = np.sign(steps.groupby(left - np.arange(len(left))).transform("sum") + 0.5)
    backwards = steps.index[steps * direction < 0]
    if len(backwards):
        raise InputError(f"Positions are out of order at {name_a_few(nodes[backwards])}.")
    return values


def edge_signs(signs: ArrayLike, n_edges: int) -> NDArray[np.int64]:
    values = _per_edge(signs, n_edges, "signs")
    wrong = ~np.isin(values, (-1, 0, 1))
    if wrong.any():
        raise InputError(f"Edge signs must be 1, -1 or 0, not {name_a_few(values[wrong])}.")
    return values.astype(np.int64)


def edge_weights(weights: ArrayLike, n_edges: int) -> NDArray[np.float64]:
    values = _per_edge(weights, n_edges, "weights")
    wrong = ~(np.isfinite(values) & (values > 0))
    if wrong.any():
        raise InputError(f"Edge weights must be above zero, not {name_a_few(values[wrong])}.")
    return values


def _per_edge(given: ArrayLike, n_edges: int, what: str) -> NDArray[np.float64]:
    values = np.asarray(given, dtype=float)
    if values.shape not in ((), (n_edges,)):
        raise InputError(f"There are {values.size} {what} for {n_edges} edges.")
    return np.full(n_edges, values)


def distinct_edges(
    nodes: pd.Index, edges: NDArray[np.int64], signs: ArrayLike | None, weights: ArrayLike | None
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Edges, signs and weights in the given order, without loops and repeats."""
    sign = edge_signs(0 if signs is None else signs, len(edges))
    weight = edge_weights(1 if weights is None else weights, len(edges))
    low, high = np.sort(edges, axis=1).T
    _, first, twin = np.unique(low * len(nodes) + high, return_index=True, return_inverse=True)
    # A symmetric matrix that was computed, such as a correlation matrix, differs by rounding.
    agree = (sign == sign[first][twin]) & np.isclose(weight, weight[first][twin], atol=0)
    clashes = [f"{nodes[a]} - {nodes[b]}" for a, b in edges[~agree & (low != high)]]
    if clashes:
        raise InputError(f"Edges repeat with another sign or weight: {name_a_few(clashes)}.")
    kept = np.sort(first[low[first] != high[first]])
    return edges[kept], sign[kept], weight[kept]


def adjacency_entries(
    matrix: Any, nodes: Iterable[Hashable] | None
) -> tuple[sparse.coo_array, pd.Index]:
    """The non-zero entries off the diagonal, and the nodes."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"An adjacency matrix must be square, but its shape is {shape}.")
    if isinstance(matrix, pd.DataFrame):
        if not matrix.index.equals(pd.RangeIndex(len(matrix))):
            rows = node_index(matrix.index)
            matrix = matrix.iloc[locate(matrix.columns, rows, "The adjacency matrix's columns")]
        nodes = matrix.columns if nodes is None else nodes
    index = node_index(shape[0] if nodes is None else nodes)
    if len(index) != shape[0]:
        raise InputError(f"The adjacency matrix has {shape[0]} rows for {len(index)} nodes.")
    full = sparse.csr_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, dtype=float))
    entries = (sparse.triu(full, 1) + sparse.tril(full, -1)).astype(float).tocoo()
    entries.eliminate_zeros()
    return entries, index
