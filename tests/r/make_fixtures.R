# Saves a small result of each analysis, beside what the installed release gives for it.
#   Rscript tests/r/make_fixtures.R rbridge/tests/testthat/fixtures/<release>
# Run it once, with the release itself. A folder that exists is never made again.
#
# NAME.rds is the result. NAME.zip has new samples (new.*), their predictions (predicted.csv), and
# the files that the result writes at its own level (written/) and at 0.5 (at_half/).

library(hsgmrf)
out <- commandArgs(TRUE)[1]
stopifnot(dir.create(out))
out <- normalizePath(out)
setwd(tempdir())
set.seed(1)

briefly <- function(fit, ...) suppressWarnings(fit(..., n_draws = 30, seed = 1))
python <- function(...) stopifnot(system2(hsgmrf:::chosen_python(), c(...)) == 0)

# `fill` writes into the current folder.
zipped <- function(name, fill) {
  dir.create(name)
  withr::with_dir(name, {
    fill
    for (report in Sys.glob("*/report.html")) file.create(report) # only its name is compared
    unlink("at_half/fit.nc")
    python("-m", "zipfile", "-c", file.path(out, paste0(name, ".zip")), dir())
  })
}

keep <- function(name, fit, new) {
  saveRDS(fit, file.path(out, paste0(name, ".rds")))
  force(new)
  zipped(name, {
    file.copy(file.path("..", new), ".")
    if (inherits(fit, "hsgmrf_analysis")) {
      predicted <- predict(fit, new, interval = "prediction")
      write_results(fit, "written")
      write_results(at_level(fit, 0.5), "at_half")
    } else {
      predicted <- predict(fit, read.csv(new, row.names = 1), interval = "prediction")
      for (folder in c("written", "at_half")) {
        dir.create(folder)
        tables <- at_level(fit, if (folder == "written") 0.95 else 0.5)
        for (each in c("coefficients", "regions")) {
          flat <- Filter(Negate(is.list), tables[[each]])
          write.csv(flat, file.path(folder, paste0(each, ".csv")), row.names = FALSE)
        }
      }
      writeBin(fit$saved$fit, "written/fit.nc")
    }
    write.csv(data.frame(id = rownames(predicted), predicted), "predicted.csv", row.names = FALSE)
  })
}

new_table <- function(table) {
  write.csv(data.frame(id = rownames(table), table, check.names = FALSE), "new.csv", row.names = FALSE)
  "new.csv"
}

new_cross <- function(cross) {
  qtl::write.cross(subset(cross, ind = 1:8), "csv", "new")
  "new.csv"
}

simulated_cross <- function(type, model, n = 120) {
  map <- qtl::sim.map(c(40, 30), c(6, 4), include.x = FALSE, eq.spacing = TRUE)
  cross <- qtl::sim.cross(map, model, n.ind = n, type = type, missing.prob = 0.02)
  cross$pheno$id <- paste0("line", 1:n)
  attr(cross, "alleles") <- c("A", "B")
  cross
}

# Inbred lines, with a covariate, lines without the trait, and genes that spell chromosomes "Chr1".
ril <- simulated_cross("riself", NULL)
calls <- qtl::pull.geno(qtl::fill.geno(ril))
ril$pheno$block <- factor(rep(c("north", "south", "west"), 40))
ril$pheno$phenotype <- 2 * calls[, 3] - 0.5 * calls[, 9] + (ril$pheno$block == "south") + rnorm(120)
ril$pheno$phenotype[c(2, 50, 51)] <- NA
places <- qtl::pull.map(ril, as.table = TRUE)
map <- data.frame(marker = rownames(places), chrom = places$chr, cM = places$pos)
map$bp <- 1000 + 250000 * map$cM
genes <- data.frame(chrom = rep(c("Chr1", "Chr2"), each = 8), start = 1:8 * 1e6, gene_id = paste0("G", 1:16))
genes$end <- genes$start + 5000
fit <- briefly(hsgmrf_qtl, ril, "phenotype", covariates = "block", map = map, genes = genes, step = 5)
keep("ril", fit, new_cross(ril))

ril$pheno$other <- -2 * calls[, 3] + rnorm(120)
keep("joint", briefly(hsgmrf_joint, ril, c("phenotype", "other"), step = 0), new_cross(ril))
ril$pheno$paired <- 3 * (calls[, 3] == calls[, 9]) + rnorm(120)
keep("pairs", briefly(hsgmrf_qtl, ril, "paired", epistasis = TRUE, step = 0), new_cross(ril))

f2 <- simulated_cross("f2", rbind(c(1, 16, 1.2, 0), c(2, 10, 0.3, 1.8)))
keep("f2", briefly(hsgmrf_qtl, f2, "phenotype", step = 0), new_cross(f2))

