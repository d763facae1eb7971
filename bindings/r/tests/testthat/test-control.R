cloud <- matrix(sin(1:4000), 2000)

test_that("an early stop is a warning", {
  expect_warning(stopped <- sinkhorn(x, y, max_iterations = 1), class = "kantor_iteration_limit")
  expect_output(print(stopped), "stopped early")
  expect_warning(sinkhorn(x, y, progress = function(...) FALSE), class = "kantor_cancelled")
})

test_that("a solve can be watched, and its summary and its warning explain it", {
  seen <- new.env()
  watch <- function(i, e, s, phase, upper_bound) assign("now", list(phase, upper_bound), seen)
  found <- sinkhorn(x, y, progress = watch)
  expect_true(seen$now[[1L]] %in% c("setup", "annealing", "sweeps") && is.na(seen$now[[2L]]))
  expect_output(print(summary(found)), "report +dense kernel, 1 thread: setup")
  expect_identical(found, sinkhorn(x, y))
  expect_warning(sinkhorn(x, y, epsilon = 0.01, max_iterations = 1), "raise max_iterations")
  now <- list(iterations = 7, seconds = 2, phase = "pricing", level = 0, lower_bound = 1.5)
  now[c("error", "epsilon", "upper_bound")] <- NaN
  expect_match(bar_line(now, NULL), "7 iterations, pricing, level 0, value at least 1.5, 2 s$")
})

test_that("an error in a progress function passes through", {
  s <- solver("sinkhorn")
  expect_error(s$solve(x, y, progress = function(...) stop("mine")), "mine")
  expect_refused(s$solve(x, y, progress = function(...) s$solve(x, y)), "busy", "busy")
  expect_equal(s$solve(x, y)$status, "ok")
})

test_that("long work draws a bar", {
  drawn <- function() capture_messages(sliced(cloud, -cloud, progress = TRUE))
  expect_length(with_mocked_bindings(drawn(), quiet_seconds = Inf), 0)
  lines <- with_mocked_bindings(drawn(), quiet_seconds = 0)
  expect_match(lines[[1]], "\\[ *=+ *\\] [0-9]+ iterations, .*[0-9]+ s")
  expect_match(lines[[length(lines)]], "^\r +\r$")
  after <- function(seconds) {
    capture_messages(new_reporter(TRUE, NULL)$report(c(7, NaN, seconds, rep(NaN, 4)), "solve"))
  }
  expect_length(after(0.9), 0)
  expect_match(after(1), "\\[ *=+ *\\] [0-9]+ iterations, 1 s")
  now <- list(iterations = 1, seconds = 2, phase = "solve")
  now[c("error", "level", "epsilon", "lower_bound", "upper_bound")] <- NaN
  expect_match(bar_line(now, 2), "[======      ] 1 of 2 pairs, 2 s", fixed = TRUE)
  expect_silent(emd(x, y, progress = TRUE))
})

test_that("an interrupt leaves the solver usable", {
  s <- solver("sliced", projections = 1e7, time_limit = 60, threads = 2)
  signal <- function(...) tools::pskill(Sys.getpid(), tools::SIGINT)
  caught <- tryCatch(s$solve(cloud, -cloud, progress = signal), interrupt = function(...) "stopped")
  expect_identical(caught, "stopped")
  expect_lt(s$get("iterations"), 1e7)
  expect_equal(s$set(projections = 2)$solve(cloud, cloud)$value, 0)
})

test_that("interrupted calls leak nothing", {
  skip_if_not(file.exists("/proc/self/statm"))
  megabytes <- function() scan("/proc/self/statm", quiet = TRUE)[[2]] / 256
  stop_late <- function(iterations, ...) {
    if (iterations > 0) tools::pskill(Sys.getpid(), tools::SIGINT)
  }
  before <- megabytes()
  for (round in 1:8) {
    # Its kernel takes 32 MB.
    tryCatch(
      sinkhorn(cloud, -cloud, relative_epsilon = 1e-6, tolerance = 0, progress = stop_late),
      interrupt = identity
    )
  }
  expect_lt(megabytes() - before, 100)
})

test_that("a solver with threads works after a fork", {
  s <- solver("sinkhorn", threads = 2)
  solve <- function(...) s$solve(cloud[1:600, ], cloud[601:1200, ], results = character())$value
  value <- solve()
  expect_identical(parallel::mclapply(1:2, solve, mc.cores = 2), list(value, value))
})

test_that("what is read after a jump has the names of that call", {
  s <- solver("sinkhorn")
  ends <- rbind(p = 0, q = 1)
  s$solve(ends, ends)
  expect_error(s$solve(rbind(u = 0, v = 1), ends, progress = function(...) stop("mine")), "mine")
  expect_identical(rownames(s$get("plan")), c("u", "v"))

  graph <- function(columns) measure(x, features = `colnames<-`(x, columns))
  s <- solver("gdl", atoms = 2, epochs = 1)
  s$fit(list(graph(c("a", "b")), graph(c("a", "b"))))
  later <- list(graph(c("u", "v")), graph(c("u", "v")))
  tryCatch(s$set(epochs = 1e6, time_limit = 0.3)$fit(later), warning = identity)
  expect_identical(colnames(s$get("atom_features")[[1]]), c("u", "v"))
})

test_that("pairs are counted past the range of an integer", {
  local_mocked_bindings(new_reporter = function(progress, total) stop(sprintf("%.0f", total)))
  inputs <- list(left = vector("list", 5e4))
  expect_error(run(new_state("emd", list()), "pairwise", inputs, TRUE), "2500000000")
})

# These ended the process.
output_of <- function(code) {
  script <- tempfile()
  on.exit(unlink(script))
  writeLines(c("library(kantor)", deparse(substitute(code))), script)
  system2(file.path(R.home("bin"), "Rscript"), script, stdout = TRUE, env = "R_TESTS=")
}

test_that("a solver can be collected after the package is unloaded", {
  said <- output_of({
    s <- solver("emd")
    library.dynam.unload("kantor", system.file(package = "kantor"))
    rm(s)
    invisible(gc())
    cat("alive\n")
  })
  expect_identical(said, "alive")
})

test_that("an input that wraps another outlasts a progress function that reads it", {
  said <- output_of({
    entries <- sin(seq_len(5e6))
    wrapper <- structure(entries, dim = c(25000, 200))
    value <- function(...) sliced(wrapper, matrix(1, 2, 200), projections = 5, seed = 1, ...)$value
    wanted <- value()
    got <- value(progress = function(...) {
      wrapper %*% numeric(200)
      entries <<- NULL
      gc()
    })
    writeLines(format(identical(got, wanted)))
  })
  expect_identical(said, "TRUE")
})
