"""The data of a fit: checked, and matched to each other by name."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few, name_repeats
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.io.samples.ids import match_ids
from hsgmrf_genomics.limits import FEWEST_SAMPLES
from hsgmrf_genomics.model.relatedness import Kinship
from hsgmrf_genomics.model.replicates import find_replicates, line_numbers
from hsgmrf_genomics.model.scaling import Observations
from hsgmrf_genomics.sampler.compiled import Floats, Ints


@dataclass(frozen=True, eq=False)
class Data:
    """What is fitted. A graph that is learned from the data is a function of X."""

    given: Observations
    samples: pd.Index
    columns: pd.Index | None
    links: Graph | Callable[[pd.DataFrame], Graph] | None
    is_weighted: bool
    notes: tuple[str, ...] = ()
    # By the rows that they were learned from, so that several priors learn each only once.
    _graphs: dict[bytes, Graph] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        covariates: Any = None,
        *,
        graph: Graph | Callable[[pd.DataFrame], Graph] | None = None,
        weights: Any = None,
        kinship: Any = None,
        replicates: Any = None,
        selectively_typed: bool = False,
    ) -> Self:
        """From arrays or tables; `HSGMRFRegressor.fit` describes them."""
        matrix = predictor_matrix(X)
        if (n := len(matrix)) < FEWEST_SAMPLES:
            raise InputError(f"A fit needs at least {FEWEST_SAMPLES} samples, but there are {n}.")
        given = Observations(
            matrix,
            sample_values(y, X, n, "y"),
            *covariate_matrix(covariates, X, n),
            weight_vector(weights, X, n),
            kinship_matrix(kinship, X, n),
            selectively_typed=selectively_typed,
        )
        lines = line_numbers(in_row_order(replicates, X, "replicates"), given)
        samples, columns = X.axes if isinstance(X, pd.DataFrame) else (pd.RangeIndex(n), None)
        return cls(given._replace(replicates=lines), samples, columns, graph, weights is not None)

    @property
    def replicates(self) -> Ints | None:
        return self.given.replicates

    def with_replicates_found(self, are_genotypes: bool) -> Self:
        lines = find_replicates(self.given.X, self.given.y, self.samples, are_genotypes)
        if lines is None:
            return self
        note = (
            f"The {len(lines):,} rows are replicates of {lines.max() + 1:,} lines or "
            "samples, as their IDs or their values show. A line's rows share its effect."
        )
        return replace(self, given=self.given._replace(replicates=lines), notes=(note,))

    def graph(self, rows: Ints | slice = slice(None)) -> Graph:
        """With a node for each column, in order. One that is learned sees only these rows."""
        graph, X = self.links, self.given.X
        if callable(graph):
            if (key := np.arange(len(X))[rows].tobytes()) not in self._graphs:
                self._graphs[key] = graph(pd.DataFrame(X[rows], self.samples[rows], self.columns))
            graph = self._graphs[key]
        return graph_for_columns(graph, self.columns, X.shape[1])

    def rows(self, rows: Ints) -> Self:
        """Only these samples, whose positions must ascend."""
        given = self.given.rows(np.isin(np.arange(len(self.samples)), rows))
        return replace(self, given=given, samples=self.samples[rows], links=self.graph(rows))

    def as_binary(self) -> Observations:
        given = self.given._replace(binary=True)
        if len(others := np.setdiff1d(given.y, [0, 1])):
            raise InputError(f"A binary trait must be 0 or 1, but y holds {name_a_few(others)}.")
        if self.is_weighted:
            raise InputError("A binary trait cannot be fitted with weights.")
        return given._replace(replicates=line_numbers(given.replicates, given))


def predictor_matrix(X: Any) -> Floats:
    check_numeric(X, "X")
    # A panel's counts are exact in single precision, in which they take half the memory.
    is_single = isinstance(X, pd.DataFrame) and set(X.dtypes) == {np.dtype(np.float32)}
    matrix = X.to_numpy() if is_single else _as_numbers(X)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"X needs rows and columns, but has the shape {matrix.shape}.")
    check_finite(matrix, X, "X")
    return matrix


def check_numeric(table: Any, what: str, names_may_repeat: bool = False) -> None:
    """Name the column and row of a DataFrame's first value that is not a number."""
    if not isinstance(table, pd.DataFrame):
        return
    if not names_may_repeat and (repeated := name_repeats(table.columns)):
        raise InputError(f"{what} has more than one column named {repeated}.")
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        texts = column[column.map(lambda value: isinstance(value, str)).astype(bool)]
        wrong = texts[pd.to_numeric(texts.astype(object), errors="coerce").isna()]
        if len(wrong):
            place = f"column {name!r}, row {str(wrong.index[0])!r}"
            raise InputError(f"{what} must hold numbers, but {place} holds {wrong.iloc[0]!r}.")


def check_finite(values: Floats, given: Any, what: str) -> None:
    """`given` is what `values` came from, which may have names for its rows and columns."""
    if np.isfinite(values).all():
        return
    places = np.argwhere(~np.isfinite(values))
    axes = getattr(given, "axes", None) or [range(size) for size in values.shape]
    labels = zip(("row", "column"), axes, places[0], strict=False)
    where = ", ".join(f"{axis} {str(names[place])!r}" for axis, names, place in labels)
    raise InputError(
        f"{what} has {len(places)} NaN or infinite values, the first in {where}. "
        "Fill them in or drop those rows."
    )


