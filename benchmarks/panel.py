"""Regions and credible sets on real mouse genotypes, with a few QTL and a polygenic background."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg

from hsgmrf_genomics import Panel, map_qtl, read_panel
from hsgmrf_genomics.io.tables.table import Table
from hsgmrf_genomics.model.relatedness import marker_kinship

from .qtl.__main__ import positive

N_QTL, QTL_SHARE, POLYGENIC_SHARE = 4, 0.04, 0.3
LEAST_QTL_FREQUENCY = 0.05
# A region that misses its QTL by less than this many cM is misplaced rather than spurious.
NEARBY = 2.0
# The numerator and the denominator of each measure.
MEASURES = {
    "Power": ("found", "qtl"),
    "False regions": ("false", "regions"),
    f"Regions over {NEARBY:g} cM from any QTL": ("far", "regions"),
    "Width (cM)": ("width", "regions"),
    "QTL in a credible set": ("in_set", "qtl"),
    "Credible sets that hold a QTL": ("true_sets", "sets"),
    "SNPs in a credible set": ("set_size", "sets"),
    "Converged": ("converged", "traits"),
}


def on_chromosomes(panel: Panel, chromosomes: list[str]) -> Panel:
    kept = panel.markers["chrom"].isin(chromosomes).to_numpy()
    markers = panel.markers[kept].reset_index(drop=True)
    return replace(panel, markers=markers, copies=panel.copies[:, kept])


def standardised(panel: Panel) -> np.ndarray:
    counts = panel.design(dominance=False).dosage.to_numpy()
    return (counts - counts.mean(axis=0)) / counts.std(axis=0)


def simulate(
    panel: Panel, genome: np.ndarray, n_qtl: int, rng: np.random.Generator
) -> tuple[np.ndarray, pd.DataFrame]:
    """A trait of about unit variance, and its QTL. All of the `genome` adds to the background."""
    common = np.flatnonzero(panel.markers["frequency"] >= LEAST_QTL_FREQUENCY)
    chosen = rng.choice(common, n_qtl, replace=False)
    major = standardised(panel)[:, chosen] @ rng.choice([-1, 1], n_qtl) * np.sqrt(QTL_SHARE)
    background = genome @ rng.normal(size=genome.shape[1])
    background *= np.sqrt(POLYGENIC_SHARE) / background.std()
    noise = rng.normal(size=len(genome)) * np.sqrt(1 - POLYGENIC_SHARE - n_qtl * QTL_SHARE)
    return major + background + noise, panel.markers.iloc[chosen]


def score(regions: pd.DataFrame, qtl: pd.DataFrame) -> dict[str, float]:
    """A region is false if it holds no QTL, whatever part of the background it holds."""
    start, end, chrom = (regions[[name]].to_numpy() for name in ("start", "end", "chrom"))
    position = qtl["cM"].to_numpy()
    outside = np.maximum(start - position, position - end)
    distance = np.where(chrom == qtl["chrom"].to_numpy(), outside, np.inf)
    nearest = distance.min(axis=1, initial=np.inf)
    return {
        "qtl": len(qtl),
        "found": (distance <= 0).any(axis=0).sum(),
        "regions": len(regions),
        "false": (nearest > 0).sum(),
        "far": (nearest > NEARBY).sum(),
        "width": (end - start).sum(),
    }


def score_sets(sets: list[list[str]], qtl: pd.DataFrame) -> dict[str, float]:
    causal = set(qtl["marker"])
    return {
        "qtl": len(causal),
        "in_set": len(causal & set().union(*sets)),
        "sets": len(sets),
        "true_sets": sum(not causal.isdisjoint(each) for each in sets),
        "set_size": sum(map(len, sets)),
    }


def susie_sets(panel: Panel, y: np.ndarray, kinship: np.ndarray, share: float) -> list[list[str]]:
    """On data that are whitened by the same kinship, and the same `share` of it, as our fit."""
    covariance = share * kinship / kinship.diagonal().mean() + (1 - share) * np.eye(len(y))
    columns = np.column_stack([np.ones(len(y)), standardised(panel), y])
    white = linalg.solve_triangular(np.linalg.cholesky(covariance), columns, lower=True)
    level = white[:, :1] / np.linalg.norm(white[:, 0])
    white = white[:, 1:] - level @ (level.T @ white[:, 1:])
    with tempfile.NamedTemporaryFile() as file:
        white.T.tofile(file.name)
        script = Path(__file__).with_name("susie.R")
        printed = subprocess.check_output(["Rscript", script, file.name, *map(str, white.shape)])
    names = panel.markers["marker"].to_numpy()
    return [list(names[list(map(int, line.split()))]) for line in printed.splitlines()]


def run_trait(
    panel: Panel, genome: np.ndarray, kinship: np.ndarray, index: int, args: argparse.Namespace
) -> list[dict[str, object]]:
    y, qtl = simulate(panel, genome, args.qtl, np.random.default_rng([args.seed, index]))
    simulated = replace(panel, phenotype_table=Table.from_frame(pd.DataFrame({"y": y}), "traits"))
    # On some chromosomes, the kinship is still what the default computes from all of them.
    related = args.kinship or (kinship if args.chromosomes else None)
    result = map_qtl(
        simulated, "y", seed=index, kinship=related, n_draws=args.draws, jobs=args.jobs
    )
    sets = [each.split() for each in result.regions["credible_set"]]
    ours = score(result.regions, qtl) | score_sets(sets, qtl)
    rows = [{"method": "ours", **ours, "converged": result.converged, "traits": 1}]
    if args.susie:
        theirs = susie_sets(panel, y, kinship, result.summary["kinship_share"])
        rows.append({"method": "SuSiE", **score_sets(theirs, qtl)})
    print(f"Trait {index}:", rows, file=sys.stderr)
    return rows


def ratio(top: pd.Series, bottom: pd.Series) -> str:
    """The ratio of the sums, with its standard error between traits."""
    if top.isna().all() or not bottom.sum():
        return ""
    value = top.sum() / bottom.sum()
    return f"{value:.3f} ± {(top - value * bottom).sem() / bottom.mean():.3f}"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.panel", description=__doc__)
    add = parser.add_argument
    add("--traits", type=positive, default=20, help="traits to simulate (default: 20)")
    add("--chromosomes", nargs="+", help="place and map QTL on these alone (default: all)")
    add("--qtl", type=int, choices=range(11), default=N_QTL, help=f"each explains {QTL_SHARE}")
    add("--kinship", choices=["markers", "none"], help="default: that of map_qtl")
    add("--draws", type=positive, help="draws kept per chain (default: until converged)")
    add("--susie", action="store_true", help="also run SuSiE; needs Rscript with susieR")
    add("--seed", type=int, default=0, help="another seed gives other traits")
    add("--jobs", type=positive, default=1, help="cores")
    return parser


def main() -> None:
    parser = _parser()
    args = parser.parse_args()
    if "HSGMRF_DATA" not in os.environ:
        parser.error("set HSGMRF_DATA to the folder of real data sets")
    panel = read_panel(Path(os.environ["HSGMRF_DATA"], "plink_mouse_hs1940", "mouse_hs1940.bed"))
    if unknown := set(args.chromosomes or ()) - set(panel.markers["chrom"]):
        parser.error(f"there is no chromosome {', '.join(sorted(unknown))}")
    genome = standardised(panel)
    kinship = marker_kinship(genome)[0]
    panel = on_chromosomes(panel, args.chromosomes) if args.chromosomes else panel
    runs = (run_trait(panel, genome, kinship, index, args) for index in range(args.traits))
    table = pd.DataFrame([row for rows in runs for row in rows]).set_index("method").astype(float)
    methods = dict(list(table.groupby("method", sort=False)))
    print(f"{args.traits} traits on {panel!r}\n\n| Measure | {' | '.join(methods)} |")
    print("| --- " * (1 + len(methods)) + "|")
    for name, (top, bottom) in MEASURES.items():
        cells = (ratio(rows[top], rows[bottom]) for rows in methods.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
