# emd() beside the transport package, from two images to a sparse plan, on one thread.

library(kantor)
# The first sparse plan would load it, within a timed call.
invisible(loadNamespace("Matrix"))
data <- Sys.getenv("KANTOR_DATA")
if (data == "") {
  cat("Skipped DOTmark: KANTOR_DATA is not set.\n")
  quit()
}
pairs <- read.csv(file.path(data, "../reference/dotmark_emd.csv"))
pairs <- pairs[!duplicated(pairs[c("class", "side")]), ]

image <- function(pair, number) {
  name <- sprintf("dotmark/%s/data%d_%d.csv", pair$class, pair$side, number)
  as.matrix(read.csv(file.path(data, name), header = FALSE))
}

# The least of a few runs, or Inf if the value is not the reference one.
seconds <- function(work, value_of, wanted) {
  times <- NULL
  while (length(times) < 3 && sum(times) < 1) {
    start <- Sys.time()
    found <- work()
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  if (abs(value_of(found) / wanted - 1) < 1e-7) min(times) else Inf
}

compare <- function(pair) {
  images <- list(image(pair, pair$source), image(pair, pair$target))
  grids <- lapply(images, transport::pgrid)
  value_of <- function(plan) {
    gaps <- arrayInd(plan$from, dim(images[[1]])) - arrayInd(plan$to, dim(images[[1]]))
    sum(plan$mass * rowSums(gaps^2)) / sum(images[[1]])
  }
  theirs <- function(method) {
    seconds(
      function() transport::transport(grids[[1]], grids[[2]], p = 2, method = method),
      value_of,
      pair$value
    )
  }
  ours <- function() emd(grid_measure(images[[1]]), grid_measure(images[[2]]), normalize = TRUE)
  c(
    seconds(ours, function(found) found$value, pair$value),
    theirs("networkflow"),
    theirs("shielding")
  )
}

cat("\ntransport", format(packageVersion("transport")), "\n\n")
cat("| DOTmark | Kantor, ms | network flow, ms | shielding, ms | ratio | least ratio |\n")
cat(strrep("| --- ", 6), "|\n", sep = "")
for (same in split(pairs, pairs$side)) {
  invisible(capture.output(times <- sapply(split(same, same$class), compare)))
  ratios <- pmin(times[2, ], times[3, ]) / times[1, ]
  means <- exp(rowMeans(log(rbind(1e3 * times, ratios))))
  label <- sprintf("%d, %d pairs", same$side[[1]], nrow(same))
  cat("|", paste(c(label, signif(c(means, min(ratios)), 3)), collapse = " | "), "|\n")
}