backcross <- simulated_cross("bc", rbind(c(1, 24, 2.5)))
backcross$pheno$ill <- as.numeric(backcross$pheno$phenotype > median(backcross$pheno$phenotype))
keep("binary", briefly(hsgmrf_qtl, backcross, "ill", step = 0), new_cross(backcross))
fit <- briefly(hsgmrf_qtl, backcross, "phenotype", step = 0, cv = 2, compare = c("hs", "ising"))
keep("compared", fit, new_cross(backcross))

ids <- paste0("i", 1:80)
family <- rep(1:16, each = 5)
copies <- matrix(rbinom(40 * 80, 2, matrix(runif(40 * 16, 0.1, 0.7), 40)[, family]), 40)
vcf <- function(file, who) {
  calls <- apply(matrix(c("0/0", "0/1", "1/1")[copies[, who] + 1], 40), 1, paste, collapse = "\t")
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", ids[who])
  writeLines(c(
    "##fileformat=VCFv4.2", "##contig=<ID=1>",
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">', paste(columns, collapse = "\t"),
    paste(1, 1:40 * 1000, paste0("s", 1:40), "A", "G", ".", ".", ".", "GT", calls, sep = "\t")
  ), file)
  file
}
pheno <- data.frame(id = ids, y = 4 * copies[4, ] + colSums(copies * rnorm(40, sd = 0.2)) + rnorm(80), n = 1:2)
fit <- briefly(hsgmrf_qtl, vcf("panel.vcf", 1:80), "y", pheno = pheno, kinship = "markers", weights = "n")
keep("panel", fit, vcf("new.vcf", 1:8))

map <- list("1" = c(a = 0, b = 10, c = 20), "2" = c(d = 0, e = 10, f = 20))
arrays <- lapply(map, function(cm) {
  values <- vapply(cm, function(each) diag(4)[sample(4, 80, TRUE), ], matrix(0, 80, 4))
  structure(values, dimnames = list(ids, LETTERS[1:4], names(cm)))
})
probabilities <- function(who) {
  structure(lapply(arrays, function(each) each[who, , ]),
    crosstype = "riself4", is_x_chr = c("1" = FALSE, "2" = FALSE), alleles = LETTERS[1:4],
    alleleprobs = TRUE, class = c("calc_genoprob", "list")
  )
}
pheno <- data.frame(id = ids, y = unname(4 * arrays[[1]][, "C", "b"]) + rnorm(80))
saveRDS(probabilities(1:8), "new.rds")
keep("founders", briefly(hsgmrf_qtl, probabilities(1:80), "y", map = map, pheno = pheno), "new.rds")

x <- matrix(round(rnorm(50 * 14), 3), 50, dimnames = list(paste0("s", 1:50), paste0("g", 1:14)))
y <- drop(x[, 4:7] %*% rep(2, 4)) + 0.25 * x[, 12] + rnorm(50)
keep("estimator", briefly(hsgmrf, x, y, rep(1:2, each = 7)), new_table(x[1:8, ]))

batch <- data.frame(batch = rep(c("a", "b"), 25), row.names = rownames(x))
spectra <- data.frame(t(apply(x, 1, cumsum)), batch, fat = y)
names(spectra)[1:14] <- 900 + 2 * 1:14
fit <- briefly(hsgmrf_spectra, spectra, "fat", covariates = "batch", unit = "nm", cv = 2, compare = "hs")
keep("spectra", fit, new_table(spectra[1:8, 1:15]))

edges <- data.frame(from = paste0("g", c(4:6, 11)), to = paste0("g", c(5:7, 12)))
operons <- data.frame(gene = paste0("g", 4:8), operon = "block")
fit <- briefly(hsgmrf_expression, x, y, network = edges, operons = operons, cv = 2, compare = "hs")
keep("expression", fit, new_table(x[1:8, ]))

# R has no function for a table, so this one has a fit.nc alone.
write.csv(edges, "edges.csv", row.names = FALSE)
write.csv(data.frame(id = rownames(x), x, batch, y), "table.csv", row.names = FALSE)
zipped("table", {
  new_table(data.frame(x, batch)[1:8, ])
  writeLines(c(
    "from hsgmrf_genomics import fit_table",
    "fit = fit_table('../table.csv', 'y', '../edges.csv', covariates='batch', n_draws=30, seed=1)",
    "fit.write('written')",
    "fit.at_level(0.5).write('at_half')",
    "table = fit.predict('new.csv').set_axis(['id', 'fit', 'lwr', 'upr'], axis=1)",
    "table.to_csv('predicted.csv', index=False)"
  ), "../table.py")
  python("../table.py")
})
