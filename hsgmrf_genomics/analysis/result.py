"""What the results of all adapters share: coefficients, summary, page and output folder."""

import os
import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from hsgmrf_genomics.analysis.predict import prediction_table, read_new_table
from hsgmrf_genomics.io.output.digest import digest, fields_of
from hsgmrf_genomics.io.output.files import json_ready, write_csv
from hsgmrf_genomics.io.output.folders import ANALYSIS, PROGRAM, Writer, check_folder, write_folder
from hsgmrf_genomics.io.output.runs import REPORT, version
from hsgmrf_genomics.model.fitted import Fit
from hsgmrf_genomics.model.validation.comparison import Comparison
from hsgmrf_genomics.model.validation.cross_validation import CrossValidation
from hsgmrf_genomics.options import Options
from hsgmrf_genomics.report.drawing import Drawing
from hsgmrf_genomics.report.page import DPI, SAME_NAMES, Page, Section, plot_files, plot_formats
from hsgmrf_genomics.report.sections import COMPARISON_FILES, comparison_tables, with_comparison
from hsgmrf_genomics.report.sentences import convergence_in_words, dropped_in_words
from hsgmrf_genomics.spelling import in_callers_spelling, keep_verbatim

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hsgmrf_genomics.model.estimator import HSGMRFRegressor

# The writer of each file, and the summary.
Files = tuple[dict[str, Writer], dict[str, Any]]

