"""The saved-fit format: netCDF-4 with ArviZ's groups. docs/outputs.md describes it."""

import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.io.output.files import json_ready, replacing_file
from hsgmrf_genomics.io.output.runs import PROGRAM, version
from hsgmrf_genomics.io.text import FilePath
from hsgmrf_genomics.model.joint.draws import JointDraws
from hsgmrf_genomics.model.loci import ld_reach
from hsgmrf_genomics.model.posterior import Posterior
from hsgmrf_genomics.model.priors import PRIORS

FORMAT_VERSION = 3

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
    "derived": {
        "heritability": ("heritability", ("heritability_draw",)),
        "lod": ("lod", ("predictor",)),
    },
    "diagnostics": {"ess": ("ess", ("predictor",)), "rhat": ("rhat", ("predictor",))},
    "constant_data": {
        "x_sd": ("x_sd", ("predictor",)),
        "covariance_root": ("covariance_root", ("axis", "predictor")),
        "trait_knots": ("trait_knots", ("scale", "knot")),
    },
}
_GRAPH: Layout = {
    "edges": ("edges", ("edge", "end")),
    "signs": ("signs", ("edge",)),
    "weights": ("weights", ("edge",)),
    "roots": ("chosen_roots", ("root",)),
    "positions": ("positions", ("predictor",)),
    "node_scales": ("node_scales", ("predictor",)),
    "pair_priors": ("pair_priors", ("product",)),
    "alternatives": ("alternatives", ("set", "alternative")),
}
_JOINT: Layout = {
    name: (name, tuple(dimensions.split()))
    for name, dimensions in {
        "loadings": "trait knot",
        "draw": "entry",
        "column": "entry",
        "effects": "entry knot",
        "predicting": "predicting_draw",
        "unpenalised": "predicting_draw term knot",
        "offsets": "term trait",
        "polygenic": "predictor knot",
        "noise": "knot other_knot",
        "polygenic_error": "knot other_knot",
        "own_variance": "trait",
        "trait_sd": "trait",
        "n_observed": "trait",
        "trait_knots": "trait scale quantile",
        "tied": "trait share_and_value",
    }.items()
}
# Draws with a point mass take the place of `beta`, as SciPy's compressed columns.
_SPARSE: Layout = {
    "value": ("data", ("entry",)),
    "pooled_draw": ("indices", ("entry",)),
    "first_entry": ("indptr", ("predictor_and_end",)),
}
# These would gain little for the time.
_UNPACKED = ("beta", "polygenic")
_PACKED = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
_MOST_BYTES_TO_PACK = 20_000_000
_NO_LABELS = "This is a netCDF dimension but not a netCDF variable."
_OF_THE_GRAPH = ("loci", "kinds", "widest")
_NUMBERS = ("y_sd", "standard_error", "kinship_ratio", "n_samples", "n_sweeps", "seed")
_LATER_NUMBERS = ("n_lines", "n_tied_left_out", "tied_value", "ld_reach")


def write_fit(
    target: FilePath | io.BytesIO,
    posterior: Posterior,
    settings: dict[str, Any],
    metadata: dict[str, Any],
) -> None:
    names = {"predictor": posterior.graph.nodes, "covariate": posterior.covariate_names}
    if posterior.joint:
        names["trait"] = posterior.joint.traits
    record = {
        **{name: getattr(posterior, name) for name in _NUMBERS + _LATER_NUMBERS},
        # JSON keeps whether a name is text or a number, which a coordinate of text cannot.
        "names": {dimension: index.tolist() for dimension, index in names.items()},
        "graph": {name: json_ready(getattr(posterior.graph, name)) for name in _OF_THE_GRAPH},
        "settings": settings,
        "metadata": metadata,
    }
    # HDF5 crashes when it meets a full disk itself, so it writes to memory. The layout of its
    # release 1.10 spares each array an index of some kilobytes.
    image = target if isinstance(target, io.BytesIO) else io.BytesIO()
    with h5py.File(image, "w", libver=("v110", "v110"), track_order=True) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["hsgmrf_genomics_version"] = version(PROGRAM)
        file.attrs["fit"] = json.dumps(record, default=str)
        inherited = {"predictor": _dimension(file, "predictor", posterior.graph.n_nodes, names)}
        groups: list[tuple[str, Layout, object]] = [
            (*each, posterior) for each in _POSTERIOR.items()
        ]
        groups += [("graph", _GRAPH, posterior.graph)]
        groups += [("sparse_beta", _SPARSE, posterior.coefficient)] * posterior.spike
        groups += [("joint", _JOINT, posterior.joint)] * bool(posterior.joint)
        for name, layout, source in groups:
            # ArviZ opens the group of draws on its own, so that has its own names.
            scales = {} if name == "posterior" else dict(inherited)
            _write_group(file.create_group(name, track_order=True), layout, source, names, scales)
    if not isinstance(target, io.BytesIO):
        with replacing_file(target) as draft:
            draft.write_bytes(image.getbuffer())


def _write_group(
    group: h5py.Group,
    layout: Layout,
    source: object,
    names: dict[str, pd.Index],
    scales: dict[str, h5py.Dataset],
) -> None:
    for variable, (attribute, dimensions) in layout.items():
        values = getattr(source, attribute)
        # netCDF takes a length of zero to mean unlimited, so what is empty is left out.
        if not isinstance(values, np.ndarray) or not values.size:
            continue
        is_packed = variable not in _UNPACKED and values.nbytes < _MOST_BYTES_TO_PACK
        packing = {**_PACKED, "chunks": values.shape} if is_packed else {}
        dataset = group.create_dataset(variable, data=values, fletcher32=True, **packing)
        for axis, dimension in enumerate(dimensions):
            if dimension not in scales:
                scales[dimension] = _dimension(group, dimension, values.shape[axis], names)
            dataset.dims[axis].attach_scale(scales[dimension])