def in_row_order(table: Any, X: Any, what: str) -> Any:
    """Match samples by ID where both tables have text IDs, and by position otherwise."""
    if not (isinstance(X, pd.DataFrame) and isinstance(table, pd.Series | pd.DataFrame)):
        return table
    if table.index.equals(X.index):
        return table
    wanted, ids = (pd.Index(each.index.to_numpy()) for each in (X, table))  # not as categories
    if not wanted.inferred_type == ids.inferred_type == "string":
        is_counted = any(each.equals(pd.RangeIndex(len(each))) for each in (wanted, ids))
        if not is_counted and set(wanted) == set(ids):
            message = f"{what} has X's row labels in another order, but was matched by position."
            warnings.warn(f"{message} Only labels of text are IDs.", DataWarning, stacklevel=2)
        return table
    if repeated := name_repeats(ids):
        raise InputError(f"{what} has several rows for {repeated}.")
    if (missing := (rows := match_ids(list(ids), list(wanted))) < 0).any():
        raise InputError(f"{what} has no row for X's samples {name_a_few(wanted[missing])}.")
    return table.iloc[rows].set_axis(X.index)


def in_column_order(table: Any, names: pd.Index) -> Any:
    """A DataFrame with just these columns, put in their order. Anything else as it is."""
    if isinstance(table, pd.DataFrame) and set(table.columns) == set(names):
        return table[names]
    return table


def covariate_matrix(covariates: Any, X: Any, n_samples: int) -> tuple[Floats, pd.Index]:
    """An (n, c) matrix of numbers and its column names. None gives no columns."""
    if covariates is None:
        return np.empty((n_samples, 0)), pd.Index([])
    frame = pd.DataFrame(in_row_order(covariates, X, "The covariates table"))
    if len(frame) != n_samples:
        raise InputError(f"The covariates have {len(frame)} rows, but X has {n_samples}.")
    check_numeric(frame, "The covariates table")
    values = frame.to_numpy(dtype=float, na_value=np.nan)
    check_finite(values, frame, "The covariates table")
    return values, frame.columns


def graph_for_columns(graph: Graph | None, columns: pd.Index | None, p: int) -> Graph:
    """The graph with a node for each column, in order, named as the columns are."""
    if graph is None:
        return Graph.empty(p if columns is None else columns)
    if not isinstance(graph, Graph):
        raise InputError(
            f"graph must be a Graph, not {type(graph).__name__}. "
            "Build one with Graph.chain, Graph.from_edges or Graph.from_adjacency."
        )
    if columns is not None and columns.equals(pd.RangeIndex(p)):
        columns = None
    if graph.has_names and columns is not None:
        return graph.reordered(columns)
    if graph.n_nodes != p:
        raise InputError(f"The graph has {graph.n_nodes} nodes, but X has {p} columns.")
    return graph if columns is None else graph.named(columns)


def sample_values(values: Any, X: Any, n_samples: int, what: str) -> Floats:
    """One finite number for each sample."""
    values = in_row_order(values, X, what)
    check_numeric(values.to_frame() if isinstance(values, pd.Series) else values, what)
    numbers = _as_numbers(values)
    if numbers.shape[1:] not in ((), (1,)) or not numbers.ndim:
        raise InputError(f"{what} must be one column, but has the shape {numbers.shape}.")
    numbers = numbers.ravel()
    if len(numbers) != n_samples:
        raise InputError(f"{what} has {len(numbers)} values, but X has {n_samples} rows.")
    check_finite(numbers, values, what)
    return numbers


def weight_vector(weights: Any, X: Any, n_samples: int) -> Floats:
    if weights is None:
        return np.ones(n_samples)
    values = sample_values(weights, X, n_samples, "weights")
    if (values <= 0).any():
        rows = X.index[values <= 0] if isinstance(X, pd.DataFrame) else np.flatnonzero(values <= 0)
        raise InputError(f"Weights must be above zero, but are not in rows {name_a_few(rows)}.")
    return values


def kinship_matrix(kinship: Any, X: Any, n_samples: int) -> Kinship:
    if kinship is None or isinstance(kinship, str):
        if kinship not in (None, "markers"):
            raise InputError(f"kinship must be a matrix or 'markers', not {kinship!r}.")
        return None if kinship is None else "markers"
    what = "The kinship matrix"
    if isinstance(kinship, pd.DataFrame):
        kinship = in_row_order(in_row_order(kinship, X, what).T, X, what)
        check_numeric(kinship, what, names_may_repeat=True)  # as the IDs of replicates do
    values = np.asarray(kinship, dtype=float)
    if values.shape != (n_samples, n_samples):
        raise InputError(f"{what} has the shape {values.shape}, but X has {n_samples} rows.")
    check_finite(values, kinship, what)
    if not np.allclose(values, values.T, atol=1e-4 * np.abs(values).max()):
        raise InputError(f"{what} is not symmetric.")
    return values


def _as_numbers(values: Any) -> Floats:
    if isinstance(values, pd.Series | pd.DataFrame):
        return values.to_numpy(float, na_value=np.nan)
    return np.asarray(values, dtype=float)