_COEFFICIENTS, FIT = "coefficients.csv", "fit.nc"
_HELD_OUT = "cross_validation.csv"
# Fields that differ between reruns of one analysis, or that count only in part.
_OF_THE_RUN = (
    "fit",
    "settings",
    "understood",
    "dropped",
    "inputs",
    "cv",
    "comparison",
    "plots",
    "observed",
    "peak_genotypes",
    "candidates",
)
_LIBRARIES = (PROGRAM, "numpy", "scipy", "pandas", "numba")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """A fitted model, read at one credible level.

    Attributes
    ----------
    settings : the adapter's own settings; the model adds its.
    understood : what was made of the inputs, in sentences.
    dropped : the samples or predictors that were left out, by reason.
    inputs : the files that were read, which `write` must not replace.
    data_digest : a digest of the data that were fitted, by which `write` knows a rerun.
    cv : the cross-validation, if one was asked for.
    comparison : this prior beside others, if that was asked for.
    plots : the formats in which `write` saves the main plot.
    """

    fit: Fit
    trait: str
    level: float
    settings: Mapping[str, Any]
    understood: Sequence[str]
    dropped: Mapping[str, Sequence[str]]
    inputs: Sequence[Path] = ()
    data_digest: str = ""
    cv: CrossValidation | None = None
    comparison: Comparison | None = None
    plots: Sequence[str] = ()

    def __post_init__(self) -> None:
        keep_verbatim(self.trait, *(path.name for path in self.inputs))

    @cached_property
    def model(self) -> "HSGMRFRegressor":
        """The fit as a scikit-learn estimator."""
        from hsgmrf_genomics.model.estimator import HSGMRFRegressor

        return HSGMRFRegressor.of(self.fit)

    @abstractmethod
    def plot(self) -> "Figure":
        """The main plot. Its `savefig` writes PNG, SVG and PDF."""

    @abstractmethod
    def page(self) -> Page:
        """The result in words and short tables."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """The adapter's own CSV files, by name."""

    def drawing(self) -> "Drawing | Figure":
        """The main plot, for the report."""
        return self.plot()

    def new_samples(self, samples: Any, covariates: Any) -> tuple[np.ndarray, pd.DataFrame]:
        """Their predictors, made as the fitted samples' were, and their coded covariates by ID."""
        return read_new_table(self.fit, samples, covariates)

    def other_files(self) -> dict[str, Writer]:
        """Writers of the adapter's files that are not CSV, by name."""
        return {}

    def named_plots(self) -> dict[str, Callable[[], "Figure"]]:
        """The plots that `write` saves beside the main one, by the stem of their files."""
        return {}

    def assessment_tables(self) -> dict[str, pd.DataFrame]:
        """The CSV files of the cross-validation and the comparison, by name."""
        tables = {_HELD_OUT: self.cv.to_frame()} if self.cv else {}
        return tables | (comparison_tables(self.comparison) if self.comparison else {})

    @property
    def converged(self) -> bool:
        return bool(self.fit.converged)

    @property
    def percent(self) -> str:
        """The credible level as people write it."""
        return f"{100 * self.level:g}%"

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each predictor: name, mean, sd, lower, upper, selected, ess, rhat."""
        return self.fit.summary(self.level)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The sizes, settings, convergence, versions and what was dropped, in JSON's types."""
        return self.summary_of_fit()

    def summary_of_fit(self) -> dict[str, Any]:
        """Without what an adapter adds."""
        fit = self.fit.describe()
        versions = {name: version(name) for name in _LIBRARIES}
        return json_ready(
            {
                "trait": self.trait,
                **fit,
                **(self.cv.describe() if self.cv else {}),
                **({"comparison": self.comparison.describe()} if self.comparison else {}),
                "settings": {**fit["settings"], **self.settings, "level": self.level},
                "understood": self.understood,
                "dropped": self.dropped,
                "versions": versions | {"python": platform.python_version()},
            }
        )

    def predict(self, samples: Any, covariates: Any = None) -> pd.DataFrame:
        """Predictions and intervals for new samples; see `hsgmrf_genomics.predict`."""
        return prediction_table(self.fit, *self.new_samples(samples, covariates), self.level)

    def at_level(self, level: float) -> Self:
        """The same fit at another credible level. Nothing is sampled again."""
        comparison = self.comparison and self.comparison.at_level(level)
        return replace(self, fit=self.fit.at_level(level), level=level, comparison=comparison)

    def write(
        self,
        folder: str | os.PathLike[str],
        extras: Mapping[str, Writer] | None = None,
        *,
        plots: str | Sequence[str] | None = None,
    ) -> None:
        """Write the results to `folder`, all together.

        They replace those of the same analysis. Any others move to a subfolder, which a warning
        names.

        `extras` write more files, by name. `plots` are formats, of png, svg and pdf, in which to
        save the main plot too; by default, those that the analysis was given.
        """
        writers, summary = self.files(plots)
        write_folder(Path(folder).expanduser(), {**writers, **(extras or {})}, summary, self.inputs)

    def files(self, plots: str | Sequence[str] | None = None) -> Files:
        """What `write` writes."""
        formats = plot_formats(self.plots if plots is None else plots)
        tables = {_COEFFICIENTS: self.coefficients, **self.tables(), **self.assessment_tables()}
        writers: dict[str, Writer] = {
            **{name: partial(write_csv, table) for name, table in tables.items()},
            FIT: self.fit.save,
            REPORT: partial(self._report_page().write_html, self.drawing()),
            **dict.fromkeys(plot_files(formats), partial(_save_plot, self.plot)),
            **{
                f"{stem}.{ending}": partial(_save_plot, draw)
                for ending in formats
                for stem, draw in self.named_plots().items()
            },
            **self.other_files(),
        }
        return writers, {**self.summary, ANALYSIS: self.analysis_digest(self.summary)}

    def __str__(self) -> str:
        text = self._whole_page().text()
        return f"{text}\n\n{self.comparison}" if self.comparison else text

    def __repr__(self) -> str:
        return str(self)

    def page_with(self, *, answer: str, details: Sequence[Section] = (), **own_parts: Any) -> Page:
        """A page from an adapter's own parts, and those that every result words alike."""
        return Page(
            **own_parts,
            answer=in_callers_spelling(answer),
            details=details,
            converged=self.converged,
            convergence=in_callers_spelling(convergence_in_words(self)),
            understood=self.understood,
            dropped=dropped_in_words(self.dropped),
        )

    def analysis_digest(self, summary: Mapping[str, Any]) -> str:
        """Of the adapter, trait, data and settings. The seed and the files' names do not count."""
        return digest(
            version(PROGRAM),
            type(self).__name__,
            fields_of(self, but=_OF_THE_RUN),
            {name: value for name, value in summary["settings"].items() if name != "inputs"},
            self.fit.graph,
            self.cv and self.cv.folds.count,
            self.comparison and list(self.comparison.fitted),
            # Where the data are unknown, only the very same fit is a rerun.
            None if self.data_digest else self.fit.coef,
        )

    def _whole_page(self) -> Page:
        return replace(self.page(), cross_validation=str(self.cv or ""))

    def _report_page(self) -> Page:
        page = self._whole_page()
        return with_comparison(page, self.comparison) if self.comparison else page


def _save_plot(draw: Callable[[], "Figure"], path: Path) -> None:
    from matplotlib import rc_context

    with rc_context(SAME_NAMES):
        draw().savefig(path, dpi=DPI)


def check_result_folder(
    folder: Path, own_files: Iterable[str], options: Options, inputs: Iterable[Path]
) -> None:
    """Refuse, before sampling, a folder that `Result.write` would refuse after it."""
    asked = [*plot_files(options.plots), *COMPARISON_FILES * bool(options.compare)]
    names = [_COEFFICIENTS, *own_files, *asked, _HELD_OUT, FIT, REPORT]
    check_folder(folder.expanduser(), names, inputs)
