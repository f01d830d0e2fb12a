"""The result of mapping several traits in one model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import InputError
from hsgmrf_genomics.io.output.files import json_ready
from hsgmrf_genomics.qtl.joint.findings import JointFindings
from hsgmrf_genomics.qtl.joint.narrative import curves_plot, joint_page, map_plot
from hsgmrf_genomics.qtl.joint.prediction import joint_predictions, predict_new
from hsgmrf_genomics.qtl.result import EFFECTS
from hsgmrf_genomics.report.drawing import Drawing
from hsgmrf_genomics.report.page import Page

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointResult(JointFindings):
    """QTL regions, their `effects` on each trait, and their genes. Print it for an overview.

    Attributes
    ----------
    unphenotyped : the genotyped individuals that lack any of the traits.
    known : their other traits, on the fitted scale.
    wanted : which of their traits to predict.
    """

    known: pd.DataFrame | None = None
    wanted: np.ndarray | None = None

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """A row for each trait that a genotyped individual lacks; None if there is none."""
        if self.unphenotyped is None or self.known is None or self.wanted is None:
            return None
        table = joint_predictions(self.fit, *self.unphenotyped, self.known.to_numpy(), self.level)
        return table[self.wanted.ravel()].reset_index(drop=True)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Also each region's pattern, and each trait's noise sd."""
        patterns = self.regions[["region", "pattern", "pattern_probability", "p_two_qtl"]]
        noise_sd = self.joint.noise_covariance.diagonal() ** 0.5
        own = {
            "patterns": patterns.to_dict("records"),
            "noise_sd": dict(zip(self.traits, noise_sd, strict=True)),
            "fitted_by_ranks": bool(self.settings["ranked"]),
        }
        return super().summary | json_ready(own)

    def predict(self, samples: Any, covariates: Any = None) -> pd.DataFrame:
        """A row for each new individual and trait; see `hsgmrf_genomics.predict`."""
        return predict_new(self.fit, samples, covariates, self.level)

    def plot(self, name: str | None = None, *, region: int | None = None) -> "Figure":
        """A figure, whose `savefig` writes PNG, SVG and PDF.

        Parameters
        ----------
        name : "genome", the default, is the evidence along the genome. "map" is the regions by the
            traits. "effects" is each region's effects with their intervals, as a curve for a chain.
            "region" is a close view of each region with its genes.
        region : the number of the one region to draw. Alone, it gives that region's close view.
        """
        return super().plot(name, region=region)

    def drawing(self, name: str | None = None, region: int | None = None) -> Drawing:
        if name in ("map", "effects"):
            return (map_plot if name == "map" else curves_plot)(self, self.regions_to_draw(region))
        if name not in (None, "genome", "region"):
            raise InputError(
                f"There is no plot {name!r}. Choose from genome, map, effects, region."
            )
        return super().drawing(name, region)

    def named_plots(self) -> dict[str, Callable[[], "Figure"]]:
        own = () if self.regions.empty else ("map", "effects")
        return super().named_plots() | {f"plot_{name}": partial(self.plot, name) for name in own}

    def page(self) -> Page:
        return joint_page(self, *self._sections)

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {EFFECTS: self.effects}
