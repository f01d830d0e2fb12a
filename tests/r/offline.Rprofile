# R CMD check would ask CRAN and Bioconductor about cyclic dependencies. Give it an empty index.
local({
  index <- file.path(tempdir(), "src", "contrib")
  dir.create(index, recursive = TRUE)
  file.create(file.path(index, "PACKAGES"))
  empty <- paste0("file://", tempdir())
  options(repos = c(CRAN = empty, BioCsoft = empty, BioCann = empty, BioCexp = empty))
})
