# Results that earlier releases saved. tests/r/make_fixtures.R describes the files.

# A release may add columns.
expect_holds <- function(table, path) {
  lines <- gsub(",(True|False),", ",\\U\\1,", readLines(path), perl = TRUE) # as 0.1.0 spelt them
  gave <- utils::read.csv(text = lines, check.names = FALSE)
  now <- utils::read.csv(as_csv(table[names(gave)]), check.names = FALSE)
  expect_equal(now, gave, tolerance = 1e-6, label = path)
}

for (path in Sys.glob(test_path("fixtures", "*", "*.rds"))) {
  test_that(paste(path, "gives what it gave"), {
    fit <- readRDS(path)
    utils::unzip(sub("rds$", "zip", path), exdir = gave <- withr::local_tempfile())
    is_analysis <- inherits(fit, "hsgmrf_analysis")
    expect_output(print(summary(fit)), if (inherits(fit, "hsgmrf_joint")) "region" else "Not shrunk")

    half <- at_level(fit, 0.5)
    for (file in Sys.glob(file.path(gave, "at_half", "*.csv"))) {
      expect_holds(half[[tools::file_path_sans_ext(basename(file))]], file)
    }
    expect_equal(coef(at_level(half, 0.95)), coef(fit))

    new <- Sys.glob(file.path(gave, "new.*"))
    if (!is_analysis) new <- utils::read.csv(new, row.names = 1)
    predicted <- predict(fit, new, interval = "prediction")
    expect_holds(data.frame(id = rownames(predicted), predicted), file.path(gave, "predicted.csv"))

    withr::local_pdf(NULL)
    expect_identical(plot(fit), fit)
    if (is_analysis) {
      write_results(fit, out <- withr::local_tempfile())
      expect_identical(setdiff(dir(file.path(gave, "written")), dir(out)), character())
    }
  })
}
