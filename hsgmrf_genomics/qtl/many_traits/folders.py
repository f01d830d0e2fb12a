"""A folder for each trait, and a fingerprint of what made it, by which a rerun resumes.

The records lie apart, so that a trait's folder is that of the trait run alone, and so that the
files in it are known for the run's even once its summary is lost.
"""

import hashlib
import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

from hsgmrf_genomics.errors import DataWarning
from hsgmrf_genomics.io.output import folders as output
from hsgmrf_genomics.io.output.digest import digest, fields_of
from hsgmrf_genomics.io.output.files import replacing_file, write_json
from hsgmrf_genomics.io.output.folders import (
    PROGRAM,
    folder_names,
    holding,
    set_aside,
    write_folder,
)
from hsgmrf_genomics.io.output.runs import (
    KEPT_GENES,
    OVERVIEW_FILES,
    PLAIN_NAME,
    RECORDS,
    SUMMARY,
    files_of_run,
    overview_files,
    summary_of_run,
    version,
)
from hsgmrf_genomics.io.samples.ids import observations_of
from hsgmrf_genomics.qtl.many_traits.overview import listed_folders
from hsgmrf_genomics.qtl.many_traits.work import REGIONS, Trait
from hsgmrf_genomics.qtl.result import BRIEF
from hsgmrf_genomics.qtl.study import Study

OUTDATED, GENES_FILE = "outdated", "genes_kept_in"
# The study holds what was read from these.
_SOURCES = ("pheno", "map", "genes", "candidates", "kinship")
_WITHOUT_EFFECT = ("jobs", "verbose")


class Folders:
    def __init__(self, out: Path, traits: Sequence[str], study: Study) -> None:
        # A trait that is named like a file of `out` gets a folder of another name.
        names = folder_names([*traits, *OVERVIEW_FILES])
        self._paths = {trait: out / name for trait, name in zip(traits, names, strict=False)}
        self._out, self._inputs = out, list(study.files.values())
        self._check, self._genes = study.check_folder, None
        if study.annotation is not None:
            self._genes = {
                "annotation": study.annotation.to_dict("list"),
                "candidates": study.candidates,
            }
        self._genes_name = digest(study.annotation, study.candidates)[:16] + KEPT_GENES

    def __getitem__(self, trait: str) -> Path:
        return self._paths[trait]

    def current(self, trait: str, fingerprint: str, whole: bool) -> dict[str, bytes] | None:
        """The summary and the regions, if these inputs made the folder and it is intact.

        A brief folder does not count where a `whole` one is wanted.
        """
        made_by, digests = _record(self[trait])
        if made_by != fingerprint or not _is_intact(self[trait], digests):
            return None
        files = {name: (self[trait] / name).read_bytes() for name in (SUMMARY, REGIONS)}
        return None if whole and BRIEF in json.loads(files[SUMMARY]) else files

    def keep_genes(self) -> None:
        """Once for all traits, for the reports that are made later."""
        if self._genes is not None:
            (path := self._out / RECORDS / self._genes_name).parent.mkdir(exist_ok=True)
            with replacing_file(path) as draft:
                draft.write_text(json.dumps(self._genes))

    def prepare(self, trait: str, fingerprint: str) -> None:
        """Clear what is left of a result that has lost its summary, and check the folder."""
        folder, (made_by, digests) = self[trait], _record(self[trait])
        with holding(folder):
            # With no file intact, the folder may as well have been deleted and put to another use.
            if not files_of_run(folder) and _count_intact(folder, digests):
                remains = list(filter(PLAIN_NAME.fullmatch, digests))
                if made_by == fingerprint:
                    output.delete(remains, folder, self._inputs)
                else:
                    set_aside(folder, {OUTDATED: remains}, self._inputs)
            self._check(folder)

    def make_way(self, fingerprints: Mapping[str, str]) -> None:
        """Set aside a single run, and an overview of results that this run will not list."""
        again = {self[t].name for t, made in fingerprints.items() if _record(self[t])[0] == made}
        overview = overview_files(self._out) if listed_folders(self._out) - again else []
        kept = {output.EARLIER_TRAITS: overview} | output.run_in(self._out)
        set_aside(self._out, kept, self._inputs)

    def write(self, trait: str, files: Mapping[str, bytes], fingerprint: str) -> None:
        folder, summary = self[trait], json.loads(files[SUMMARY])
        writers = {name: partial(Path.write_bytes, data=files[name]) for name in summary["files"]}
        if BRIEF in summary and self._genes is not None:
            summary[GENES_FILE] = self._genes_name
        write_folder(folder, writers, summary, self._inputs)
        _write_record(folder, fingerprint)
        output.remove_superseded(folder / OUTDATED, summary, self._inputs)

    def retire(self, trait: str) -> None:
        """Keep the earlier result of a trait that has failed, where nobody takes it for current."""
        set_aside(self[trait], {OUTDATED: files_of_run(self[trait])}, self._inputs)
        _record_path(self[trait]).unlink(missing_ok=True)


