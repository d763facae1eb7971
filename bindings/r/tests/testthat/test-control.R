cloud <- matrix(sin(1:4000), 2000)

test_that("an early stop is a warning", {
  expect_warning(stopped <- sinkhorn(x, y, max_iterations = 1), class = "kantor_iteration_limit")
  expect_output(print(stopped), "stopped early")
  expect_warning(sinkhorn(x, y, progress = function(...) FALSE), class = "kantor_cancelled")
})

test_that("an error in a progress function passes through", {
  s <- solver("sinkhorn")
  expect_error(s$solve(x, y, progress = function(...) stop("mine")), "mine")
  expect_refused(s$solve(x, y, progress = function(...) s$solve(x, y)), "busy", "busy")
  expect_equal(s$solve(x, y)$status, "ok")
})

test_that("long work draws a bar", {
  quietly <- function(call) capture_messages(suppressWarnings(call))
  lines <- quietly(sliced(cloud, -cloud, projections = 1e7, time_limit = 1.3, progress = TRUE))
  expect_match(lines[[1]], "\\[ *=+ *\\] [0-9]+ iterations, 1 s")
  expect_match(lines[[length(lines)]], "^\r +\r$")
  expect_match(bar_line(1, NA, 2, 2), "[===============               ] 1 of 2 pairs", fixed = TRUE)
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
