# Fits the peers. Reads one trait a line as JSON, and answers each with one line of JSON.
suppressPackageStartupMessages({
  library(qtl)
  library(susieR)
  library(BGLR)
  library(jsonlite)
})

as_cross <- function(trait) {
  columns <- split(seq_along(trait$marker), factor(trait$chrom, unique(trait$chrom)))
  geno <- lapply(columns, function(j) {
    data <- trait$genotypes[, j, drop = FALSE]
    data[data == 0] <- NA
    colnames(data) <- trait$marker[j]
    structure(list(data = data, map = setNames(trait$cM[j], trait$marker[j])), class = "A")
  })
  cross <- list(geno = geno, pheno = data.frame(y = trait$y))
  class(cross) <- c(trait$cross_type, "cross")
  gaps <- unlist(lapply(pull.map(cross), diff))
  if (any(gaps == 0)) cross <- jittermap(cross)
  # The finer grid costs most where it adds least: on maps that are dense already.
  step <- if (mean(gaps) <= 2) 2 else 1
  calc.genoprob(cross, step = step, stepwidth = "max", error.prob = 1e-4)
}

dosage <- function(prob, columns) {
  k <- dim(prob)[3]
  prob[, columns, k] - prob[, columns, 1]
}

marker_dosages <- function(cross) {
  do.call(cbind, lapply(cross$geno, function(chrom) dosage(chrom$prob, names(chrom$map))))
}

# The simulated effects are additive, so fitting dominance would only add to the error.
fitted_at <- function(cross, chrom, position) {
  y <- cross$pheno$y
  x <- vapply(seq_along(chrom), function(i) {
    prob <- cross$geno[[chrom[i]]]$prob
    dosage(prob, which.min(abs(attr(prob, "map") - position[i])))
  }, numeric(length(y)))
  unname(lm.fit(cbind(1, x), y)$fitted.values)
}

region <- function(chrom, positions) {
  list(chrom = chrom, start = min(positions), end = max(positions))
}

fit_scanone <- function(cross, threshold) {
  scan <- scanone(cross, method = "hk")
  peaks <- summary(scan)
  peaks <- peaks[peaks$lod > threshold, ]
  chroms <- as.character(peaks$chr)
  list(
    regions = lapply(chroms, function(chrom) region(chrom, bayesint(scan, chrom, prob = 0.95)$pos)),
    values = fitted_at(cross, chroms, peaks$pos)
  )
}

# The search costs the square of max.qtl, and no design has more than six loci to find.
fit_stepwise <- function(cross, threshold) {
  model <- stepwiseqtl(cross,
    method = "hk", additive.only = TRUE, penalties = rep(threshold, 3), max.qtl = 8,
    refine.locations = TRUE, keeplodprofile = TRUE, verbose = FALSE
  )
  if (length(model) == 0) {
    return(list(regions = list(), values = fitted_at(cross, character(), numeric())))
  }
  chroms <- as.character(model$chr)
  regions <- lapply(seq_along(chroms), function(i) {
    region(chroms[i], bayesint(model, qtl.index = i, prob = 0.95)$pos)
  })
  list(regions = regions, values = fitted_at(cross, chroms, model$pos))
}

# Reaching halfway to the flanking markers lets a set contain a locus between markers.
credible_region <- function(set, alpha, trait) {
  chrom <- trait$chrom[set[which.max(alpha[set])]]
  same <- which(trait$chrom == chrom)
  ends <- range(intersect(set, same))
  flanks <- c(max(ends[1] - 1, min(same)), min(ends[2] + 1, max(same)))
  region(chrom, (trait$cM[ends] + trait$cM[flanks]) / 2)
}

fit_susie <- function(x, trait) {
  fit <- susie(x, trait$y, L = 10, coverage = 0.95)
  regions <- lapply(seq_along(fit$sets$cs), function(i) {
    credible_region(fit$sets$cs[[i]], fit$alpha[fit$sets$cs_index[i], ], trait)
  })
  list(regions = regions, values = as.vector(fitted(fit)))
}

fit_bglr <- function(x, y, ...) {
  term <- list(X = scale(x, scale = FALSE), ...)
  fit <- BGLR(y,
    ETA = list(term), nIter = 3000, burnIn = 500, verbose = FALSE,
    saveAt = file.path(tempdir(), "bglr_")
  )
  list(values = as.vector(fit$yHat))
}

fit_peers <- function(trait) {
  set.seed(trait$seed)
  cross <- as_cross(trait)
  x <- marker_dosages(cross)
  permutations <- scanone(cross, method = "hk", n.perm = 1000, verbose = FALSE)
  threshold <- as.numeric(summary(permutations, alpha = 0.05))
  list(
    scanone = fit_scanone(cross, threshold),
    stepwiseqtl = fit_stepwise(cross, threshold),
    susie = fit_susie(x, trait),
    bglr_bl = fit_bglr(x, trait$y, model = "BL"),
    # BGLR's default expects half of the markers to have an effect, which is unfair to it here.
    bglr_bayesc = fit_bglr(x, trait$y, model = "BayesC", probIn = 0.05, counts = 10)
  )
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  # Whatever the packages print must stay out of the answers.
  capture.output(fits <- fit_peers(fromJSON(line)))
  cat(toJSON(fits, auto_unbox = TRUE, digits = 8), "\n", sep = "")
  flush(stdout())
}
