\name{chain_graph}
\alias{chain_graph}
\alias{group_graph}
\title{Graphs Between Predictors}
\description{Describes which predictors are expected to have similar effects.}
\usage{
chain_graph(labels, positions = NULL)
group_graph(labels, shape = c("clique", "star"))
}
\arguments{
\item{labels}{A vector or factor with a label for each predictor. If it has names, they are matched
  to the predictors' names.}
\item{positions}{Where each predictor lies along its chain.}
\item{shape}{Link all pairs in a group, or each member to the first.}
}
\details{
\code{chain_graph} links neighbours within each run of equal labels. \code{group_graph} links the
predictors that share a label, and leaves those with \code{NA} alone. \code{\link{hsgmrf}} also
takes these as its \code{graph}:
\describe{
\item{A vector or factor}{A chain. Each label must come in one run.}
\item{A data frame, or a matrix of text}{An edge in each row, with the names of its ends in the first
  two columns. Optional columns are \code{weight} and \code{sign}: 1 for effects that agree, -1 for
  opposite ones, and 0 to go by the predictors' correlation.}
\item{An \pkg{igraph} graph}{Its edges, with the attributes \code{weight} and \code{sign}. Vertices
  without names stand for the predictors in order.}
\item{A square matrix or \code{Matrix}}{Adjacency, symmetric or triangular. An entry's size is the
  weight. If any entry is negative, the entries' signs are the edges' signs.}
}
}
\value{An object for the \code{graph} argument of \code{\link{hsgmrf}}.}
\examples{
set.seed(1)
x <- matrix(rnorm(50 * 9), 50)
y <- x[, 1] + x[, 4] + x[, 7] + rnorm(50)
coef(hsgmrf(x, y, group_graph(rep(c("a", "b", "c"), 3))))
}
