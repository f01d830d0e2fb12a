# A block of five neighbours with an effect, among twenty predictors.
simulated <- function(n = 60) {
  withr::local_seed(1)
  x <- matrix(rnorm(n * 20), n, dimnames = list(paste0("s", 1:n), paste0("g", 1:20)))
  list(x = x, y = drop(x[, 6:10] %*% rep(2, 5)) + rnorm(n))
}

# Chains that are too short to converge, which matters to no test of conversion.
briefly <- function(fit, ..., seed = 1) {
  expected <- c("hsgmrf_convergence_warning", "hsgmrf_data_warning")
  suppressWarnings(fit(..., n_draws = 50, seed = seed), expected)
}

qtl_data <- function(name) {
  skip_if_not_installed("qtl")
  get(utils::data(list = name, package = "qtl", envir = environment()))
}

qtl2_zip <- function(name) {
  skip_if_not_installed("qtl2")
  system.file("extdata", paste0(name, ".zip"), package = "qtl2")
}

through_rds <- function(object) {
  saveRDS(object, path <- withr::local_tempfile())
  readRDS(path)
}

# The tables that `hsgmrf qtl` writes, in a process of its own.
from_the_shell <- function(...) {
  out <- withr::local_tempfile()
  python <- chosen_python()
  arguments <- c("-m", "hsgmrf_genomics", "qtl", ..., "--quiet", "--jobs", "1", "--out", out)
  done <- processx::run(python, arguments, error_on_status = FALSE)
  if (done$status != 0) stop(done$stderr)
  read <- function(name) utils::read.csv(file.path(out, name), colClasses = c(chrom = "character"))
  list(regions = read("regions.csv"), coefficients = read("coefficients.csv"))
}

start_rscript <- function(code, ...) {
  writeLines(code, script <- tempfile(fileext = ".R"))
  libraries <- c("current", R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "")
  processx::process$new(
    file.path(R.home("bin"), "Rscript"), script,
    stdout = "|", stderr = "2>&1", env = libraries, cleanup_tree = TRUE, ...
  )
}

# What a process prints, up to a line that matches, or else up to the closing of its pipe.
read_until <- function(process, pattern = NULL, seconds = 120) {
  lines <- character()
  deadline <- Sys.time() + seconds
  while (process$is_incomplete_output() && Sys.time() < deadline) {
    process$poll_io(100)
    lines <- c(lines, process$read_output_lines())
    if (!is.null(pattern) && any(grepl(pattern, lines))) break
  }
  lines
}

written <- function(cross) {
  qtl::write.cross(cross, "csv", stem <- tempfile())
  paste0(stem, ".csv")
}

as_csv <- function(table) {
  utils::write.csv(table, path <- tempfile(fileext = ".csv"), row.names = FALSE)
  path
}
