# The R engine's steps. Arrays come and go as doubles, and no text of the user's reaches R.

mixture_labels <- function(genes) {
  suppressPackageStartupMessages(library(mclust))  # Mclust fails unless it is attached
  # Its starting hierarchy costs the cube of the genes in it, so a subset gives the start.
  set.seed(1)
  start <- list(subset = sort(sample(nrow(genes), min(nrow(genes), 1000))))
  sizes <- unique(pmin(ceiling(nrow(genes) / c(400, 200, 100)), c(10, 20, 40)))
  fit <- Mclust(genes, G = sizes, modelNames = c("EII", "VII"), initialization = start, verbose = FALSE)
  if (is.null(fit)) stop("mclust could fit no mixture to these genes")
  fit$classification
}

precision_path <- function(correlation, penalties, tolerance) {
  fit <- function(penalty) {
    # A start that is positive definite and feasible; glasso's own can loop on duplicate genes.
    start <- (1 - min(penalty, 1)) * correlation
    diag(start) <- 1
    glasso::glasso(
      correlation, penalty, thr = tolerance, penalize.diagonal = FALSE,
      start = "warm", w.init = start, wi.init = diag(nrow(correlation))
    )$wi
  }
  aperm(vapply(penalties, fit, correlation), c(3, 1, 2))
}

# CVglasso 1.0 miscounts its folds when cores = 1. Its parallel path is right, but would start new
# workers for every cluster, so we run that path with a sequential backend in place of the workers.
cvglasso_precision <- function(values) {
  package <- asNamespace("CVglasso")
  scope <- new.env(parent = package)
  scope$makeCluster <- scope$stopCluster <- function(...) NULL
  scope$registerDoParallel <- function(...) foreach::registerDoSEQ()
  for (name in c("CVP", "CVglasso")) scope[[name]] <- `environment<-`(package[[name]], scope)
  set.seed(1)
  utils::capture.output(fit <- scope$CVglasso(scale(values), cores = 2, trace = "none"))
  fit$Omega
}
