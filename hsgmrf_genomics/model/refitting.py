"""Samples that can be fitted again and again: under other priors, and without each fold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.model import inputs
from hsgmrf_genomics.model.cross_validation import CrossValidation, Folds, cross_validate_model
from hsgmrf_genomics.model.estimator import HSGMRFRegressor
from hsgmrf_genomics.sampler.compiled import Ints


@dataclass(frozen=True, eq=False)
class FitInputs:
    """What `HSGMRFRegressor.fit` takes, with all rows in one order.

    `learn_graph` makes the graph from some of X's rows, if the graph is learned from the data.
    """

    X: pd.DataFrame
    y: pd.Series
    covariates: pd.DataFrame
    weights: pd.Series | None = None
    kinship: Any = None
    learn_graph: Callable[[pd.DataFrame], Graph] | None = None
    _graphs: dict[bytes, Graph] = field(default_factory=dict, init=False)

    @classmethod
    def checked(cls, X: Any, y: Any, covariates: Any, weights: Any, kinship: Any) -> Self:
        """From arrays or tables, matched by ID as the estimator matches them."""
        inputs.check_numeric(X, "X")
        matrix = check_array(X, dtype=np.float64, ensure_all_finite=False)
        inputs.check_finite(matrix, X, "X")
        given = inputs.observations(X, matrix, y, covariates, weights, kinship, binary=False)
        table = pd.DataFrame(matrix, *(X.axes if isinstance(X, pd.DataFrame) else ()))
        return cls(
            table,
            pd.Series(given.y, table.index),
            pd.DataFrame(given.covariates, table.index, given.covariate_names),
            None if weights is None else pd.Series(given.weights, table.index),
            kinship,
        )

    def fit(self, model: HSGMRFRegressor) -> HSGMRFRegressor:
        return model.fit(self.X, self.y, self.covariates, **self._noise)

    def cross_validate(self, model: HSGMRFRegressor, folds: Folds) -> CrossValidation:
        given = self.X, self.y, self.covariates
        return cross_validate_model(model, *given, folds, graph_for=self._graph, **self._noise)

    @property
    def _noise(self) -> dict[str, Any]:
        return {"weights": self.weights, "kinship": self.kinship}

    def _graph(self, train: Ints) -> Graph | None:
        """A fold's graph is learned once, however many priors use it."""
        if self.learn_graph is None:
            return None
        if (key := train.tobytes()) not in self._graphs:
            self._graphs[key] = self.learn_graph(self.X.iloc[train])
        return self._graphs[key]
