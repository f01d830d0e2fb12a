# Installs the R package and its Python side from this checkout: Rscript rbridge/install.R [EXTRA...]

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
package <- dirname(normalizePath(gsub("~+~", " ", script, fixed = TRUE)))

# Rscript cannot ask whether to make a personal library.
if (file.access(.libPaths()[1], 2) != 0) {
  personal <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
  dir.create(personal, recursive = TRUE, showWarnings = FALSE)
  .libPaths(c(personal, .libPaths()))
}
if (identical(getOption("repos")[["CRAN"]], "@CRAN@")) options(repos = "https://cloud.r-project.org")
if (!requireNamespace("png", quietly = TRUE)) install.packages("png")

# install.packages() only warns when it fails.
withCallingHandlers(install.packages(package, repos = NULL, type = "source"), warning = stop)
hsgmrf::install_hsgmrf(dirname(package), extras = commandArgs(trailingOnly = TRUE))
