# The call into Python, and its errors and warnings as R conditions.

# hsgmrf_genomics/bridge/session.py has its twin.
PROTOCOL <- 1

CONDITION_CLASSES <- c(
  InputError = "hsgmrf_input_error",
  DataWarning = "hsgmrf_data_warning",
  ConvergenceWarning = "hsgmrf_convergence_warning"
)

session <- new.env()

call_python <- function(operation, ...) {
  request <- to_wire(list(protocol = PROTOCOL, operation = operation, arguments = list(...)))
  reply <- bridge()$call(request, .Platform$GUI %in% c("X11", "unknown", "RTerm"))
  conditions <- from_wire(reply[["conditions"]])
  for (each in conditions$warnings) {
    warning(warningCondition(each$message, class = classes_of(each, "hsgmrf_warning")))
  }
  if (!is.null(conditions$error)) raise(conditions$error)
  from_wire(reply[["value"]])
}

bridge <- function() {
  if (is.null(session$bridge)) {
    chosen_elsewhere <- nzchar(Sys.getenv("RETICULATE_PYTHON")) || reticulate::py_available()
    if (!chosen_elsewhere) {
      if (!file.exists(own_python())) not_installed("it has not been set up")
      reticulate::use_python(own_python(), required = TRUE)
    }
    session$bridge <- tryCatch(
      reticulate::import("hsgmrf_genomics.bridge"),
      error = function(error) not_installed(trimws(conditionMessage(error)))
    )
  }
  session$bridge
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
  if (error$kind == "KeyboardInterrupt") {
    signalCondition(structure(list(), class = c("interrupt", "condition")))
    invokeRestart("abort")
  }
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