def kept_genes(folder: Path) -> tuple[pd.DataFrame | None, tuple[str, ...]]:
    """The annotation and the candidates of the run that wrote a trait's brief folder."""
    if not (name := summary_of_run(folder).get(GENES_FILE)):
        return None, ()
    path = _record_path(folder).with_name(Path(name).name)
    if not path.is_file():
        message = f"The report has no genes, as they were kept in {path}, which is not there."
        warnings.warn(message, DataWarning, stacklevel=4)
        return None, ()
    kept = json.loads(path.read_bytes())
    return pd.DataFrame(kept["annotation"]), tuple(kept["candidates"])


@contextmanager
def record_as_intact(folder: Path) -> Iterator[None]:
    """So that a trait whose files change within this block is not mapped again for that."""
    made_by, digests = _record(folder)
    was_intact = _is_intact(folder, digests)
    yield
    if made_by and was_intact:
        _write_record(folder, made_by)


def _record_path(folder: Path) -> Path:
    folder = Path(os.path.normpath(folder.absolute()))
    return folder.parent / RECORDS / f"{folder.name}.json"


def _write_record(folder: Path, fingerprint: str) -> None:
    digests = {name: _file_digest(folder / name) for name in files_of_run(folder)}
    with replacing_file(_record_path(folder)) as draft:
        write_json({"fingerprint": fingerprint, "sha256": digests}, draft)


def _record(folder: Path) -> tuple[str | None, dict[str, str]]:
    try:
        record = json.loads(_record_path(folder).read_bytes())
        return record["fingerprint"], dict(record["sha256"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None, {}


def _count_intact(folder: Path, digests: Mapping[str, str]) -> int:
    paths = {folder / name: digest for name, digest in digests.items()}
    return sum(path.is_file() and _file_digest(path) == digest for path, digest in paths.items())


def _is_intact(folder: Path, digests: Mapping[str, str]) -> bool:
    return _count_intact(folder, digests) == len(digests) > 0


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def study_fingerprint(study: Study) -> str:
    """Of a study without phenotypes."""
    options = fields_of(study.options, but=("seed", *_SOURCES, *_WITHOUT_EFFECT))
    # The notes name files, and count phenotypes that are nothing to this trait.
    cross = fields_of(study.cross, but=("notes", "not_traits", "checked_digest"))
    rest = fields_of(study, but=("cross", "options", "files"))
    return digest(version(PROGRAM), options, cross, rest)


def trait_fingerprint(of_study: str, trait: Trait) -> str:
    table, owners = observations_of(trait.phenotypes)
    columns = {name: table.cells[name].tolist() for name in sorted(table.cells)}
    reading = sorted(table.decimal_marks), table.is_plink
    return digest(of_study, trait.name, repr(columns), owners, reading)
