\name{hsgmrf_traits}
\alias{hsgmrf_traits}
\alias{hsgmrf_report}
\title{Map Many Traits on One Set of Genotypes}
\description{
Maps each trait as \code{\link{hsgmrf_qtl}} does, and writes its results to a folder of its own as
it finishes. A trait that fails gives a warning and does not stop the others. The same call again
maps only the traits that are not done, or whose data or settings have changed.

With more than 20 traits, or \code{reports = FALSE}, a folder holds only the regions and the saved
fit. \code{hsgmrf_report} adds its report, coefficients and genes.
}
\usage{
hsgmrf_traits(cross, traits = NULL, out, ..., map = NULL, pmap = NULL, seed = NULL,
              jobs = 1, verbose = interactive())
hsgmrf_report(folder, plots = NULL)
}
\arguments{
\item{cross, map, pmap}{As for \code{\link{hsgmrf_qtl}}.}
\item{traits}{Names of phenotypes. By default all that hold numbers, but covariates and weights.}
\item{out}{The folder. It gets a folder for each trait, the overview \file{report.html},
  \file{traits.csv}, \file{all_regions.csv} and \file{hotspots.csv}.}
\item{...}{Further arguments of \code{\link{hsgmrf_qtl}}, by name, such as \code{pheno},
  \code{covariates}, \code{n_draws} and \code{max_sweeps}.}
\item{seed}{One seed for all traits. Without it they take the seed of a trait that is done, or else
  a new one that \code{set.seed} does not affect.}
\item{jobs}{Cores to use; -1 for all. Traits run side by side in Python processes, with the same
  results for any number.}
\item{verbose}{Whether to show progress.}
\item{folder}{One trait's folder within \code{out}.}
\item{plots}{Formats, of png, svg and pdf, in which to save its plots too.}
}
\value{
A data frame with a row for each trait: \code{trait}, \code{status} (\code{"done"}, \code{"failed"}
or \code{"skipped"}), \code{resumed}, \code{n_regions}, \code{peak_markers}, \code{converged},
\code{n_samples}, \code{seed}, \code{error}, and its \code{folder} within \code{out}.
\code{hsgmrf_report} returns the trait's result, invisibly.
}
\examples{
if (requireNamespace("qtl", quietly = TRUE)) {
  data(multitrait, package = "qtl")
  cross <- subset(multitrait, chr = 5)
  out <- tempfile()
  print(hsgmrf_traits(cross, names(cross$pheno)[1:2], out, seed = 1))
  print(read.csv(file.path(out, "all_regions.csv")))
}
}
