"""One run over many traits: check, resume, map, and keep each result as it comes."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from hsgmrf_genomics.analysis.pipeline import takes
from hsgmrf_genomics.errors import ConvergenceWarning, DataWarning, InputError, name_a_few
from hsgmrf_genomics.io.output.folders import SUMMARY, holding
from hsgmrf_genomics.io.tables.table import TableSource
from hsgmrf_genomics.model.settings import settle_seed
from hsgmrf_genomics.model.validation.cross_validation import plan_folds
from hsgmrf_genomics.model.validation.plan import alternative_priors, fold_count
from hsgmrf_genomics.options import QTLOptions
from hsgmrf_genomics.qtl.design import Genotypes
from hsgmrf_genomics.qtl.many_traits import pools
from hsgmrf_genomics.qtl.many_traits.folders import Folders, study_fingerprint, trait_fingerprint
from hsgmrf_genomics.qtl.many_traits.narrative import FAILED, SKIPPED
from hsgmrf_genomics.qtl.many_traits.overview import Overview, check_overview
from hsgmrf_genomics.qtl.many_traits.work import Outcome, Traits, Work, with_phenotypes
from hsgmrf_genomics.qtl.study import Study

if TYPE_CHECKING:
    from distributed import Client

# Of more traits, few reports are ever opened, and they would take most of the time and space.
MOST_WITH_REPORTS = 20


@takes(QTLOptions)
def map_traits(
    cross: Genotypes | TableSource,
    traits: Sequence[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    client: "Client | None" = None,
    show: Callable[[str], object] | None = None,
    reports: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Map many traits on one set of genotypes. One that fails does not stop the others.

    Each result is that of `map_qtl` with the same options and seed. It returns a row for each
    trait: trait, status ("done", "failed" or "skipped"), resumed, n_regions, peak_markers,
    converged, n_samples, seed, error, and its folder within `out`.

    Parameters
    ----------
    cross : as for `map_qtl`.
    traits : names of phenotypes; by default all that hold numbers, but covariates and weights.
    out : each trait is written to `out/<trait>` as it finishes, and a rerun resumes there.
    client : a `distributed.Client`, to map the traits on its cluster.
    show : called with each new result in words, such as `print`.
    reports : whether each folder gets its report, coefficients and genes at once; by default, with
        up to 20 traits. Otherwise `write_report` adds them to a folder later.
    """
    folder = None if out is None else Path(out).expanduser()
    with nullcontext() if folder is None else holding(folder):
        study = Study.read(cross, QTLOptions(**options))
        chosen = Traits(study, [traits] if isinstance(traits, str) else traits)
        _check_folds(study)
        table = _Batch(
            study, chosen, folder, _are_whole(study.options, len(chosen.names), reports)
        ).run(client, show)
    if (table["status"] == SKIPPED).all():
        raise chosen.none_mappable()
    if len(unsettled := table["trait"][~table["converged"].fillna(True)]):
        message = f"The sampler did not converge for {name_a_few(unsettled)}."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return table


def _are_whole(options: QTLOptions, n_traits: int, reports: bool | None) -> bool:
    """Whether folders get all of their files. A saved fit cannot give those of these options."""
    asked = {
        "plots": options.plots,
        "cv": options.cv,
        "compare": options.compare,
        "interact": options.interact,
    }
    needing = [f"--{name}" for name, value in asked.items() if value]
    if needing and reports is False:
        raise InputError(f"{needing[0]} needs each trait's report. Leave out --no-reports.")
    return bool(reports or needing or (reports is None and n_traits <= MOST_WITH_REPORTS))


def _check_folds(study: Study) -> None:
    """Refuse once what every trait would fail on."""
    options = study.options
    n_folds = fold_count(options.cv, alternative_priors(options.prior, options.compare))
    with warnings.catch_warnings(action="ignore"):  # each trait warns of its own folds
        groups = options.groups if n_folds is None else None
        plan_folds(study.design.dosage, n_folds, seed=0, groups=groups)


