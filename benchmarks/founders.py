"""Founder effects, regions and convergence in simulated multi-parent populations."""

import argparse
import warnings

import numpy as np
import pandas as pd

from hsgmrf_genomics import ConvergenceWarning, FounderCross, map_qtl

# founders, carriers of the QTL's allele, lines
DESIGNS = [(4, 1, 300), (4, 2, 300), (8, 1, 500), (8, 2, 500), (8, 4, 500), (8, 0, 500)]
CHROMOSOMES, LENGTH, SPACING = 3, 60, 3
REDRAWS_PER_CM = 0.035  # about that of an eight-way inbred line
EXPLAINED = (0.1, 0.3)  # the QTL's share of the variance, in alternate traits
SLACK = 2  # cM by which a true region may miss its QTL


def simulate(
    n_founders: int, carriers: int, n: int, index: int
) -> tuple[FounderCross, int, np.ndarray]:
    """The population, its QTL's cM on chromosome 1, and the founders' effects less their mean."""
    rng = np.random.default_rng([n_founders, carriers, index])
    founder = rng.integers(n_founders, size=(n, CHROMOSOMES, LENGTH + 1))
    for cm in range(1, LENGTH + 1):
        stays = rng.random((n, CHROMOSOMES)) > REDRAWS_PER_CM
        founder[..., cm] = np.where(stays, founder[..., cm - 1], founder[..., cm])
    place, effects = int(rng.integers(5, LENGTH - 5)), np.zeros(n_founders)
    if carriers:
        effects[rng.choice(n_founders, carriers, replace=False)] = 1
        share = EXPLAINED[index % 2]
        effects = (effects - effects.mean()) / effects.std() * np.sqrt(share / (1 - share))
    y = effects[founder[:, 0, place]] + rng.standard_normal(n)
    at_markers = np.eye(n_founders)[founder[..., ::SPACING]].transpose(1, 0, 3, 2)
    given = {str(number): each for number, each in enumerate(at_markers, 1)}
    loci = [(f"m{name}_{cm}", name, cm) for name in given for cm in range(0, LENGTH + 1, SPACING)]
    ids = [f"line{number}" for number in range(n)]
    cross = FounderCross.of(
        given,
        founders=list("ABCDEFGH"[:n_founders]),
        individuals=ids,
        loci=pd.DataFrame(loci, columns=["marker", "chrom", "cM"]),
        pheno=pd.DataFrame({"y": y}, ids),
    )
    return cross, place, effects


def score(regions: pd.DataFrame, place: int, effects: np.ndarray) -> dict[str, float]:
    """`slope` regresses the reported effects on the true ones. A QTL's second region is false."""
    near = (regions["start"] - SLACK <= place) & (place <= regions["end"] + SLACK)
    true = regions[near & (regions["chrom"] == "1") & effects.any()]
    scores = {"power": float(len(true) > 0), "false": len(regions) - min(len(true), 1)}
    if true.empty:
        return scores
    region = true.loc[true["variance_explained"].idxmax()]
    mean, lower, upper = (
        region.filter(regex=f"^effect_.{end}$").to_numpy(float) for end in ("", "_lower", "_upper")
    )
    return scores | {
        "slope": mean @ effects / (effects @ effects),
        "coverage": np.mean((lower <= effects) & (effects <= upper)),
        "width": region["end"] - region["start"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traits", type=int, default=10, help="traits a design")
    n_traits, rows = parser.parse_args().traits, []
    warnings.simplefilter("ignore", ConvergenceWarning)
    for design in DESIGNS:
        for index in range(n_traits):
            cross, place, effects = simulate(*design, index)
            result = map_qtl(cross, "y", seed=index)
            scores = score(result.regions, place, effects)
            rows.append({"design": design, **scores, "converged": result.model.converged_})
    table = pd.DataFrame(rows).groupby("design", sort=False).mean()
    print(table.rename_axis("founders, carriers, lines").round(2).to_string())


if __name__ == "__main__":
    main()
