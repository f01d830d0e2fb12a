block <- simulated(40)

test_that("a matrix's priors select what they select alone", {
  families <- factor(rep(1:10, each = 4))
  found <- briefly(hsgmrf_compare, block$x, block$y, rep(1, 20), cv = 2, groups = families)
  alone <- briefly(hsgmrf, block$x, block$y, rep(1, 20), prior = "hs")
  expect_identical(found$comparison$prior, c("hs-gmrf", "hs"))
  expect_equal(found$comparison$difference[2], diff(found$comparison$cv_mspe))
  expect_equal(found$selections$hs_mean, alone$coefficients$mean)
  expect_output(print(found), "over 2.3\\s+standard") # Student's t for ten families
})

test_that("mistakes in a comparison are input errors", {
  refused <- function(message, ...) {
    expect_error(hsgmrf_compare(block$x, block$y, ...), message, class = "hsgmrf_input_error")
  }
  refused("no prior 'ridge'", priors = c("hs", "ridge"))
  refused("at least two", priors = "hs")
  refused("no option 'folds'", folds = 3)
})

test_that("an analysis keeps its comparison through saveRDS, at any level", {
  fit <- through_rds(briefly(hsgmrf_spectra, unname(block$x), unname(block$y),
    wavelengths = 1:20, derivative = 0, compare = c("hs", "hs-map"), cv = 2
  ))
  expect_identical(fit$comparison$prior, c("hs-gmrf", "hs", "hs-map"))
  expect_identical(fit$comparison$n_regions[1], nrow(fit$bands))
  lower <- at_level(fit, 0.05)
  expect_identical(lower$selections$`hs-gmrf_selected`, lower$coefficients$selected)
  expect_gt(lower$comparison$n_selected[2], fit$comparison$n_selected[2])
  write_results(fit, folder <- withr::local_tempfile(), plots = c("png", "pdf"))
  expect_true(all(c("plot.png", "plot.pdf", "selections.csv") %in% dir(folder)))
  expect_equal(utils::read.csv(file.path(folder, "comparison.csv"))$cv_mspe, fit$comparison$cv_mspe)
})

test_that("a result that release 0.1.0 saved still works", {
  # From hsgmrf_spectra(x, y, derivative = 0, n_draws = 20, cv = 2). Never make it again.
  fit <- readRDS(test_path("fixtures", "spectra-0.1.0.rds"))
  again <- at_level(at_level(fit, 0.5), 0.95)
  expect_equal(again$bands[names(fit$bands)], fit$bands)
  expect_equal(again$cross_validation, fit$cross_validation)
  blank <- matrix(0, 1, 6, dimnames = list(NULL, fit$coefficients$name))
  expect_equal(unname(predict(fit, blank)), unname(coef(fit)[1]))
  write_results(fit, folder <- withr::local_tempfile())
  expect_true(file.exists(file.path(folder, "report.html")))
})
