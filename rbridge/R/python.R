# The call into Python, and its errors and warnings as R conditions. Python runs in a process of its
# own, which hsgmrf_genomics/bridge/__main__.py describes.

# hsgmrf_genomics/bridge/session.py has its twin.
PROTOCOL <- 2

CONDITION_CLASSES <- c(
  InputError = "hsgmrf_input_error",
  DataWarning = "hsgmrf_data_warning",
  ConvergenceWarning = "hsgmrf_convergence_warning"
)

session <- new.env()

call_python <- function(operation, ...) {
  reply <- exchange(to_wire(list(
    protocol = PROTOCOL, operation = operation, arguments = list(...), folder = getwd(),
    in_terminal = isatty(stdout()) && .Platform$GUI %in% c("X11", "unknown", "RTerm")
  )))
  conditions <- from_wire(reply[["conditions"]])
  for (each in conditions$warnings) {
    warning(warningCondition(each$message, class = classes_of(each, "hsgmrf_warning")))
  }
  if (!is.null(conditions$error)) raise(conditions$error)
  from_wire(reply[["value"]])
}

exchange <- function(request) {
  # A forked R, as in parallel::mclapply, must not write to its parent's Python.
  if (!identical(session$owner, Sys.getpid()) || has_ended()) start_python()
  saveRDS(request, path <- tempfile("request", session$folder), version = 2, compress = FALSE)
  reply <- paste0(path, ".reply")
  on.exit({
    if (!file.exists(reply) && !has_ended()) tell_python("")
    unlink(reply)
  })
  if (!has_ended()) tell_python(basename(path))
  pause <- 0.001
  while (!file.exists(reply)) {
    if (has_ended()) python_stopped()
    Sys.sleep(pause <- min(1.5 * pause, 0.02))
    show_progress()
  }
  session$has_replied <- TRUE
  show_progress()
  readRDS(reply)
}

start_python <- function() {
  python <- chosen_python()
  if (identical(session$owner, Sys.getpid())) close_input()
  dir.create(folder <- tempfile("hsgmrf", tempdir(check = TRUE)), mode = "0700")
  file.create(log <- file.path(folder, "log"))
  serve <- paste(shQuote(python), "-P -m hsgmrf_genomics.bridge", shQuote(folder))
  mark <- paste("echo >", shQuote(file.path(folder, "ended")))
  command <- if (.Platform$OS.type == "windows") {
    paste('"(', serve, "&", mark, ") 2>", shQuote(log), '"')
  } else {
    paste("exec 2>", shQuote(log), "; trap '' INT;", own_libraries_first(), serve, ";", mark)
  }
  started <- list(owner = Sys.getpid(), folder = folder, shown = 0, has_replied = FALSE)
  list2env(c(started, list(input = pipe(command, "w"))), session)
}

chosen_python <- function() {
  if ("reticulate" %in% loadedNamespaces() && reticulate::py_available()) {
    return(reticulate::py_config()$python)
  }
  if (nzchar(python <- Sys.getenv("RETICULATE_PYTHON"))) return(path.expand(python))
  if (!file.exists(own_python())) not_installed("it has not been set up")
  own_python()
}

has_ended <- function() {
  !dir.exists(session$folder) || file.exists(file.path(session$folder, "ended"))
}

# The pipe breaks if Python has just ended, which `has_ended` then shows.
tell_python <- function(line) {
  try(silent = TRUE, {
    writeLines(line, session$input)
    flush(session$input)
  })
}

# After closeAllConnections(), its number may be that of one of the user's files.
close_input <- function() {
  number <- as.integer(session$input)
  is_ours <- number %in% getAllConnections() &&
    identical(attr(getConnection(number), "conn_id"), attr(session$input, "conn_id"))
  if (is_ours) try(suppressWarnings(close(session$input)), silent = TRUE)
}

show_progress <- function() {
  log <- file.path(session$folder, "log")
  if (!isTRUE((size <- file.size(log)) > session$shown)) return()
  on.exit(close(connection))
  seek(connection <- file(log, "rb"), session$shown)
  cat(rawToChar(readBin(connection, "raw", size - session$shown)), file = stderr())
  session$shown <- size
}

python_stopped <- function() {
  log <- file.path(session$folder, "log")
  last <- utils::tail(c("it gave no reason", if (file.exists(log)) readLines(log, warn = FALSE)), 1)
  if (!session$has_replied && !grepl("Killed|fault", last)) not_installed(last)
  message <- paste0("Python stopped, perhaps for lack of memory: ", last)
  stop(errorCondition(message, class = "hsgmrf_error"))
}

not_installed <- function(reason) {
  stop(errorCondition(
    paste0(
      "The Python side of hsgmrf cannot be loaded: ", reason, ".\n",
      "Run install_hsgmrf() with the path or git URL of the project, and restart R. ",
      "If RETICULATE_PYTHON is set or Python was already running, that Python needs the package."
    ),
    class = c("hsgmrf_setup_error", "hsgmrf_error")
  ))
}

raise <- function(error) {
  expected <- error$kind %in% names(CONDITION_CLASSES)
  stop(errorCondition(
    if (expected) error$message else paste0(error$kind, ": ", error$message),
    python_traceback = error$traceback,
    class = classes_of(error, "hsgmrf_error")
  ))
}

classes_of <- function(condition, general) {
  c(unname(CONDITION_CLASSES[names(CONDITION_CLASSES) == condition$kind]), general)
}

input_error <- function(...) raise(list(kind = "InputError", message = paste0(...)))
