test_that("the Python side is installed from a place, never by name", {
  folder <- file.path(withr::local_tempdir(), "my copy; #1%20")
  dir.create(folder)
  file.create(file.path(folder, "pyproject.toml"))
  expect_match(
    python_requirement(folder, "r"),
    "^hsgmrf-genomics\\[r\\] @ file:///.*/my%20copy%3B%20%231%2520$"
  )
  expect_identical(
    python_requirement("https://example.org/lab/project.git@v1", character()),
    "hsgmrf-genomics @ git+https://example.org/lab/project.git@v1"
  )
  expect_error(python_requirement("hsgmrf-genomics", character()), "folder or its git URL")
})

test_that("a missing Python side names the remedy", {
  withr::local_envvar(RETICULATE_PYTHON = NA, R_USER_DATA_DIR = withr::local_tempdir())
  output <- read_until(start_rscript("hsgmrf::hsgmrf(diag(3), 1:3)"))
  expect_match(output, "Run install_hsgmrf", all = FALSE)
})

test_that("a Python without the package names the cause and the remedy", {
  withr::local_envvar(RETICULATE_PYTHON = file.path(withr::local_tempdir(), "no python"))
  output <- paste(read_until(start_rscript("hsgmrf::hsgmrf(diag(3), 1:3)")), collapse = " ")
  expect_match(output, "cannot be loaded: .*no python.*Run install_hsgmrf")
})

test_that("pip runs without the system's libraries ahead of Python's own", {
  skip_on_os("windows")
  path <- "/usr/lib/R/lib:/usr/lib/x86_64-linux-gnu:/opt/my python/lib"
  expect_identical(own_libraries_first(path), "LD_LIBRARY_PATH='/usr/lib/R/lib:/opt/my python/lib'")
})
