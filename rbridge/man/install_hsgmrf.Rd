\name{install_hsgmrf}
\alias{install_hsgmrf}
\title{Set Up the Python Side}
\description{
Installs the Python package \samp{hsgmrf-genomics} in a virtual environment of its own, below
\code{tools::R_user_dir("hsgmrf")}. Running it again updates that. \command{Rscript
rbridge/install.R} in a checkout of the project installs the R package and then calls this.
}
\usage{install_hsgmrf(source, python = "python3", extras = character())}
\arguments{
\item{source}{The project's folder, or its git URL (\code{https://} or \code{ssh://}).
  The project is not on PyPI, so its name is not a source.}
\item{python}{A Python from 3.11 on.}
\item{extras}{\code{"r"} adds rpy2, for \code{engine = "r"} in \code{\link{hsgmrf_expression}}.}
}
\details{
That environment is used unless \env{RETICULATE_PYTHON} names another Python, or \pkg{reticulate}
has already started one. The package must then be installed there.
}
\value{The path of the environment's Python, invisibly.}
\examples{
\dontrun{install_hsgmrf("~/hsgmrf-genomics")}
}
