# Turns lines of "binding, method, seconds from C, seconds through the binding" into a table.

times <- read.table(file("stdin"), col.names = c("binding", "method", "direct", "bound"))
cat("| binding | method | C, ms | binding, ms | more, % |\n| --- | --- | --- | --- | --- |\n")
for (runs in split(times, times[c("method", "binding")])) {
  cat(sprintf(
    "| %s | `%s` | %.1f | %.1f | %.1f |\n",
    runs$binding[[1]],
    runs$method[[1]],
    1e3 * median(runs$direct),
    1e3 * median(runs$bound),
    100 * median(runs$bound / runs$direct - 1)
  ))
}
