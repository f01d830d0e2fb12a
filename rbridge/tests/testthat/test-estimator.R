data <- simulated()
fit <- hsgmrf(data$x, data$y, rep("chr1", 20), seed = 1)
edges <- data.frame(from = paste0("g", 1:19), to = paste0("g", 2:20))

test_that("a fit finds the block, by name", {
  expect_true(fit$converged)
  expect_identical(fit$coefficients$name[fit$coefficients$selected], paste0("g", 6:10))
  expect_identical(names(coef(fit)), c("(Intercept)", colnames(data$x)))
  expect_true(all(paste0("g", 6:10) %in% unlist(fit$regions$members)))
  expect_identical(nobs(fit), 60L)
  expect_output(print(fit), "60 samples, 20 predictors")
  expect_output(print(summary(fit)), "g10")
})

test_that("everything works after saveRDS", {
  kept <- through_rds(fit)
  expected <- drop(cbind(1, data$x) %*% coef(fit))
  expect_equal(predict(kept, data$x[, 20:1]), expected)
  expect_equal(predict(kept, data$x[3, ]), c(`1` = expected[[3]]))
  wide <- predict(kept, data$x, interval = "prediction")
  narrow <- predict(kept, data$x, interval = "confidence")
  expect_true(all(wide[, "lwr"] < narrow[, "lwr"] & narrow[, "lwr"] < expected))
  expect_lt(diff(confint(kept, "g7", level = 0.5)[1, ]), diff(confint(kept, "g7")[1, ]))
  expect_identical(at_level(at_level(kept, 0.5), 0.95), fit)
  withr::local_pdf(NULL)
  expect_invisible(plot(kept))
})

test_that("draws go to posterior and coda", {
  draws <- as.array(fit)
  expect_equal(apply(draws, 3, mean)[names(coef(fit))], coef(fit))
  skip_if_not_installed("posterior")
  skip_if_not_installed("coda")
  g7 <- posterior::extract_variable_matrix(posterior::as_draws(fit), "g7")
  expect_equal(posterior::rhat(g7), fit$coefficients$rhat[7], tolerance = 1e-4)
  expect_identical(as.vector(coda::as.mcmc.list(fit)[[2]][, "g7"]), draws[, 2, "g7"])
})

test_that("set.seed decides the draws", {
  seeded <- function(seed) withr::with_seed(seed, coef(briefly(hsgmrf, data$x, data$y, seed = NULL)))
  expect_identical(seeded(5), seeded(5))
  expect_false(identical(seeded(5), seeded(6)))
})

test_that("every form of one graph gives the same fit", {
  skip_if_not_installed("igraph")
  skip_if_not_installed("Matrix")
  with_graph <- function(graph) coef(briefly(hsgmrf, data$x, data$y, graph))
  network <- igraph::graph_from_data_frame(edges, directed = FALSE)
  adjacency <- igraph::as_adjacency_matrix(network)
  forms <- list(
    edges, as.matrix(edges), network, igraph::make_ring(20, circular = FALSE), adjacency,
    Matrix::forceSymmetric(adjacency), unname(as.matrix(adjacency)), factor(rep(1, 20)),
    chain_graph(rep(1, 20), positions = 1:20)
  )
  expected <- with_graph(rep("a", 20))
  for (form in forms) expect_identical(with_graph(form), expected)
  expect_false(identical(with_graph(NULL), expected))
  expect_false(identical(with_graph(cbind(edges, sign = -1)), expected))
  expect_false(identical(with_graph(group_graph(rep(1:2, 10))), expected))
  expect_error(with_graph(rep(1:2, 10)), "not in runs")
})

test_that("factors are coded as lm codes them, in new data too", {
  site <- factor(rep(c("south", "north", "east"), 20), c("south", "north", "east"))
  x <- data.frame(data$x[, 6:10], tagged = factor(rep(1:2, each = 30)))
  adjusted <- briefly(hsgmrf, x, data$y + 10 * (site == "east"), covariates = data.frame(site))
  expect_named(coef(adjusted), c("(Intercept)", "sitenorth", "siteeast", names(x)[1:5], "tagged2"))
  expect_equal(coef(adjusted)[["siteeast"]], 10, tolerance = 0.1)
  at <- function(site) predict(adjusted, droplevels(x[1, ]), covariates = data.frame(site))
  expect_equal(at("east") - at("south"), c(s1 = coef(adjusted)[["siteeast"]]))
  expect_error(at("west"), "level that the fit lacks")
})

test_that("one predictor and an empty result stay tables", {
  one <- briefly(hsgmrf, data$x[, "g7", drop = FALSE], data$y)
  expect_identical(rownames(confint(one)), "g7")
  expect_identical(dim(predict(one, data$x[1, , drop = FALSE], interval = "prediction")), c(1L, 3L))
  empty <- briefly(hsgmrf, data$x[, 1:2], data$y, level = 0.999)
  expect_identical(dim(empty$regions), c(0L, ncol(fit$regions)))
  expect_output(print(summary(empty)), "Selected predictors: 0")
  withr::local_pdf(NULL)
  expect_invisible(plot(one))
})

test_that("errors and warnings are short R conditions", {
  gap <- unname(data$x)
  gap[3, 2] <- NA
  error <- expect_error(hsgmrf(gap, data$y), "row '3', column 'V2'", class = "hsgmrf_input_error")
  expect_false(grepl("\n", conditionMessage(error)))
  expect_error(hsgmrf(data$x, data$y, n_drws = 5), "no option 'n_drws'.*n_draws")
  expect_error(hsgmrf(data$x, data$y, NULL, 5), "by name")
  expect_error(predict(fit, data$x[, -1]), "'g1'")
  expect_warning(hsgmrf(data$x, data$y, n_draws = 10), class = "hsgmrf_convergence_warning")
})
