# Setting up the Python side.

RPY2_FOR_OLDER_R <- c("rpy2==3.6.6", "rpy2-rinterface==3.6.5", "rpy2-robjects==3.6.4")

install_hsgmrf <- function(source, python = "python3", extras = character()) {
  requirement <- python_requirement(source, extras)
  pins <- if ("r" %in% extras && getRversion() < "4.5") RPY2_FOR_OLDER_R
  run(python, "-m", "venv", own_environment())
  run(own_python(), "-m", "pip", "install", "--upgrade", requirement, pins)
  # pip keeps what it has from git when the version number is the same.
  run(own_python(), "-m", "pip", "install", "--force-reinstall", "--no-deps", requirement)
  invisible(own_python())
}

own_environment <- function() file.path(tools::R_user_dir("hsgmrf", "data"), "python")

own_python <- function() {
  inside <- if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python"
  file.path(own_environment(), inside)
}

# Always with a URL: the bare name would install whatever someone else publishes under it.
python_requirement <- function(source, extras) {
  stopifnot(is.character(source), length(source) == 1, all(grepl("^[a-z]+$", extras)))
  if (file.exists(file.path(source, "pyproject.toml"))) {
    parts <- strsplit(normalizePath(source, winslash = "/"), "/")[[1]]
    escaped <- utils::URLencode(parts[nzchar(parts)], reserved = TRUE, repeated = TRUE)
    url <- paste0("file:///", paste(escaped, collapse = "/"))
  } else if (grepl("^(git[+])?(https|ssh)://[^[:space:]]+$", source)) {
    url <- sub("^(git[+])?", "git+", source)
  } else {
    input_error("source must be the project's folder or its git URL, not '", source, "'.")
  }
  wanted <- if (length(extras)) paste0("[", paste(extras, collapse = ","), "]")
  paste0("hsgmrf-genomics", wanted, " @ ", url)
}

run <- function(command, ...) {
  if (system2(command, shQuote(c(...)), env = own_libraries_first()) != 0) {
    stop("This failed, for the reason above: ", paste(c(command, ...), collapse = " "), call. = FALSE)
  }
}

# R puts the system's libraries first, so that a Python from pyenv would load the system's libpython
# and lose its SSL. The loader looks in those folders last in any case.
own_libraries_first <- function(path = Sys.getenv("LD_LIBRARY_PATH")) {
  folders <- strsplit(path, ":", fixed = TRUE)[[1]]
  kept <- grep("^/usr/lib(64|/[^/]+-linux-gnu)?/?$", folders, value = TRUE, invert = TRUE)
  if (length(folders)) paste0("LD_LIBRARY_PATH=", shQuote(paste(kept, collapse = ":"))) else character()
}
