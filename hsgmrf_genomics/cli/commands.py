"""What each command does. It imports what it needs only when it runs, so that help is instant."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hsgmrf_genomics.errors import InputError, name_a_few
from hsgmrf_genomics.options import Options, QTLOptions, by_flag

if TYPE_CHECKING:
    from hsgmrf_genomics.analysis.result import Result
    from hsgmrf_genomics.io.output.folders import Writer


def demo(out: Path | None = None, **options: Any) -> None:
    """Map a simulated cross, and compare what was found with the QTL that were put in."""
    from hsgmrf_genomics.qtl.demo import TRAIT, simulate
    from hsgmrf_genomics.qtl.mapping import map_qtl
    from hsgmrf_genomics.qtl.result import plots_of_regions_in, table_files

    simulation = simulate()
    inputs = simulation.input_files()
    plots = plots_of_regions_in(out, options.get("plots", ())) if out else []
    _check_folder(out, [*table_files(has_genes=True), *plots, *inputs], options)
    result = map_qtl(simulation.cross, TRAIT, genes=simulation.genes, **options)
    _deliver(result, out, inputs)
    print(simulation.compare(result))


def qtl(
    cross: str,
    traits: list[str] | None,
    out: Path | None = None,
    scheduler: str | None = None,
    joint: bool = False,
    reports: bool | None = None,
    **options: Any,
) -> None:
    """Map QTL in a cross or a panel, and list the genes in each region."""
    if joint and scheduler is not None:
        raise InputError("--joint is one fit, which a cluster cannot share. Leave out --scheduler.")
    if "trait_graph" in options and not (joint or "interact" in options):
        raise InputError("--trait-graph links the traits of one model. Give --joint too.")
    if joint:
        _map_jointly(cross, traits, out, QTLOptions(**options))
    elif scheduler is not None:
        from hsgmrf_genomics.qtl.many_traits.cluster import connect

        with connect(scheduler) as client:
            _map_many(cross, traits, out, client=client, reports=reports, **options)
    elif traits and len(traits) == 1:
        _map_one(cross, traits[0], out, QTLOptions(**options))
    else:
        _map_many(cross, traits, out, reports=reports, **options)


def spectra(table: str, trait: str, out: Path | None = None, **options: Any) -> None:
    """Find the bands of a spectrum that predict a trait."""
    from hsgmrf_genomics.spectra.analysis import analyze_spectra
    from hsgmrf_genomics.spectra.result import BANDS_FILE

    _check_folder(out, [BANDS_FILE], options, table)
    _deliver(analyze_spectra(table, trait, **options), out)


def expression(matrix: str, trait: str, out: Path | None = None, **options: Any) -> None:
    """Find the modules, genes and operons whose expression predicts a trait."""
    from hsgmrf_genomics.expression.analysis import analyze_expression
    from hsgmrf_genomics.expression.result import H5AD_FILE, table_files
    from hsgmrf_genomics.expression.sources import is_anndata

    names = table_files("operons" in options) + [H5AD_FILE] * is_anndata(matrix)
    _check_folder(out, names, options, matrix)
    _deliver(analyze_expression(matrix, trait, **options), out)


def fit(table: str, trait: str, edges: str, out: Path | None = None, **options: Any) -> None:
    """Fit any table, with a list of the edges between its columns."""
    from hsgmrf_genomics.tabular.analysis import EDGES_FILE, REGIONS_FILE, fit_table

    _check_folder(out, [REGIONS_FILE, EDGES_FILE], options, table, edges)
    _deliver(fit_table(table, trait, edges, **options), out)


def predict(fit: Path, table: Path, out: Path | None = None, **options: Any) -> None:
    """Predict the trait of new samples from a saved fit, with intervals."""
    from hsgmrf_genomics.io.output.files import replacing_file, write_csv
    from hsgmrf_genomics.prediction import predict

    inputs = (table, fit, fit / "fit.nc", options.get("covariates", table))
    if out and out.resolve() in {path.resolve() for path in inputs}:
        raise InputError(f"Writing to {out} would replace an input. Choose another file.")
    predictions = predict(fit, table, **options)
    if out is None:
        write_csv(predictions, sys.stdout)
        return
    with replacing_file(out) as draft:
        write_csv(predictions, draft)


def report(folder: Path, **options: Any) -> None:
    """Make the report of one trait of many, from its saved fit."""
    from hsgmrf_genomics.qtl.many_traits import write_report

    print(write_report(folder, **options), end="\n\n")
    print(f"The report is {folder / 'report.html'}")


def dataset(name: str | None = None) -> None:
    """Print the path of a public data set to try, after downloading it if need be."""
    from hsgmrf_genomics.datasets import DATASETS, credit, fetch

    if name is None:
        print(*(f"{each}: {credit(each)}" for each in DATASETS), sep="\n")
        return
    # Only the path goes to stdout, so that "$(hsgmrf dataset NAME)" can stand for the file.
    print(fetch(name))
    print(credit(name), file=sys.stderr)


def output_folder(options: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Keep other runs out of an analysis's --out."""
    from hsgmrf_genomics.io.output.folders import holding

    if "plots" in options and "out" not in options:
        raise InputError("--plots needs a folder to save them in. Give --out DIR too.")
    return holding(options["out"].expanduser()) if "out" in options else nullcontext()


