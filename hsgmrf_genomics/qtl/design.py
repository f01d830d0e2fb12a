"""The interface of every genotyped population, and the design that it gives a regression."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from hsgmrf_genomics.errors import DataWarning, InputError, name_a_few
from hsgmrf_genomics.graph import ADDITIVE, DOMINANCE, Graph
from hsgmrf_genomics.io.tables.grid import cell_text
from hsgmrf_genomics.io.tables.table import Table
from hsgmrf_genomics.qtl.genotypes.phenotypes import no_phenotypes, trait_names

# Only a region that is all but sure may be wider than this many cM.
WIDEST_REGION = 36.0
# Of the additive prior scale. At 1, additive QTL are found less often.
DOMINANCE_PRIOR_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Design:
    """The predictors of a regression on genotypes.

    Attributes
    ----------
    dosage : individuals × predictors, the expected coding of each effect at each locus.
    loci : name, chrom, cM, bp and is_marker of each predictor, as a result lists them. If a locus
        has several, also their locus and term, which is the kind of effect or the founder.
    covariates : indicators of sex and cross direction, where an X chromosome needs them.
    founders : the terms that are founders.
    follows_parents : whether the coding follows descent, so that neighbours have one sign and
        distance limits the resolution. In a panel, linkage disequilibrium decides both.
    """

    dosage: pd.DataFrame
    loci: pd.DataFrame
    covariates: pd.DataFrame
    founders: tuple[str, ...] = ()
    follows_parents: bool = True

    @classmethod
    def of(
        cls,
        effects: Mapping[str, pd.DataFrame],
        loci: pd.DataFrame,
        covariates: pd.DataFrame,
        **more: Any,
    ) -> Self:
        """From the columns of each kind of effect or founder, which are named after their loci."""
        if list(effects) == [ADDITIVE]:
            return cls(effects[ADDITIVE], loci, covariates, **more)
        parts = []
        for term, columns in effects.items():
            own = loci[loci["name"].isin(columns.columns)]
            names = own["name"] + ("" if term == ADDITIVE else f":{term}")
            parts.append(own.assign(locus=own["name"], term=term, name=names))
        described = pd.concat(parts, ignore_index=True)
        dosage = pd.concat(effects.values(), axis=1).set_axis(list(described["name"]), axis=1)
        return cls(dosage, described, covariates, **more)

    @cached_property
    def columns(self) -> pd.DataFrame:
        """What each predictor is: its locus, its kind of effect, and its founder if it has one."""
        names = self.loci["name"]
        term = self.loci.get("term", pd.Series(ADDITIVE, names.index))
        is_founder = term.isin(self.founders)
        described = {
            "locus": self.loci.get("locus", names),
            "kind": term.mask(is_founder, ADDITIVE),
            "founder": term.where(is_founder),
        }
        return pd.DataFrame(described).set_axis(pd.Index(names))

    @property
    def has_dominance(self) -> bool:
        return "term" in self.loci and DOMINANCE in set(self.loci["term"]) - set(self.founders)

    def graph(self) -> Graph:
        """A path along each chromosome, for each kind of effect or founder."""
        loci = self.loci
        paths = loci.groupby([name for name in ("chrom", "term") if name in loci], sort=False)
        graph = Graph.chain(paths.ngroup(), nodes=loci["name"], positions=map_positions(loci))
        if "term" in loci:
            graph = replace(
                graph, loci=loci["locus"].to_numpy(object), kinds=loci["term"].to_numpy(object)
            )
        if self.has_dominance:
            scales = np.where(self.columns["kind"] == DOMINANCE, DOMINANCE_PRIOR_SHARE, 1)
            graph = replace(graph, node_scales=scales)
        if self.founders:
            by_founder = np.arange(len(loci)).reshape(len(self.founders), -1)
            graph = replace(graph, alternatives=by_founder.T)
        return replace(graph.with_signs(1), widest=WIDEST_REGION) if self.follows_parents else graph


class Genotypes(ABC):
    """Genotyped individuals and their phenotypes: all that an analysis knows of a population.

    A new kind of population is a dataclass derived from this. If it has files of its own,
    `study.read_genotypes` and `new_genotypes` name their reader.

    Attributes
    ----------
    cross_type : the kind of population. A fit predicts only individuals of the same kind.
    individuals : the IDs.
    markers : marker, chrom, cM and bp (nullable), by position within each chromosome.
    phenotype_table : the phenotypes with their lines, so that a message can point into their file.
    alleles : the genotypes or founders that effects compare.
    notes : what was understood, in sentences.
    dropped : the IDs or markers that were left out, by reason.
    """

    cross_type: str
    individuals: Sequence[str]
    markers: pd.DataFrame
    phenotype_table: Table | None
    alleles: tuple[str, ...]
    notes: Sequence[str]
    dropped: Mapping[str, list[str]]

    needs_kinship: ClassVar[bool] = False
    probabilities_given: ClassVar[bool] = False

    @abstractmethod
    def design(
        self, dominance: bool | None = False, *, step: float | None = 0, **hmm: Any
    ) -> Design:
        """The predictors. With None, `dominance` and `step` are what is usual for this kind.

        `hmm` holds error_prob and map_function, for kinds that infer genotypes from neighbours.
        """

    def __repr__(self) -> str:
        sizes = f"{len(self.individuals)} individuals, {len(self.markers)} markers"
        return f"<{type(self).__name__}: {sizes}>"

    @property
    def ids(self) -> pd.Index:
        return pd.Index(self.individuals, name="id")

    @property
    def is_genotyped(self) -> np.ndarray:
        """Whether each individual has any genotype."""
        return np.ones(len(self.individuals), dtype=bool)

    @property
    def typed_share(self) -> np.ndarray:
        """Each individual's share of typed markers, where a fit can allow for selective typing."""
        return np.ones(len(self.individuals))

    @property
    def x_indicators(self) -> pd.DataFrame:
        """Every column of sex and cross direction that a design's covariates may have."""
        return pd.DataFrame(index=self.ids)

    @property
    def traits(self) -> list[str]:
        """The phenotypes that hold numbers or two words, but for IDs, sex and their like."""
        return [name for name in trait_names(self.as_table()) if name.casefold() != "family"]

    def as_table(self) -> Table:
        """The phenotypes, a row for each individual."""
        return self.phenotype_table or no_phenotypes(len(self.individuals))

    def with_phenotypes(self, table: Table | None) -> Self:
        """With a row of `table` for each individual. Genotypes are neither copied nor checked."""
        other = copy(self)
        other.phenotype_table = table
        return other

    def checked(self) -> Self:
        """After the checks that a file gets as it is read, if it was built in memory."""
        return self

    def estimate_error_prob(self, map_function: str) -> float | None:
        """The rate of genotyping errors, if the design depends on one."""
        return None

    def linkage_covariances(
        self, design: Design, left: np.ndarray, right: np.ndarray, **hmm: Any
    ) -> np.ndarray:
        """(individuals, pairs): the covariance, given the markers, of two of the design's columns.

        Each of `left` lies before its `right` on one chromosome.
        """
        return np.zeros((len(self.individuals), len(left)))

    def rare_loci(self, ids: Iterable[str]) -> list[str]:
        """The loci whose effects these individuals are too few to show."""
        return []

    def at_loci(self, loci: pd.DataFrame) -> "Genotypes":
        """As new individuals for a fit, whose design then has that fit's `loci`."""
        return self


