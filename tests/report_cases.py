"""Small analyses of every adapter, from files in which a user's names are hostile ones."""

from functools import partial

import numpy as np
import pandas as pd
from bed_reader import to_bed

from hsgmrf_genomics import FounderCross, analyze_expression, analyze_spectra, fit_table, map_qtl

HOSTILE = ["<script>", "=1+1", "$x^$", "../x"]
TRAIT = "=1+1</title><script>alert(1)</script>$x^$/../x"
QUICK = {"seed": 0, "n_draws": 60}
CM_APART, BP_APART = 20, 1_000_000


def names(prefix, count):
    return [*HOSTILE, *(f"{prefix}{i + 1}" for i in range(len(HOSTILE), count))]


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


def marker_map(n_chromosomes, per_chromosome):
    steps = np.tile(np.arange(per_chromosome), n_chromosomes)
    chrom = np.repeat(names("Chr", n_chromosomes), per_chromosome)
    places = {"chrom": chrom, "cM": CM_APART * steps, "bp": BP_APART * (steps + 1)}
    return pd.DataFrame({"marker": names("m", len(steps)), **places})


def annotation(markers, per_marker, folder):
    """Genes that start at each marker, and within 100 kb after it."""
    genes = markers.loc[markers.index.repeat(per_marker)]
    start = genes["bp"] + np.tile(np.arange(per_marker), len(markers)) * 1000
    columns = {"chrom": genes["chrom"], "start": start, "end": start + 800, "strand": "+"}
    words = ["<img src=x onerror=alert(1)>", "leucine-rich repeat receptor-like protein kinase"]
    columns |= {"gene_id": names("gene", len(genes)), "description": np.resize(words, len(genes))}
    return saved(pd.DataFrame(columns), folder / "annotation.csv")


def inbred_lines(markers, n, rng):
    switch = np.where(markers["cM"] == 0, 0.5, 0.25)
    return (rng.random((n, len(markers))) < switch).cumsum(axis=1) % 2


def phenotypes(y, folder):
    """The hostile samples lack the trait, so they are listed as left out, and predicted."""
    y = np.r_[[np.nan] * len(HOSTILE), y[len(HOSTILE) :]]
    return saved(pd.DataFrame({"id": names("s", len(y)), TRAIT: y}), folder / "traits.csv")


def cross(n_chromosomes, n_qtl, folder):
    rng, n = np.random.default_rng(0), 300
    markers = marker_map(n_chromosomes, 180 // n_chromosomes)
    lines = inbred_lines(markers, n, rng)
    causal = np.linspace(0, len(markers) - 1, n_qtl).astype(int)
    y = lines[:, causal] @ np.resize([2, -1.5, 1.5], n_qtl) + rng.normal(size=n)
    calls = pd.DataFrame(np.array(["A", "B"])[lines], columns=markers["marker"])
    calls.insert(0, "id", names("s", n))
    return map_qtl(
        saved(calls, folder / "cross.csv"),
        TRAIT,
        cross_type="riself",
        map=saved(markers, folder / "map.csv"),
        pheno=phenotypes(y, folder),
        genes=annotation(markers, 60, folder),
        step=0,
        level=0.999,  # so that chance adds no region
        **QUICK,
    )


def panel(folder):
    rng, n, markers = np.random.default_rng(1), 150, marker_map(5, 8)
    copies = inbred_lines(markers, n, rng) + inbred_lines(markers, n, rng)
    y = copies[:, [1, 8, 19, 28]] @ [2, -2, 2, 2] + rng.normal(size=n)
    properties = {"iid": names("s", n), "sid": markers["marker"], "chromosome": markers["chrom"]}
    properties |= {"bp_position": markers["bp"], "allele_1": ["T"] * 40, "allele_2": ["C"] * 40}
    to_bed(folder / "panel.bed", copies.astype(float), properties)
    files = {"pheno": phenotypes(y, folder), "genes": annotation(markers, 5, folder)}
    return map_qtl(folder / "panel.bed", TRAIT, kinship="none", **files, **QUICK)


def founders(folder):
    rng, n, markers = np.random.default_rng(2), 200, marker_map(4, 4)
    origin = rng.integers(8, size=(n, len(markers)))
    y = 4 * (origin[:, 1] == 2) - 4 * (origin[:, 9] == 0) + rng.normal(size=n)
    blocks = np.split(np.eye(8)[origin].swapaxes(1, 2), 4, axis=2)
    population = FounderCross.of(
        dict(zip(HOSTILE, blocks, strict=True)),
        founders=names("_founder", 8),
        individuals=names("s", n),
        loci=markers,
        pheno=phenotypes(y, folder),
    )
    return map_qtl(population, TRAIT, kinship="none", **QUICK)


def samples(values, columns, y, folder):
    table = pd.DataFrame(values, columns=columns).assign(**{TRAIT: y})
    table.insert(0, "id", names("s", len(y)))
    return saved(table, folder / "table.csv")


def spectra(folder):
    rng = np.random.default_rng(3)
    values = rng.normal(size=(100, 40)).cumsum(axis=1)
    y = values[:, 15] - values[:, 10] + rng.normal(0, 0.3, 100)
    axis = [f"{position} nm" for position in range(900, 980, 2)]
    return analyze_spectra(samples(values, axis, y, folder), TRAIT, cv=2, **QUICK)


def linked_table(folder):
    """The hostile predictors and two more form a chain that drives the trait."""
    rng, columns = np.random.default_rng(4), names("g", 16)
    values = rng.normal(size=(80, 16))
    values[:, :6] += rng.normal(size=(80, 1))
    y = values[:, :6].sum(axis=1) - 2 * values[:, 10] + rng.normal(0, 0.3, 80)
    edges = pd.DataFrame({"source": columns[:5], "target": columns[1:6]})
    return samples(values, columns, y, folder), saved(edges, folder / "edges.csv")


def expression(folder):
    matrix, edges = linked_table(folder)
    operons = pd.DataFrame({"operon": np.repeat(HOSTILE, 4), "gene": names("g", 16)})
    operons = saved(operons, folder / "known_operons.csv")
    return analyze_expression(matrix, TRAIT, network=edges, operons=operons, cv=2, **QUICK)


def fit(folder):
    table, edges = linked_table(folder)
    return fit_table(table, TRAIT, edges, cv=2, **QUICK)


CROSSES = {f"cross-{c}-{q}": partial(cross, c, q) for c in (5, 45) for q in (0, 5, 50)}
CASES = CROSSES | {case.__name__: case for case in (panel, founders, spectra, expression, fit)}
