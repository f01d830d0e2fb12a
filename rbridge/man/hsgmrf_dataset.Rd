\name{hsgmrf_dataset}
\alias{hsgmrf_dataset}
\title{Public Data to Try}
\description{
Finds a data file, verifies its checksum and says whom to credit. Tecator comes with the Python side.
The others are downloaded once, or read from the folder in the environment variable
\env{HSGMRF_DATA}.
}
\usage{hsgmrf_dataset(name)}
\arguments{
\item{name}{\code{"tecator"}, \code{"grav2"}, \code{"iron"}, \code{"sweden_italy"},
  \code{"arabidopsis_genes"}, \code{"riboflavin"}, \code{"bsubtilis_genes"},
  \code{"bsubtilis_operons"} or \code{"bsubtilis_synonyms"}.}
}
\value{The path of the file.}
\examples{
dim(read.csv(hsgmrf_dataset("tecator")))
}
