# Drawing results.

most_links <- 20000L
side_colours <- c("#1f77b4", "#d95f02")

# The largest entries of a matrix, with their shares of the very largest.
heaviest_entries <- function(x) {
  at <- Matrix::which(x != 0, arr.ind = TRUE)
  sizes <- abs(x[at])
  kept <- utils::head(order(sizes, decreasing = TRUE), most_links)
  list(i = at[kept, 1L], j = at[kept, 2L], share = sizes[kept] / max(sizes, 0))
}

open_plot <- function(x, y, usual, ...) {
  do.call(
    graphics::plot.default,
    c(list(range(x), range(y), type = "n"), utils::modifyList(usual, list(...)))
  )
}

# The first two coordinates. Points on a line are set at a height of their own.
in_plane <- function(points, height) {
  points <- as.matrix(points)
  if (ncol(points) > 1L) points[, 1:2, drop = FALSE] else cbind(points, height)
}

plot_clouds <- function(clouds, x, ...) {
  found <- x[["points"]]
  planes <- Map(
    in_plane,
    c(clouds, if (!is.null(found)) list(found)),
    seq_len(length(clouds) + !is.null(found))
  )
  all <- do.call(rbind, planes)
  labels <- if (NCOL(c(clouds, list(found))[[1L]]) > 1L) colnames(planes[[1L]])
  usual <- list(xlab = labels[1L] %||% "", ylab = labels[2L] %||% "", main = attr(x, "method"))
  open_plot(all[, 1L], all[, 2L], usual, ...)
  if (!is.null(x[["plan"]])) {
    links <- heaviest_entries(x$plan)
    from <- planes[[1L]][links$i, , drop = FALSE]
    to <- planes[[2L]][links$j, , drop = FALSE]
    shade <- grDevices::rgb(0.3, 0.3, 0.3, 0.8 * links$share)
    graphics::segments(from[, 1L], from[, 2L], to[, 1L], to[, 2L], col = shade)
  }
  for (k in seq_along(clouds)) {
    colours <- x[["labels"]] %||% side_colours[[2L - k %% 2L]]
    graphics::points(planes[[k]], pch = 20L, col = colours)
  }
  if (!is.null(found)) {
    graphics::points(planes[[length(planes)]], pch = 19L, cex = sqrt(x$weights / max(x$weights)))
  }
}

plot_matrix <- function(matrix, title, ...) {
  entries <- heaviest_entries(matrix)
  rows <- c(nrow(matrix), 0) + 0.5
  usual <- list(xlab = "column", ylab = "row", main = title, ylim = rows)
  open_plot(c(0, ncol(matrix)) + 0.5, rows, usual, ...)
  shade <- grDevices::gray(1 - entries$share)
  graphics::rect(
    entries$j - 0.5,
    entries$i - 0.5,
    entries$j + 0.5,
    entries$i + 0.5,
    col = shade,
    border = NA
  )
}

plot.kantor_result <- function(x, what = NULL, ...) {
  clouds <- attr(x, "clouds")
  has_clouds <- length(clouds) > 0L && all(lengths(clouds) > 0L)
  if (is.null(what) && (has_clouds || !is.null(x[["points"]]))) {
    plot_clouds(if (has_clouds) clouds, x, ...)
    return(invisible(x))
  }
  what <- what %||% names(summary(x)$arrays)[1L]
  if (!isTRUE(what %in% names(summary(x)$arrays))) {
    fail("no_result", "there is no such array to draw. These are here: ", toString(names(x)))
  }
  array <- if (is.list(x[[what]])) x[[what]][[1L]] else x[[what]]
  if (is.null(dim(array))) {
    open_plot(seq_along(array), c(0, array), list(xlab = "index", ylab = what), ...)
    graphics::lines(array, type = "h")
  } else {
    plot_matrix(array, what, ...)
  }
  invisible(x)
}
