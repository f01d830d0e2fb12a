"""Map several traits on one set of genotypes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hsgmrf_genomics.io.output import folder_names
from hsgmrf_genomics.io.table import TableSource
from hsgmrf_genomics.qtl.design import Genotyped
from hsgmrf_genomics.qtl.mapping import fit_trait, plan_trait
from hsgmrf_genomics.qtl.options import Options
from hsgmrf_genomics.qtl.result import PREDICTIONS, QTLResult, table_files
from hsgmrf_genomics.qtl.study import Study
from hsgmrf_genomics.report.result import check_result_folder


def map_traits(
    cross: Genotyped | TableSource,
    traits: Sequence[str] | None,
    options: Options,
    out: Path | None = None,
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
    own_files = [*table_files(options.genes is not None), PREDICTIONS]
    for folder in filter(None, folders):
        check_result_folder(folder, own_files, study.files.values())
    plans = [plan_trait(study, response) for response in responses.values()]
    for response, plan, destination in zip(responses.values(), plans, folders, strict=True):
        yield fit_trait(study, response, *plan), destination
