"""The network plot: the selected part of a graph, beside its effects and their intervals."""

import math

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.report.drawing import LONGEST_TITLE, shortened

_RAISES, _LOWERS, _EDGE = "#d9822b", "#2f78b0", "#7b8791"
_MOST_SHOWN, _SHOWN_IF_NONE, _LONGEST_LABEL = 40, 10, 22
# Sizes in inches.
_WIDTH, _GRAPH_END, _ABOVE, _BELOW, _BESIDE, _ROW, _LETTER = 10, 6.6, 0.6, 0.85, 0.3, 0.19, 0.075


def plot_network(
    graph: Graph, effects: pd.DataFrame, *, title: str, xlabel: str = "Effect"
) -> Figure:
    """Draw the selected nodes and the edges among them; if there are none, the strongest nodes.

    `effects` has a row for each node, in the graph's order: `name, mean, sd, lower, upper,
    selected`, and `label` if nodes are to be shown under other names.
    """
    effects = effects.reset_index(drop=True)
    shown = _strongest(effects)
    signs = np.where(graph.signs < 0, -1.0, 1.0)
    signed = sparse.csr_array((signs, tuple(graph.edges.T)), shape=(graph.n_nodes,) * 2)
    links = (signed + signed.T)[shown][:, shown].toarray()
    component = connected_components(links != 0)[1]
    order = np.argsort(component, kind="stable")
    nodes, links = effects.iloc[shown[order]], links[np.ix_(order, order)]
    figure, left, right = _two_panels(_labels(nodes))
    shape = left.bbox.width / left.bbox.height
    _draw_graph(left, nodes, links, _positions(links, component[order], shape))
    _draw_intervals(right, nodes)
    left.set_title(_what_is_shown(int(effects["selected"].sum()), len(nodes)), fontsize=10)
    right.set_xlabel(xlabel, parse_math=False)
    top = 1 - 0.08 / figure.get_figheight()
    figure.suptitle(shortened(title, LONGEST_TITLE), y=top, size=12, parse_math=False)
    figure.legend(handles=_key(), loc="lower center", ncols=4, frameon=False, fontsize=9)
    return figure


def _two_panels(labels: list[str]) -> tuple[Figure, Axes, Axes]:
    """Fixed margins spare the extra drawing pass of a layout engine."""
    height = max(4.5, _ABOVE + _BELOW + _ROW * len(labels))
    figure = Figure(figsize=(_WIDTH, height))
    names = _LETTER * max(map(len, labels)) + _BESIDE
    spans = (names / 2, _GRAPH_END - 1.25 * names), (_GRAPH_END, _WIDTH - _BESIDE)
    bottom, tall = _BELOW / height, 1 - (_ABOVE + _BELOW) / height
    left, right = (figure.add_axes((a / _WIDTH, bottom, (b - a) / _WIDTH, tall)) for a, b in spans)
    return figure, left, right


def _strongest(effects: pd.DataFrame) -> np.ndarray:
    strength = (effects["mean"].abs() / effects["sd"]).fillna(0)
    if effects["selected"].any():
        return strength[effects["selected"]].nlargest(_MOST_SHOWN).index.to_numpy()
    return strength.nlargest(_SHOWN_IF_NONE).index.to_numpy()


def _what_is_shown(n_selected: int, n_shown: int) -> str:
    if not n_selected:
        return f"None is selected; these are the {n_shown} with most evidence"
    rest = f"; these are the {n_shown} with most evidence" if n_shown < n_selected else ""
    return f"{n_selected:,} selected{rest}"


def _positions(links: np.ndarray, component: np.ndarray, shape: float) -> np.ndarray:
    """Components side by side in rows, each in a square whose area grows with its size.

    `shape` is the panel's width over its height.
    """
    sizes = np.bincount(component)
    sides = np.where(sizes > 1, 1.3 * np.sqrt(sizes), 0) + 1
    row_width = max(sides.max(), 1.2 * math.sqrt(shape * (sides**2).sum()))
    places = np.zeros((len(links), 2))
    x = top = row_height = 0.0
    for label in np.argsort(-sizes, kind="stable"):
        members, side = np.flatnonzero(component == label), sides[label]
        if x + side > row_width:
            x, top, row_height = 0.0, top - row_height, 0.0
        row_height = max(row_height, side)
        layout = _layout(links[np.ix_(members, members)]) * (side - 1) if side > 1 else 0
        places[members] = layout + np.array([x + side / 2, top - row_height / 2])
        x += side
    return places


def _layout(links: np.ndarray) -> np.ndarray:
    """Points in a unit square whose distances follow the graph's."""
    graph = nx.from_numpy_array(np.abs(links))
    # In a near-clique any node off the circle would sit on other nodes' edges.
    place = nx.circular_layout if np.mean(links != 0) > 0.5 else nx.kamada_kawai_layout
    points = np.array(list(place(graph).values()))
    return (points - (points.max(axis=0) + points.min(axis=0)) / 2) / np.ptp(points, axis=0).max()


def _draw_graph(ax: Axes, nodes: pd.DataFrame, links: np.ndarray, places: np.ndarray) -> None:
    for sign, style in ((1, "-"), (-1, "--")):
        edges = places[np.argwhere(np.triu(sign * links > 0))]
        lines = LineCollection(list(edges), color=_EDGE, linestyle=style, linewidth=1, zorder=1)
        ax.add_collection(lines, autolim=False)
    size = nodes["mean"].abs() / (nodes["mean"].abs().max() or 1)
    colours = _colours(nodes)
    faces = np.where(nodes["selected"], colours, "white")
    x, y = places.T
    ax.scatter(x, y, s=50 + 170 * size, c=faces, edgecolors=list(colours), zorder=2)
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0.6}
    for label, place in zip(_labels(nodes), places, strict=True):
        text = ax.annotate(label, place, (0, 10), textcoords="offset points", parse_math=False)
        text.set(ha="center", fontsize=8, bbox=backing)
    ax.update_datalim([places.min(axis=0) - 0.5, places.max(axis=0) + 0.5])
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()


def _draw_intervals(ax: Axes, nodes: pd.DataFrame) -> None:
    rows, colours = np.arange(len(nodes)), _colours(nodes)
    ax.axvline(0, color=_EDGE, linewidth=0.8)
    ax.hlines(rows, nodes["lower"], nodes["upper"], colors=list(colours))
    ax.scatter(nodes["mean"], rows, c=colours, s=18, zorder=3)
    ax.set_yticks(rows, _labels(nodes), fontsize=8, parse_math=False)
    ax.set_ylim(len(nodes) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=5)
    ax.spines[["top", "right"]].set_visible(False)


def _colours(nodes: pd.DataFrame) -> np.ndarray:
    return np.where(nodes["mean"] > 0, _RAISES, _LOWERS)


def _labels(nodes: pd.DataFrame) -> list[str]:
    return [shortened(name, _LONGEST_LABEL) for name in nodes.get("label", nodes["name"])]


def _key() -> list[Line2D]:
    return [
        Line2D([], [], color=_RAISES, marker="o", linestyle="", label="raises the trait"),
        Line2D([], [], color=_LOWERS, marker="o", linestyle="", label="lowers the trait"),
        Line2D([], [], color=_EDGE, label="positive edge"),
        Line2D([], [], color=_EDGE, linestyle="--", label="negative edge"),
    ]
