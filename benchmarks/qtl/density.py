"""The same traits on denser, sparser and reversed maps: python -m benchmarks.qtl.density

A second seed on the same map shows how much regions differ by Monte Carlo error alone.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from . import crosses, ours, report, scoring
from .designs import Design, Replicate, simulate, single_loci

_SIX = partial(single_loci, count=6, at_markers=False, z=(2.5, 7))
PLAN = Design(10, "riself", 400, lambda rng: crosses.even_map(1), _SIX)
BASE = "2 cM"
# spacing in cM, reversed, added to the seed
MAPS = {
    BASE: (2, False, 0),
    "another seed": (2, False, 10**6),
    "reversed": (2, True, 0),
    "1 cM": (1, False, 0),
    "4 cM": (4, False, 0),
}


def regions_on(replicate: Replicate, spacing: int, reverse: bool, offset: int) -> pd.DataFrame:
    kept = (replicate.markers["cM"] % spacing == 0).to_numpy()
    markers = replicate.markers[kept]
    if reverse:
        markers = markers.assign(cM=crosses.LENGTH - markers["cM"])
    thinned = replace(replicate, genotypes=replicate.genotypes[:, kept], markers=markers)
    found = ours.fit(thinned, seed=replicate.index + offset)[0]
    if not reverse:
        return found
    return found.assign(start=crosses.LENGTH - found["end"], end=crosses.LENGTH - found["start"])


def shared(first: pd.DataFrame, second: pd.DataFrame) -> tuple[int, int]:
    """How many of the two sets' regions overlap one in the other set, and how many there are."""
    pairs = first.merge(second, on="chrom")
    pairs = pairs[(pairs["start_x"] < pairs["end_y"]) & (pairs["start_y"] < pairs["end_x"])]
    return pairs["region_x"].nunique() + pairs["region_y"].nunique(), len(first) + len(second)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traits", type=int, default=100)
    rows, overlap = [], {name: np.zeros(2) for name in MAPS}
    for index in range(parser.parse_args().traits):
        replicate = simulate("density", "report", index, PLAN)
        found = {name: regions_on(replicate, *settings) for name, settings in MAPS.items()}
        for name, regions in found.items():
            rows.append(scoring.score(replicate, name, regions))
            overlap[name] += shared(regions, found[BASE])
    scores, others = pd.DataFrame(rows), [name for name in MAPS if name != BASE]
    differences = [scoring.paired(scores, name, BASE) for name in others]
    print(report.markdown(pd.concat([scoring.summarise(scores), *differences])), end="\n\n")
    for name in others:
        print(f"{name}: {np.divide(*overlap[name]):.1%} of regions overlap one on the other map")


if __name__ == "__main__":
    main()
