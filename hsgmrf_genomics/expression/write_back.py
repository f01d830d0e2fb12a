"""Put a result where scanpy users look for it: `var`, `varp` and `uns`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.expression.dataset import gene_names

if TYPE_CHECKING:
    from hsgmrf_genomics.expression.result import ExpressionResult

_NUMBERS = ("mean", "sd", "lower", "upper", "ess", "rhat")


def annotate(result: "ExpressionResult", adata: Any, key: str) -> None:
    names, graph = gene_names(adata.var_names), result.model.graph_
    places = names.get_indexer(graph.nodes)
    if (places < 0).any():
        raise InputError(
            f"The AnnData object lacks the genes {name_a_few(graph.nodes[places < 0])}."
        )
    found = result.coefficients.set_index("name").reindex(names)
    columns = {name: found[name].to_numpy() for name in _NUMBERS}
    columns["selected"] = found["selected"].eq(True).to_numpy()
    columns["module"] = found["module"].fillna(0).to_numpy(np.int64)
    for name in {"gene_id", "gene", "operon"}.intersection(found):
        # h5ad can hold a missing category, but not missing text.
        columns[name] = pd.Categorical(found[name].mask(found[name] == ""))
    for name in sorted(columns):
        adata.var[f"{key}_{name}"] = columns[name]
    ends = tuple(places[graph.edges].T)
    half = sparse.csr_matrix((graph.signs * graph.weights, ends), shape=(len(names),) * 2)
    adata.varp[f"{key}_graph"] = half + half.T
    modules = result.modules.set_axis(result.modules.index.astype(str))
    adata.uns[key] = {
        "params": {"trait": result.trait, "level": result.level, "seed": result.model.seed_},
        "converged": result.converged,
        "modules": modules.astype(
            dict.fromkeys(modules.select_dtypes(exclude="number"), "category")
        ),
        "summary": json.dumps(result.summary),
    }


def write_h5ad(result: "ExpressionResult", key: str, path: Path) -> None:
    import anndata

    annotate(result, result.adata, key)
    with anndata.settings.override(allow_write_nullable_strings=True):
        result.adata.write_h5ad(path)