class _Batch:
    def __init__(self, study: Study, traits: Traits, out: Path | None, whole: bool) -> None:
        self.study, self.traits, self.whole = with_phenotypes(study, None), traits, whole
        self.seed = None if study.options.seed is None else settle_seed(study.options.seed)
        self.overview = Overview(study, traits.names, out)
        self.warned: set[str] = set()
        self.pending, self.folders = traits.names, None
        if out is not None:
            check_overview(out, study.files.values())
            self.folders = Folders(out, traits.names, study)
            shared = study_fingerprint(self.study)
            self.fingerprints = {n: trait_fingerprint(shared, traits[n]) for n in traits.names}
            self.pending = self._resume(self.folders)
            self.folders.make_way(self.fingerprints)
            if not whole:
                self.folders.keep_genes()
        self.seed = settle_seed(self.seed)

    def run(self, client: "Client | None", show: Callable[[str], object] | None) -> pd.DataFrame:
        total = len(self.traits.names)
        if resumed := total - len(self.pending):
            self._say(f"Resuming: {resumed:,} of {total:,} traits are already done.")
        self.overview.write()
        try:
            with closing(self._outcomes(client, show is not None)) as outcomes:
                for count, outcome in enumerate(outcomes, resumed + 1):
                    self._keep(outcome)
                    self.overview.write_if_due()
                    if show and outcome.text:
                        show(outcome.text)
                    self._say(f"Finished {count:,} of {total:,} traits.")
        except BaseException:
            with suppress(OSError):  # on a full disk the last overview stays, and is still true
                self.overview.write()
            raise
        self.overview.write()
        return self.overview.table()

    def _resume(self, folders: Folders) -> list[str]:
        """The traits that are left. Unless a seed was given, they take that of those done."""
        pending, asked = [], self.seed
        for name in self.traits.names:
            files = folders.current(name, self.fingerprints[name], self.whole)
            seed = json.loads(files[SUMMARY])["seed"] if files else None
            if files and asked in (None, seed):
                self.overview.add(name, files, folders[name].name, resumed=True)
                self.seed = seed
            else:
                folders.prepare(name, self.fingerprints[name])
                pending.append(name)
        return pending

    def _outcomes(self, client: "Client | None", is_shown: bool) -> Generator[Outcome, None, None]:
        study = replace(self.study, options=replace(self.study.options, seed=self.seed))
        files: Any = "regions" if self.folders is None else "all" if self.whole else "brief"
        work = Work(study, files, is_wordy=self.whole and is_shown)
        traits = (self.traits[name] for name in self.traits.by_samples(self.pending))
        pool: pools.Pool
        if client is not None and self.pending:
            from hsgmrf_genomics.qtl.many_traits.cluster import Cluster

            pool = Cluster(work, client)
        elif (count := pools.count_processes(study, len(self.pending))) > 1:
            pool = pools.Processes(work, count)
        else:
            yield from map(work, traits)
            return
        with closing(pool):
            yield from pools.side_by_side(pool, traits)

    def _keep(self, outcome: Outcome) -> None:
        name, folders = outcome.trait, self.folders
        if outcome.error is not None:
            self._fail(name, outcome.error, outcome.unmappable and not self.traits.were_named)
            return
        try:
            if folders:
                folders.write(name, outcome.files, self.fingerprints[name])
        except InputError as error:  # a file of the user's has come to be in the way
            self._fail(name, str(error), skipped=False)
            return
        self.overview.add(name, outcome.files, folders[name].name if folders else None, False)
        for category, message in outcome.warned:
            if category is not ConvergenceWarning and message not in self.warned:
                self.warned.add(message)
                warnings.warn(f"With {name!r}: {message}", category, stacklevel=5)

    def _fail(self, name: str, error: str, skipped: bool) -> None:
        try:
            if self.folders:
                self.folders.retire(name)
        except InputError as refusal:
            error += f" Its folder still holds an outdated result: {refusal}"
        status = SKIPPED if skipped else FAILED
        self.overview.add_failure(name, status, error)
        warnings.warn(f"{status.capitalize()} {name!r}. {error}", DataWarning, stacklevel=6)

    def _say(self, text: str) -> None:
        if self.study.options.verbose:
            print(text, file=sys.stderr, flush=True)
