\name{hsgmrf_compare}
\alias{hsgmrf_compare}
\alias{print.hsgmrf_comparison}
\title{Compare Priors on the Same Folds}
\description{
Tells whether the graph helps on your data. Each prior is fitted to all samples, for what it selects,
and cross-validated on the same folds, for how well it predicts.
}
\usage{
hsgmrf_compare(x, y, graph = NULL, ..., priors = NULL, cv = NULL, groups = NULL,
               covariates = NULL, level = NULL, seed = NULL, jobs = 1,
               verbose = interactive())
}
\arguments{
\item{x, y, graph, covariates, seed, jobs, verbose}{As for \code{\link{hsgmrf}}.}
\item{...}{Further options of Python's \code{compare_priors} and \code{HSGMRFRegressor}, by name,
  such as \code{n_draws}, \code{family} and \code{weights}.}
\item{priors}{Two or more of the priors that \code{\link{hsgmrf}} lists, or \code{"all"}. The first is
  the main one, which the others are measured against. By default, \code{c("hs-gmrf", "hs")}.}
\item{cv}{The number of folds; 5 by default.}
\item{groups}{A label for each sample. Samples with the same label stay in one fold, and count as
  one in the standard errors.}
\item{level}{The credible level of the selections; 0.95 by default.}
}
\details{
The standard error of a difference is paired: it is that of the mean of the differences in squared
error. It covers which samples were tested and not which were trained on, so it tends to be low.
}
\value{
A list of class \code{"hsgmrf_comparison"}.
\item{comparison}{A row for each prior: \code{cv_mspe}, its \code{difference} from the main prior's
  with \code{difference_se}, whether the chains \code{converged}, and how many predictors and regions
  it selects and shares with the main prior.}
\item{selections}{A row for each predictor, with each prior's posterior mean, whether it selects the
  predictor, and the number of its region that holds it.}
\item{compared_regions}{A row for each region of each prior, with the other priors that found it.}
\item{verdict}{The outcome in words.}
\item{seed}{The seed that repeats the comparison.}
}
\seealso{The argument \code{compare} of \code{\link{hsgmrf_qtl}}, \code{\link{hsgmrf_spectra}} and
\code{\link{hsgmrf_expression}}.}
\examples{
set.seed(1)
x <- matrix(rnorm(40 * 20), 40)
y <- rowSums(x[, 6:15]) + rnorm(40, sd = 2)
hsgmrf_compare(x, y, graph = rep(1, 20), signs = "off", cv = 3)
}