def refuse_pseudomarkers(step: float | None) -> None:
    if step:
        raise InputError("Pseudomarkers are for crosses of two lines. Leave out --step.")


def refuse_dominance(dominance: bool | None, cross_type: str) -> None:
    if dominance:
        raise InputError(f"Dominance is not supported in the design {cross_type}.")


def marker_columns(markers: pd.DataFrame, loci: pd.DataFrame, most_absent: float) -> np.ndarray:
    """The position among `markers` of each of a fit's loci, or -1."""
    columns = pd.Index(markers["marker"].map(cell_text)).get_indexer(loci["marker"].map(cell_text))
    absent, total = loci["marker"][(columns < 0) & loci["is_marker"]], loci["is_marker"].sum()
    lacks = f"The genotypes lack {len(absent)} of the fit's {total} markers: {name_a_few(absent)}."
    if len(absent) > most_absent * total:
        raise InputError(lacks)
    if len(absent):
        warnings.warn(f"{lacks} They were taken as missing.", DataWarning, stacklevel=5)
    return columns


def map_unit(loci: pd.DataFrame) -> str:
    """The column that holds the map: cM or, in a panel without any, bp."""
    return "cM" if loci["cM"].notna().any() else "bp"


def map_positions(loci: pd.DataFrame) -> np.ndarray:
    return loci[map_unit(loci)].to_numpy(dtype=float)


def distinct_loci(loci: pd.DataFrame) -> pd.DataFrame:
    """A row for each locus, however many predictors it has."""
    if "locus" not in loci:
        return loci
    return loci.assign(name=loci["locus"]).drop_duplicates("name").drop(columns=["locus", "term"])
