# Progress reports.

quiet_seconds <- 1
bar_width <- 30L

# Without a known `total`, a mark sweeps to and fro.
bar_line <- function(iterations, error, seconds, total) {
  cells <- seq_len(bar_width)
  is_filled <- if (is.null(total)) {
    abs(cells - 2 - abs(round(10 * seconds) %% (2 * bar_width - 6) - (bar_width - 3))) <= 1
  } else {
    cells <= bar_width * iterations / total
  }
  work <- if (is.null(total)) "iterations" else sprintf("of %.0f pairs", total)
  sprintf(
    "[%s] %.0f %s%s, %.0f s",
    paste(ifelse(is_filled, "=", " "), collapse = ""),
    iterations,
    work,
    if (is.na(error)) "" else sprintf(", error %.1e", error),
    seconds
  )
}

# `report` returns whether to go on, and `close` wipes the bar.
new_reporter <- function(progress, total) {
  if (is.function(progress)) {
    return(list(report = function(...) !isFALSE(progress(...)), close = invisible))
  }
  if (!isTRUE(progress) && !isFALSE(progress)) {
    fail("input", "progress must be TRUE, FALSE or a function")
  }
  drawn <- new.env()
  drawn$width <- 0L
  draw <- function(line, end = "") {
    message("\r", formatC(line, width = -drawn$width), end, appendLF = FALSE)
    drawn$width <- nchar(line)
  }
  report <- function(iterations, error, seconds) {
    if (seconds >= quiet_seconds) {
      draw(bar_line(iterations, error, seconds, total))
    }
    TRUE
  }
  list(report = if (progress) report, close = function() if (drawn$width > 0L) draw("", "\r"))
}