def _map_one(cross: str, trait: str, out: Path | None, options: QTLOptions) -> None:
    from hsgmrf_genomics.qtl.mapping import fit_trait
    from hsgmrf_genomics.qtl.study import Study

    study = Study.read(cross, options)
    response = study.response(trait)
    if out is not None:
        study.check_folder(out)
    _deliver(fit_trait(study, response), out)


def _map_jointly(
    cross: str, traits: list[str] | None, out: Path | None, options: QTLOptions
) -> None:
    from hsgmrf_genomics.qtl.joint.mapping import fit_traits
    from hsgmrf_genomics.qtl.study import Study

    study = Study.read(cross, options)
    if out is not None:
        study.check_folder(out, joint=True)
    _deliver(fit_traits(study, traits), out)


def _map_many(cross: str, traits: list[str] | None, out: Path | None, **options: Any) -> None:
    from hsgmrf_genomics.qtl.many_traits import map_traits
    from hsgmrf_genomics.qtl.many_traits.narrative import FAILED, in_words

    def show(text: str) -> None:
        print(text, end="\n\n" if "\n" in text else "\n", flush=True)

    table = map_traits(cross, traits, out=out, show=show, **options)
    print(in_words(table))
    if out is not None:
        print(f"Results are in {out}; start with {out / 'report.html'}")
    if len(failed := table["trait"][table["status"] == FAILED]):
        raise InputError(f"{len(failed):,} of {len(table):,} traits failed: {name_a_few(failed)}.")


def _check_folder(
    out: Path | None, own_files: list[str], options: Mapping[str, Any], *inputs: str
) -> None:
    from hsgmrf_genomics.analysis.result import check_result_folder

    if out is not None:
        of_files = {each.name for each in by_flag().values() if "FILE" in each.metavar}
        named = [*inputs, *(options[name] for name in of_files & options.keys())]
        asked = Options(plots=options.get("plots", ()), compare=options.get("compare"))
        check_result_folder(out, own_files, asked, [Path(file).expanduser() for file in named])


def _deliver(
    result: "Result", folder: Path | None, extras: "dict[str, Writer] | None" = None
) -> None:
    """Write a result if there is a folder for it, and print it whether or not that works."""
    try:
        if folder is not None:
            result.write(folder, extras)
    finally:
        print(result, end="\n\n", flush=True)
    if folder is not None:
        print(f"Results are in {folder}; start with {folder / 'report.html'}\n", flush=True)
