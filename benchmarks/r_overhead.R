# The R side of r_overhead.py. Prints the sweeps and the seconds of one fit.

library(hsgmrf)
case <- commandArgs(trailingOnly = TRUE)[1]
folder <- commandArgs(trailingOnly = TRUE)[2]

if (case == "qtl") {
  data(multitrait, package = "qtl")
  qtl::write.cross(multitrait, "csv", file.path(folder, "multitrait"))
} else {
  table <- read.csv(file.path(folder, paste0(case, ".csv")), check.names = FALSE)
  x <- as.matrix(table[names(table) != "y"])
}
fit <- switch(case,
  qtl = function(...) hsgmrf_qtl(multitrait, "X3.Hydroxypropyl", seed = 1, ...),
  spectra = function(...) hsgmrf_spectra(table, "fat", seed = 1, ...),
  matrix = function(...) hsgmrf(x, table$y, rep(1, ncol(x)), seed = 1, ...)
)

invisible(fit(n_draws = 10))
seconds <- system.time(result <- fit())[["elapsed"]]
cat(result$summary$diagnostics$n_sweeps, seconds, "\n")
