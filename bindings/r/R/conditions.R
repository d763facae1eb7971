# Errors and warnings, classed by the library's statuses.

fail <- function(kind, ...) {
  stop(errorCondition(paste0(...), class = c(paste0("kantor_error_", kind), "kantor_error")))
}

# The library reads NA as the NaN that it is made of, so that no input needs a pass to find one.
in_r_terms <- function(message) {
  sub("\\bis NaN\\b", "is NA or NaN", message)
}

fail_in_core <- function(status, message) {
  fail(sub("^error_", "", status), in_r_terms(message))
}

warn_unless_ok <- function(status, message) {
  if (status == "ok") {
    return()
  }
  text <- if (status == "pairs_failed") {
    paste("some pairs failed, and are NaN; the first,", in_r_terms(message))
  } else {
    paste0("stopped early (", status, "): ", message)
  }
  warning(warningCondition(text, class = c(paste0("kantor_", status), "kantor_warning")))
}
