metabolites <- function(count) {
  cross <- subset(qtl_data("multitrait"), chr = 5)
  cross$pheno <- cross$pheno[seq_len(count)]
  cross
}

test_that("traits mapped in several processes are those mapped alone, and a rerun resumes", {
  cross <- metabolites(6) # the fewest that get two processes
  out <- withr::local_tempfile()
  table <- briefly(hsgmrf_traits, cross, out = out, jobs = 2, seed = NULL)
  expect_s3_class(table, "data.frame")
  expect_equal(table$trait, names(cross$pheno))
  expect_equal(table$status, rep("done", 6))
  expect_equal(table$resumed, rep(FALSE, 6))
  expect_identical(table$error, rep(NA_character_, 6))

  alone <- briefly(hsgmrf_qtl, cross, table$trait[2], seed = table$seed[2])
  kept <- read.csv(file.path(out, table$folder[2], "coefficients.csv"))
  expect_equal(kept$mean, alone$coefficients$mean)

  again <- briefly(hsgmrf_traits, cross, out = out, seed = NULL)
  expect_equal(again$resumed, rep(TRUE, 6))
  expect_equal(again$seed, table$seed)
})

test_that("a report is made later, and is a result like any other", {
  out <- withr::local_tempfile()
  table <- briefly(hsgmrf_traits, metabolites(1), out = out, reports = FALSE)
  expect_false(file.exists(report <- file.path(out, table$folder, "report.html")))
  fit <- hsgmrf_report(dirname(report))
  expect_true(file.exists(report))
  expect_s3_class(fit, "hsgmrf_qtl")
  expect_equal(at_level(through_rds(fit), 0.5)$coefficients$mean, fit$coefficients$mean)
})

test_that("a trait that fails is a warning and a row", {
  cross <- metabolites(1)
  cross$pheno$flat <- 1
  out <- withr::local_tempfile()
  expect_warning(table <- hsgmrf_traits(cross, "flat", out), class = "hsgmrf_data_warning")
  expect_equal(table$status, "failed")
  expect_identical(table$converged, NA)
})

test_that("bad arguments are refused before anything is written", {
  cross <- metabolites(2)
  out <- withr::local_tempfile()
  refused <- function(call, words) expect_error(call, words, class = "hsgmrf_input_error")
  refused(hsgmrf_traits(cross), "out must be")
  refused(hsgmrf_traits(cross, 1:2, out), "names of phenotypes")
  refused(hsgmrf_traits(cross, character(), out), "at least one")
  refused(hsgmrf_traits(cross, "absent", out), "no trait named")
  refused(hsgmrf_traits(cross, out = out, stepp = 1), "no option")
  refused(hsgmrf_traits(cross, out = out, weights = 1:3), "weights must be")
  expect_false(dir.exists(out))
})
