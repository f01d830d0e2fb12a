"""Simulated input files of every kind, with `scale` times the usual number of predictors."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import to_bed
from scipy.ndimage import gaussian_filter1d

CHROMOSOMES, LENGTH_CM, BP_PER_CM = 10, 100, 300_000


def write_inputs(folder: Path, scale: int) -> None:
    rng = np.random.default_rng(scale)
    _write_cross(folder, 300, 500 * scale, rng)
    _write_genes(folder / "genes.gff3", 20_000 * scale, rng)
    _write_panel(folder, 500, 3000 * scale, rng)
    _write_founders(folder, 300, 300 * scale, rng)
    _write_spectra(folder / "spectra.csv", 150, 400 * scale, rng)
    _write_expression(folder, 100, 2000 * scale, rng)


def haplotypes(n: int, p: int, crossovers: float, rng: np.random.Generator) -> np.ndarray:
    """(n, p) of 0 and 1, with that many switches on average along each chromosome."""
    switches = rng.random((n, p), np.float32) < crossovers * CHROMOSOMES / p
    switches[:, :: p // CHROMOSOMES] = rng.random((n, CHROMOSOMES)) < 0.5
    return np.bitwise_xor.accumulate(switches, axis=1).astype(np.int8)


def trait_of(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Five evenly spread predictors explain a third of it."""
    signal = X[:, X.shape[1] // 20 :: X.shape[1] // 5].sum(axis=1)
    return signal + rng.normal(0, 1.4 * signal.std(), len(X))


def marker_map(p: int) -> pd.DataFrame:
    chrom, place = np.divmod(np.arange(p), p // CHROMOSOMES)
    cm = place * LENGTH_CM * CHROMOSOMES / p
    names, bp = [f"m{j}" for j in range(p)], (cm * BP_PER_CM).astype(int) + 1
    return pd.DataFrame({"marker": names, "chrom": chrom + 1, "cM": cm.round(4), "bp": bp})


def _write_cross(folder: Path, n: int, p: int, rng: np.random.Generator) -> None:
    copies, markers = haplotypes(n, p, 1, rng) + haplotypes(n, p, 1, rng), marker_map(p)
    calls = np.where(rng.random((n, p)) < 0.03, "-", np.array(list("AHB"))[copies])
    rows = np.vstack([markers[["chrom", "cM"]].astype(str).T, calls])
    table = pd.DataFrame(rows, columns=markers["marker"])
    traits = {name: trait_of(copies, rng).round(3) for name in ("y", "y2", "y3", "y4")}
    traits |= {"ill": 1 * (traits["y"] > np.median(traits["y"])), "sex": np.resize(["f", "m"], n)}
    for name, values in reversed(traits.items()):
        table.insert(0, name, ["", "", *values])
    table.to_csv(folder / "cross.csv", index=False)
    markers.to_csv(folder / "map.csv", index=False)


def _write_genes(path: Path, count: int, rng: np.random.Generator) -> None:
    chrom = rng.integers(1, CHROMOSOMES + 1, count)
    start = rng.integers(1, LENGTH_CM * BP_PER_CM, count)
    with path.open("w") as file:
        print("##gff-version 3", file=file)
        for number, (on, at) in enumerate(zip(chrom, start, strict=True)):
            for kind, about in (("gene", "ID=g"), ("mRNA", "Parent=g"), ("exon", "Parent=t")):
                print(
                    on,
                    ".",
                    kind,
                    at,
                    at + 900,
                    ".",
                    "+",
                    ".",
                    f"{about}{number}",
                    sep="\t",
                    file=file,
                )


def write_plink(folder: Path, n: int, p: int, rng: np.random.Generator) -> np.ndarray:
    """With a trait that a twentieth of the individuals lack. Returns the counts."""
    copies, markers = haplotypes(n, p, 40, rng) + haplotypes(n, p, 40, rng), marker_map(p)
    ids = [f"i{i}" for i in range(n)]
    about = {"sid": markers["marker"], "chromosome": markers["chrom"], "bp_position": markers["bp"]}
    to_bed(folder / "panel.bed", copies, {**about, "iid": ids})
    y = np.where(np.arange(n) % 20, trait_of(copies, rng), np.nan)
    pd.DataFrame({"id": ids, "y": y}).to_csv(folder / "traits.csv", index=False)
    return copies


def _write_panel(folder: Path, n: int, p: int, rng: np.random.Generator) -> None:
    copies, markers, ids = (
        write_plink(folder, n, p, rng),
        marker_map(p),
        [f"i{i}" for i in range(n)],
    )
    fixed = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    with (folder / "panel.vcf").open("w") as file:
        print("##fileformat=VCFv4.2", file=file)
        print('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">', file=file)
        print(*(f"##contig=<ID={name}>" for name in markers["chrom"].unique()), sep="\n", file=file)
        print(*fixed, *ids, sep="\t", file=file)
        calls = np.array(["0/0", "0/1", "1/1"], object)[copies.T]
        for site, row in zip(markers.itertuples(), calls, strict=True):
            about = f"{site.chrom}\t{site.bp}\t{site.marker}\tA\tC\t.\t.\t.\tGT"
            print(about, "\t".join(row), sep="\t", file=file)


def _write_founders(folder: Path, n: int, p: int, rng: np.random.Generator) -> None:
    """Inbred lines of eight founders, as qtl2's files."""
    founder = sum(2**bit * haplotypes(n, p, 1, rng) for bit in range(3))
    alleles, markers = rng.choice(["A", "B"], (8, p)), marker_map(p).set_index("marker")
    ids, orders = [f"i{i}" for i in range(n)], [1 + rng.permutation(8) for _ in range(n)]
    tables = {
        "geno": pd.DataFrame(alleles[founder, np.arange(p)], ids, markers.index),
        "founder_geno": pd.DataFrame(alleles, list("STUVWXYZ"), markers.index),
        "gmap": markers[["chrom", "cM"]].set_axis(["chr", "pos"], axis=1),
        "pheno": pd.DataFrame({"y": trait_of(founder < 3, rng)}, ids),
        "cross_info": pd.DataFrame(orders, ids).add_prefix("founder"),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"founders_{name}.csv", index_label="id")
    control = {"crosstype": "riself8", "genotypes": {"A": 1, "B": 3}}
    control |= {name: f"founders_{name}.csv" for name in tables}
    (folder / "founders.json").write_text(json.dumps(control))


def _write_spectra(path: Path, n: int, p: int, rng: np.random.Generator) -> None:
    spectra = gaussian_filter1d(rng.normal(size=(n, p)), p / 100, axis=1)
    spectra += rng.normal(0, spectra.std() / 1000, (n, p))
    table = pd.DataFrame(spectra, columns=np.linspace(1000, 2500, p).round(3))
    table.assign(y=trait_of(spectra, rng)).to_csv(path, index=False, float_format="%.6g")


def _write_expression(folder: Path, n: int, p: int, rng: np.random.Generator) -> None:
    """A fifth of the genes lie in modules of ten, which the edge list links as rings."""
    values, names = rng.normal(size=(n, p)), np.array([f"g{j}" for j in range(p)])
    values[:, : p // 5] += 4 * rng.normal(size=(n, p // 50)).repeat(10, axis=1)
    table = pd.DataFrame(values, columns=names).assign(y=values[:, 5] + rng.normal(0, 3, n))
    table.to_csv(folder / "expression.csv", index=False, float_format="%.4f")
    rings = names[: p // 5].reshape(-1, 10)
    edges = pd.DataFrame({"source": rings.ravel(), "target": np.roll(rings, 1, axis=1).ravel()})
    edges.to_csv(folder / "edges.csv", index=False)
