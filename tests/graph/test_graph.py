import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hsgmrf_genomics import Graph, InputError


def edge_set(graph):
    return {(frozenset(row[:2]), *row[2:]) for row in graph.to_frame().itertuples(index=False)}


def test_chain_breaks_between_runs_even_of_the_same_label():
    graph = Graph.chain(["1", "1", "2", "1", "1", "1"])
    assert graph.edges.tolist() == [[0, 1], [3, 4], [4, 5]]
    assert graph.roots.tolist() == [0, 2, 3]


def test_groups_make_cliques_or_stars_and_leave_unlabelled_nodes_alone():
    labels = ["a", None, "b", "a", "a", np.nan, "a"]
    assert Graph.from_groups(labels).n_edges == 6
    assert Graph.from_groups(labels, shape="star").edges.tolist() == [[0, 3], [0, 4], [0, 6]]


def test_a_hub_is_the_root_unless_roots_are_chosen():
    graph = Graph.from_edges([("a", "c"), ("b", "c"), ("d", "c"), ("e", "f")], nodes=list("abcdef"))
    assert list(graph.nodes[graph.roots]) == ["c", "e"]
    assert list(graph.nodes[graph.with_roots(["a", "b"]).roots]) == ["a", "b", "e"]


@pytest.mark.parametrize("seed", range(10))
def test_every_way_in_gives_the_same_graph(seed):
    rng = np.random.default_rng(seed)
    names = list("abcdefg")
    upper = np.triu(rng.choice([0, 0, 1, -2.5], (7, 7)), 1)
    upper[0, 6] = -1
    full = upper + upper.T + np.eye(7)
    rows, columns = np.nonzero(full)
    values = full[rows, columns]
    pairs = [(names[i], names[j]) for i, j in zip(rows, columns, strict=True)]
    expected = Graph.from_edges(pairs, names, signs=np.sign(values), weights=np.abs(values))
    assert expected.n_edges == np.count_nonzero(upper)
    shuffled_rows = pd.DataFrame(full, names, names).sample(frac=1, random_state=seed)
    for matrix in (full, upper, upper.T, sparse.csr_matrix(full), shuffled_rows):
        assert edge_set(Graph.from_adjacency(matrix, nodes=names)) == edge_set(expected)
    reordered = expected.reordered(rng.permutation(names))
    assert edge_set(reordered) == edge_set(expected)
    assert set(reordered.nodes[reordered.roots]) == set(expected.nodes[expected.roots])


def test_an_adjacency_without_negative_entries_leaves_signs_open():
    assert Graph.from_adjacency(np.ones((3, 3), bool)).signs.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph.from_edges([("a", "z")], ["a", "b"]), "'z'"),
        (lambda: Graph.from_edges([("a", "b")], ["a", "b", "a"]), "repeat: 'a'"),
        (lambda: Graph.from_edges([(0, 1, 2)], 3), "pair"),
        (lambda: Graph.from_edges([(0, 1), (1, 0)], 2, signs=[1, -1]), "another sign"),
        (lambda: Graph.from_edges([(0, 1)], 2, weights=[0]), "above zero"),
        (lambda: Graph.from_edges([(0, 1)], 2, signs=[1, 1]), "2 signs for 1 edges"),
        (lambda: Graph.from_adjacency(np.ones((2, 3))), "square"),
        (lambda: Graph.from_adjacency([[0, 1], [2, 0]]), "another sign or weight"),
        (lambda: Graph.from_adjacency([[0, np.nan], [np.nan, 0]]), "nan"),
        (lambda: Graph.chain([1, None]), "no label"),
        (lambda: Graph.chain([1, 1], nodes=["a"]), "2 labels for 1 nodes"),
        (lambda: Graph.chain(4, nodes="abcd", positions=[0, 2, 1, 3]), "out of order at 'c'"),
        (lambda: Graph.chain(2, nodes="ab", positions=[0, np.nan]), "No position for 'b'"),
    ],
)
def test_bad_graphs_are_refused_by_name(build, message):
    with pytest.raises(InputError, match=message):
        build()
