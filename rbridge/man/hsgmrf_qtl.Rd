\name{hsgmrf_qtl}
\alias{hsgmrf_qtl}
\title{Map QTL in a Cross}
\description{
Finds the regions that affect a trait, and the genes in them, in a backcross, an F2, doubled haploids
or recombinant inbred lines. Other designs are refused.
}
\usage{
hsgmrf_qtl(cross, trait, ..., covariates = NULL, pheno = NULL, map = NULL, pmap = NULL,
           genes = NULL, level = NULL, seed = NULL, jobs = 1, verbose = interactive())
}
\arguments{
\item{cross}{A \code{cross} of \pkg{qtl}, a \code{cross2} of \pkg{qtl2}, the result of
  \code{qtl2::calc_genoprob}, or the path of a file of either package.}
\item{trait}{The name of a phenotype.}
\item{...}{Further options of Python's \code{map_qtl}, by name: among them \code{step} (cM between
  pseudomarkers), \code{error_prob}, \code{map_function}, \code{prior}, \code{n_draws}, \code{cv}
  (the number of folds), and for a file \code{cross_type}. With genotype probabilities,
  \code{error_prob} and \code{map_function} only tell the report how you computed them.}
\item{covariates}{Names of phenotypes or covariates to adjust for. A factor counts as labels, even
  if its levels are numbers.}
\item{pheno}{Phenotypes that replace those of the cross: a data frame or matrix with the IDs as row
  names or in a column \code{id}, or a path. Genotype probabilities need it.}
\item{map}{For a cross, a data frame or path with \code{marker}, \code{chrom} and \code{cM} or
  \code{bp}, which supplies or replaces positions. For genotype probabilities, the list of positions
  in cM that they were computed at.}
\item{pmap}{For genotype probabilities, \pkg{qtl2}'s physical map in Mbp.}
\item{genes}{A data frame with \code{chrom}, \code{start}, \code{end} and \code{gene_id}, or the path
  of a GFF3, GTF or BED file. It needs positions in bp.}
\item{level, seed, jobs, verbose}{As for \code{\link{hsgmrf}}. \code{level} is 0.95 by default.}
}
\value{
A result as from \code{\link{hsgmrf}}, with the data frames \code{regions} and, if \code{genes} was
given, \code{genes}. A region has \code{chrom}, \code{start}, \code{end} and \code{peak} in cM, its
markers, its \code{effect} and its \code{probability}. \code{summary$dropped} names the individuals
and markers that were left out.
}
\seealso{\link{hsgmrf-methods}}
\examples{
if (requireNamespace("qtl", quietly = TRUE)) {
  data(multitrait, package = "qtl")
  fit <- hsgmrf_qtl(subset(multitrait, chr = 4:5), "X3.Hydroxypropyl", seed = 1)
  print(fit$regions)
  plot(fit)
}
}