def _dimension(
    group: h5py.Group, name: str, length: int, names: dict[str, pd.Index]
) -> h5py.Dataset:
    """In netCDF-4 that is an HDF5 dimension scale. h5netcdf would hide this, but is slow."""
    labels = names.get(name, pd.RangeIndex(length) if name in ("chain", "draw") else None)
    if labels is None:
        (scale := group.create_dataset(name, (length,), "f4")).make_scale(
            f"{_NO_LABELS}{length:10}"
        )
        return scale
    texts = np.array(list(map(str, labels)), h5py.string_dtype())
    scale = group.create_dataset(name, data=labels if labels.dtype.kind in "if" else texts)
    scale.make_scale(name)
    return scale


def read_fit(path: FilePath | io.BytesIO) -> tuple[Posterior, dict[str, Any], dict[str, Any]]:
    """The posterior, the settings and the metadata."""
    if not isinstance(path, io.BytesIO):
        path = Path(path).expanduser()
        path = path / "fit.nc" if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
    try:
        with h5py.File(path, "r") as file:
            if (found := file.attrs["format_version"].item()) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {found}, but this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade hsgmrf-genomics to open it."
                )
            return _read(file)
    except (OSError, KeyError, RuntimeError, json.JSONDecodeError) as fault:
        raise InputError(
            f"{path} is not a saved fit, or is cut short or damaged: {fault}"
        ) from fault


def _read(file: Any) -> tuple[Posterior, dict[str, Any], dict[str, Any]]:
    record = json.loads(file.attrs["fit"])
    nodes, covariates = (pd.Index(record["names"][key]) for key in ("predictor", "covariate"))
    graph = replace(Graph.empty(nodes), **_read_group(file["graph"], _GRAPH))
    if file.attrs["format_version"] == 1:
        graph = _from_version_1(graph, record)
    else:
        loci, kinds, widest = (record["graph"][name] for name in _OF_THE_GRAPH)
        graph = replace(graph, loci=_labels(loci), kinds=_labels(kinds), widest=widest)
    fields = {name: record[name] for name in _NUMBERS} | {
        name: record.get(name, 0) for name in _LATER_NUMBERS
    }
    for group, layout in _POSTERIOR.items():
        fields |= _read_group(file[group], layout) if group in file else {}
    fields.setdefault("covariate", np.empty((*fields["intercept"].shape, 0)))
    fields.setdefault("polygenic", np.empty((0, len(nodes) + 1)))
    if "joint" in file:
        joint = _read_group(file["joint"], _JOINT)
        no_qtl = {
            "draw": np.empty(0, int),
            "column": np.empty(0, int),
            "effects": joint["noise"][:0],
        }
        fields["joint"] = JointDraws(pd.Index(record["names"]["trait"]), **no_qtl | joint)
    if "sparse_beta" in file:
        parts = {"data": np.empty(0), "indices": np.empty(0, int)}
        parts |= _read_group(file["sparse_beta"], _SPARSE)
        shape = fields["intercept"].size, len(nodes)
        fields["coefficient"] = sparse.csc_array(tuple(parts.values()), shape)
    prior = PRIORS[record["settings"]["prior"]]
    if prior.has_positions and "ld_reach" not in record:  # format 2 kept the whole root
        fields["ld_reach"] = ld_reach(graph, fields["covariance_root"], np.zeros(len(nodes)))
    fields |= {"spike": prior.has_point_mass, "has_positions": prior.has_positions}
    posterior = Posterior(graph=graph, covariate_names=covariates, **fields)
    return posterior, record["settings"], record["metadata"]


def _labels(names: list[str] | None) -> np.ndarray | None:
    return None if names is None else np.array(names, dtype=object)


def _from_version_1(graph: Graph, record: dict[str, Any]) -> Graph:
    """How an analysis called its regions was in its code and its metadata. Also fills `record`."""
    metadata = record["metadata"]
    if "adapter" not in metadata:
        return graph
    record["settings"]["rule"] = metadata.get("settings", {}).get("rule", "hpd")
    if metadata["adapter"] != "qtl":
        return graph
    loci = metadata["loci"]
    unit = "cM" if any(each is not None for each in loci["cM"]) else "bp"
    design = metadata["settings"]["cross_type"]
    is_founders = design == "multi-parent"
    by_founder = np.arange(graph.n_nodes).reshape(
        len(metadata["alleles"]) if is_founders else 1, -1
    )
    is_dominance = np.array(loci.get("term", ())) == "dominance"
    return replace(
        graph,
        # Release 0.1.0 gave dominance its smaller prior scale by shortening its map to a quarter.
        positions=np.array(loci[unit], dtype=float),
        node_scales=np.where(is_dominance, 0.25, 1) if is_dominance.any() else None,
        alternatives=by_founder.T if is_founders else None,
        loci=_labels(loci.get("locus")),
        kinds=_labels(loci.get("term")),
        widest=None if design == "panel" else 36.0,
    )


def _read_group(group: Any, layout: Layout) -> dict[str, Any]:
    return {layout[name][0]: group[name][...] for name in layout if name in group}
