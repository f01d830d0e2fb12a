"""The saved-fit format: netCDF-4 with ArviZ's groups. docs/saved-fits.md describes it."""

import io
import json
import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.io.atomic import replacing_file
from hsgmrf_genomics.model.posterior import Posterior
from hsgmrf_genomics.model.priors import has_spike

FORMAT_VERSION = 1
FitFile = str | os.PathLike[str] | io.BytesIO

# variable: (attribute, dimensions)
Layout = dict[str, tuple[str, tuple[str, ...]]]
_POSTERIOR: dict[str, Layout] = {
    "posterior": {
        "beta": ("coefficient", ("chain", "draw", "predictor")),
        "gamma": ("covariate", ("chain", "draw", "covariate")),
        "intercept": ("intercept", ("chain", "draw")),
        "sigma": ("noise_sd", ("chain", "draw")),
        "global_scale": ("global_scale", ("chain", "draw", "term")),
    },
    "polygenic": {"polygenic": ("polygenic", ("polygenic_draw", "polygenic_column"))},
    "diagnostics": {"ess": ("ess", ("predictor",)), "rhat": ("rhat", ("predictor",))},
    "constant_data": {
        "x_sd": ("x_sd", ("predictor",)),
        "covariance_root": ("covariance_root", ("axis", "predictor")),
    },
}
_GRAPH: Layout = {
    "edges": ("edges", ("edge", "end")),
    "signs": ("signs", ("edge",)),
    "weights": ("weights", ("edge",)),
    "roots": ("chosen_roots", ("root",)),
    "positions": ("positions", ("predictor",)),
    "node_scales": ("node_scales", ("predictor",)),
    "alternatives": ("alternatives", ("set", "alternative")),
}
_NUMBERS = ("y_sd", "standard_error", "kinship_ratio", "n_samples", "n_sweeps", "seed")


def write_fit(
    target: FitFile, posterior: Posterior, settings: dict[str, Any], metadata: dict[str, Any]
) -> None:
    names = {"predictor": posterior.graph.nodes, "covariate": posterior.covariate_names}
    record = {
        **{name: getattr(posterior, name) for name in _NUMBERS},
        # JSON keeps whether a name is text or a number, which a coordinate of text cannot.
        "names": {dimension: index.tolist() for dimension, index in names.items()},
        "settings": settings,
        "metadata": metadata,
    }
    # HDF5 crashes when it meets a full disk itself, so it writes to memory.
    image = target if isinstance(target, io.BytesIO) else io.BytesIO()
    with h5netcdf.File(image, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["hsgmrf_genomics_version"] = version("hsgmrf-genomics")
        file.attrs["fit"] = json.dumps(record, default=str)
        for group, layout in _POSTERIOR.items():
            _write_group(file.create_group(group), layout, posterior, names)
        _write_group(file.create_group("graph"), _GRAPH, posterior.graph, names)
    if not isinstance(target, io.BytesIO):
        with replacing_file(target) as draft:
            draft.write_bytes(image.getbuffer())


def _write_group(group: Any, layout: Layout, source: object, names: dict[str, pd.Index]) -> None:
    for variable, (attribute, dimensions) in layout.items():
        values = getattr(source, attribute)
        # netCDF takes a length of zero to mean unlimited, so what is empty is left out.
        if values is None or not values.size:
            continue
        for dimension, length in zip(dimensions, values.shape, strict=True):
            if dimension not in group.dimensions:
                group.dimensions[dimension] = length
                _write_coordinate(group, dimension, names.get(dimension, pd.RangeIndex(length)))
        group.create_variable(variable, dimensions, data=values, fletcher32=True)


def _write_coordinate(group: Any, dimension: str, labels: pd.Index) -> None:
    if labels.dtype.kind in "if":
        group.create_variable(dimension, (dimension,), data=labels.to_numpy())
    else:
        texts = np.array([str(label) for label in labels], dtype=object)
        group.create_variable(dimension, (dimension,), dtype=h5py.string_dtype(), data=texts)


def read_fit(path: FitFile) -> tuple[Posterior, dict[str, Any], dict[str, Any]]:
    """The posterior, the estimator's settings and the metadata."""
    if not isinstance(path, io.BytesIO):
        path = Path(path).expanduser()
        path = path / "fit.nc" if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
    try:
        with h5netcdf.File(path, "r") as file:
            _check_version(path, file.attrs["format_version"])
            return _read(file)
    except (OSError, KeyError, RuntimeError, json.JSONDecodeError) as fault:
        raise InputError(
            f"{path} is not a saved fit, or is cut short or damaged: {fault}"
        ) from fault


def _check_version(path: FitFile, found: int) -> None:
    if found > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {found}, but this release reads up to {FORMAT_VERSION}. "
            "Upgrade hsgmrf-genomics to open it."
        )


def _read(file: Any) -> tuple[Posterior, dict[str, Any], dict[str, Any]]:
    record = json.loads(file.attrs["fit"])
    nodes, covariates = (pd.Index(record["names"][key]) for key in ("predictor", "covariate"))
    graph = replace(Graph.empty(nodes), **_read_group(file["graph"], _GRAPH))
    fields = {name: record[name] for name in _NUMBERS}
    for group, layout in _POSTERIOR.items():
        fields |= _read_group(file[group], layout)
    fields.setdefault("covariate", np.empty((*fields["intercept"].shape, 0)))
    fields.setdefault("polygenic", np.empty((0, len(nodes) + 1)))
    fields["spike"] = has_spike(record["settings"]["prior"])
    posterior = Posterior(graph=graph, covariate_names=covariates, **fields)
    return posterior, record["settings"], record["metadata"]


def _read_group(group: Any, layout: Layout) -> dict[str, Any]:
    return {layout[name][0]: group[name][...] for name in layout if name in group.variables}
