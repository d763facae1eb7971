# Serves the package transport to the benchmark: one solve for each line of input.

arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[[2]]
arrays <- lapply(list.files(arguments[[1]], full.names = TRUE), function(path) {
  readBin(path, "double", file.size(path) / 8)
})

if (method == "shielding") {
  side <- sqrt(length(arrays[[1]]))
  grids <- lapply(arrays, function(pixels) transport::pgrid(matrix(pixels, side)))
  solve <- function() {
    plan <- transport::transport(grids[[1]], grids[[2]], p = 2, method = method)
    gaps <- arrayInd(plan$from, c(side, side)) - arrayInd(plan$to, c(side, side))
    sum(plan$mass * rowSums(gaps^2)) / sum(arrays[[1]])
  }
} else {
  cost <- matrix(arrays[[3]], length(arrays[[1]]))
  threads <- as.integer(arguments[[3]])
  invisible(loadNamespace("transport"))
  solve <- function() {
    plan <- transport::transport(arrays[[1]], arrays[[2]], cost, method = method, threads = threads)
    sum(plan$mass * cost[cbind(plan$from, plan$to)])
  }
}

requests <- file("stdin", "r")
cat("ready\n")
flush(stdout())
while (length(readLines(requests, 1)) > 0) {
  cat(sprintf("\nvalue %.17g\n", solve()))
  flush(stdout())
}
