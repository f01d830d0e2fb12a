"""From the files of a study to a checked `Cross`."""

from collections.abc import Sequence

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.qtl2 import is_qtl2, read_qtl2
from hsgmrf_genomics.io.qtl2_control import Control
from hsgmrf_genomics.io.rqtl import read_cross_file
from hsgmrf_genomics.io.table import TableSource
from hsgmrf_genomics.io.text import FilePath
from hsgmrf_genomics.qtl.assembly import Source, assemble_cross
from hsgmrf_genomics.qtl.codes import decode_calls
from hsgmrf_genomics.qtl.cross import Cross
from hsgmrf_genomics.qtl.crosstypes import check_cross_type
from hsgmrf_genomics.qtl.qtl2_source import qtl2_source


def read_cross(
    path: FilePath,
    *,
    cross_type: str | None = None,
    pheno: TableSource | None = None,
    map: TableSource | None = None,
    genotypes: str | Sequence[str] | None = None,
) -> Cross:
    """Read R/qtl's layouts csv, csvr, csvs and csvsr, or an R/qtl2 control file or zip.

    Parameters
    ----------
    cross_type : "riself", "risib", "bc", "dh" or "f2". R/qtl2 states it; of R/qtl's files only an
        F2 is recognised without it.
    pheno : phenotypes with a column of IDs. They replace those in ``path``, but for sex and pgm.
    map : marker, chrom, and cM, bp or Mb. It supplies or overrides the positions.
    genotypes : the codes of an R/qtl file, such as "CC,CB,BB", where they cannot be inferred.
    """
    stated = None if cross_type is None else check_cross_type(cross_type)
    if is_qtl2(path):
        source = _qtl2_source(path, stated, genotypes)
    else:
        source = _rqtl_source(path, stated, genotypes, separate=pheno is not None)
    return assemble_cross(source, pheno, map)


def _qtl2_source(path: FilePath, stated: str | None, codes: str | Sequence[str] | None) -> Source:
    if codes is not None:
        raise InputError(f"The genotype codes of {path} go in its control file, not --genotypes.")
    control = Control.read(path)
    # Before the data, which for other designs are large and follow other rules.
    check_cross_type(control.text("crosstype"))
    return qtl2_source(read_qtl2(control), stated)


def _rqtl_source(
    path: FilePath, stated: str | None, codes: str | Sequence[str] | None, separate: bool
) -> Source:
    file = read_cross_file(path, needs_ids=separate)
    layout = f"R/qtl's csv{'s' * separate}{'r' * file.rotated} layout"
    return Source(file, layout, stated, lambda table: decode_calls(table, stated, codes))
