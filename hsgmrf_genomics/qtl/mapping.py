"""Map QTL: from a cross to regions and their genes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hsgmrf_genomics.graph import Graph
from hsgmrf_genomics.io.output import folder_names
from hsgmrf_genomics.io.table import TableSource
from hsgmrf_genomics.io.text import FilePath
from hsgmrf_genomics.io.text_formats import json_ready
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.result import QTLResult, table_files
from hsgmrf_genomics.qtl.study import Options, Response, Study
from hsgmrf_genomics.report.result import check_result_folder

if TYPE_CHECKING:
    from hsgmrf_genomics.model.cross_validation import Folds


def map_qtl(
    cross: Cross | FilePath,
    trait: str,
    *,
    cross_type: str | None = None,
    pheno: TableSource | None = None,
    map: TableSource | None = None,
    genotypes: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] = (),
    genes: TableSource | None = None,
    step: float | None = Options.step,
    error_prob: float = Options.error_prob,
    map_function: str = Options.map_function,
    prior: str = Options.prior,
    rule: str = Options.rule,
    level: float = Options.level,
    seed: int | None = None,
    jobs: int = Options.jobs,
    n_draws: int | None = None,
    cv: int | None = None,
    groups: str | None = None,
    verbose: bool = False,
) -> QTLResult:
    """Find the regions that affect a trait, and the genes in them.

    Parameters
    ----------
    cross : a `Cross`, or the path of an R/qtl file.
    trait : the name of a phenotype.
    cross_type, pheno, map, genotypes : how to read the file; see `read_cross`.
    covariates : phenotypes to adjust for, which are not shrunk.
    genes : GFF3, GTF, BED, a table or a DataFrame. The map must have positions in bp.
    step : cM between pseudomarkers; 0 for none. By default they fill gaps wider than 2.5 cM.
    error_prob, map_function : the genotyping error rate, and haldane, kosambi, c-f or morgan.
    prior, rule : see `HSGMRFRegressor` and its `regions`. The paper's are "hs-gmrf" and "hpd".
    level : the credible level; `QTLResult.at_level` changes it later.
    seed : the same seed gives the same result for any number of `jobs`.
    jobs : cores to use; -1 for all that are available.
    n_draws : draws kept per chain; by default, as many as it takes to converge.
    cv : the number of folds, for a cross-validated prediction error in `QTLResult.cv`.
    groups : a phenotype; individuals that share its value stay in one fold.
    verbose : show progress on stderr.
    """
    options = Options(
        cross_type=cross_type,
        pheno=pheno,
        map=map,
        genotypes=genotypes,
        covariates=covariates,
        genes=genes,
        step=step,
        error_prob=error_prob,
        map_function=map_function,
        prior=prior,
        rule=rule,
        level=level,
        seed=seed,
        jobs=jobs,
        n_draws=n_draws,
        cv=cv,
        groups=groups,
        verbose=verbose,
    )
    study = Study.read(cross, options)
    response = study.response(trait)
    return _fit(study, response, *_plan(study, response))


def map_traits(
    cross: Cross | FilePath, traits: Sequence[str] | None, options: Options, out: Path | None = None
) -> Iterator[tuple[QTLResult, Path | None]]:
    """Yield the result of each trait (None for all of them), with the folder that it is to go in.

    Every trait and folder is checked before the first is sampled. One named trait goes in `out`,
    and several in `out/<trait>`.
    """
    study = Study.read(cross, options)
    found = study.all_responses() if traits is None else [study.response(name) for name in traits]
    responses = {str(response.y.name): response for response in found}
    subfolders = [""] if traits and len(traits) == 1 else folder_names(list(responses))
    folders = [None if out is None else out / name for name in subfolders]
    for folder in filter(None, folders):
        check_result_folder(folder, table_files(options.genes is not None), study.files.values())
    plans = [_plan(study, response) for response in responses.values()]
    for response, plan, destination in zip(responses.values(), plans, folders, strict=True):
        yield _fit(study, response, *plan), destination


def _plan(study: Study, response: Response) -> "tuple[int, Folds | None]":
    """The seed, and the folds that it gives."""
    from hsgmrf_genomics.model.cross_validation import plan_folds
    from hsgmrf_genomics.model.regions import check_rule
    from hsgmrf_genomics.model.seeds import settle_seed

    check_rule(study.options.rule)
    seed, dosage = settle_seed(study.options.seed), study.design.dosage.loc[response.y.index]
    return seed, plan_folds(dosage, study.options.cv, seed=seed, groups=study.groups(response))


def _fit(study: Study, response: Response, seed: int, folds: "Folds | None") -> QTLResult:
    # Imported here so that a mistake in the inputs is reported without waiting for Numba.
    from hsgmrf_genomics.model import HSGMRFRegressor
    from hsgmrf_genomics.model.cross_validation import cross_validate_model

    options, loci, (y, covariates, dropped) = study.options, study.design.loci, response
    model = HSGMRFRegressor(
        graph=Graph.chain(loci["chrom"], nodes=loci["name"], positions=loci["cM"]).with_signs(1),
        prior=options.prior,
        n_draws=options.n_draws,
        random_state=seed,
        n_jobs=options.jobs,
        verbose=options.verbose,
    )
    dosage = study.design.dosage.loc[y.index]
    model.fit(dosage, y, covariates=covariates if covariates.size else None)
    if constant := model.describe()["constant_columns"]:
        dropped = dropped | {"loci that do not vary": constant}
    result = QTLResult(
        model=model,
        trait=str(y.name),
        level=options.level,
        settings=_settings(study, response),
        understood=study.notes(response),
        dropped={**study.cross.dropped, **dropped},
        inputs=[path.resolve() for path in study.files.values()],
        cv=cross_validate_model(model, dosage, y, covariates, folds) if folds else None,
        loci=loci,
        alleles=study.cross.alleles,
        annotation=study.annotation,
    )
    model.metadata_ = json_ready(
        {
            "adapter": "qtl",
            "trait": result.trait,
            "settings": result.settings,
            "alleles": result.alleles,
            "loci": loci.to_dict("list"),
        }
    )
    return result


def _settings(study: Study, response: Response) -> dict[str, object]:
    return {
        "inputs": study.files,
        "cross_type": study.cross.cross_type,
        "covariates": list(response.covariates.columns),
        "groups": study.options.groups,
        "rule": study.options.rule,
        "step": study.options.step,
        "error_prob": study.options.error_prob,
        "map_function": study.options.map_function,
    }
