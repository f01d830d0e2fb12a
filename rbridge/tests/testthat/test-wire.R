echo <- function(value) call_python("echo", value = value)

test_that("NA, large numbers and awkward text cross intact", {
  table <- data.frame(
    flag = c(TRUE, NA, FALSE), count = c(NA, -.Machine$integer.max, 7L),
    bp = c(3e9, NA, 0.1 + 0.2), text = c("NA", NA, ""),
    name = c("\u00c5gren \u03b2", "\"); stop(\"x", strrep("a", 20000)),
    nothing = NA
  )
  table$nothing <- NA_real_
  expect_identical(echo(table), table)
  expect_identical(echo(table[1, ]), data.frame(table[1, ], row.names = NULL))
  expect_identical(echo(table[0, 1:5]), table[0, 1:5])
  expect_identical(echo(3e9), 3e9)
  expect_identical(echo(c(only = 1.5)), c(only = 1.5))
})

test_that("Python sees NA as missing, and factors in their order", {
  table <- data.frame(flag = c(NA, TRUE), count = c(NA, 1L), text = c(NA, "a"))
  table$dose <- factor(c(NA, "low"), c("low", "high"))
  saveRDS(to_wire(table), path <- withr::local_tempfile(), version = 2, compress = FALSE)
  code <- c(
    "import sys; from hsgmrf_genomics.bridge import rds, wire",
    "frame = wire.from_r(rds.read_rds(open(sys.argv[1], 'rb')))",
    "print(frame.isna().sum().tolist(), frame.dose.cat.categories.tolist())"
  )
  seen <- processx::run(chosen_python(), c("-c", paste(code, collapse = "; "), path))$stdout
  expect_identical(trimws(seen), "[1, 1, 1, 1] ['low', 'high']")
})

test_that("matrix columns are spread out, and arrays keep their shape", {
  table <- data.frame(y = c(1.5, 2), x = I(cbind(a = c(3.5, 4), b = c(5.5, 6))))
  expect_identical(echo(table), data.frame(y = c(1.5, 2), a = c(3.5, 4), b = c(5.5, 6)))
  expect_identical(echo(array(1:24 / 2, 2:4)), array(1:24 / 2, 2:4))
})

test_that("what cannot be converted is refused", {
  expect_error(echo(mean), "class 'function'", class = "hsgmrf_input_error")
})
