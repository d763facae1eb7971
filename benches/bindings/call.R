# The R binding against direct.c.

library(kantor)
dyn.load("build/direct_r.so")
a <- numeric(1000)
cost <- matrix(0, 1000, 1000)
invisible(.Call("r_problem", a, cost))
now <- function() as.double(Sys.time())
for (method in c("emd", "sinkhorn")) {
  for (round in 1:200) {
    start <- now()
    wanted <- .Call("r_call", method == "emd")
    middle <- now()
    stopifnot(match.fun(method)(a, a, cost)$value == wanted)
    cat("R", method, middle - start, now() - middle, "\n")
  }
}
