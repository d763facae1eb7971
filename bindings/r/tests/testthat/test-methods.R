test_that("every method gives the value of C", {
  columns <- c("method", "verb", "d", "count", "blocks", "value")
  walk <- read.table(path_in("KANTOR_WALK"), col.names = columns)
  expect_equal(walk[1:2], kantor_methods()[1:2])
  renamed <- c(gaussian = "gaussian_distance", graph = "graph_structure")
  for (row in split(walk, seq_len(nrow(walk)))) {
    method <- getExportedValue(
      "kantor",
      if (row$method %in% names(renamed)) renamed[[row$method]] else row$method
    )
    pair <- lapply(list(x, y), function(cloud) {
      if (row$blocks > 0) cloud[1:2, ] else measure(cloud[, 1:row$d], features = cloud[, 1:row$d])
    })
    inputs <- if (row$verb == "solve") pair else list(pair[1:row$count])
    found <- do.call(method, c(inputs, if ("seed" %in% names(formals(method))) list(seed = 0)))
    value <- if (row$verb == "transform") sum(found$structure[[2]]) else found$value
    expect_equal(value, row$value, tolerance = 1e-12, label = row$method)
    expect_output(print(summary(found)), paste0("Kantor ", row$method, ": solved"))
  }
})

test_that("DOTmark images have their reference value", {
  image <- function(number) {
    name <- sprintf("dotmark/CauchyDensity/data32_%d.csv", number)
    grid_measure(read.csv(file.path(path_in("KANTOR_DATA"), name), header = FALSE))
  }
  expect_equal(
    emd(image(1001), image(1002), normalize = TRUE)$value,
    17.5019209668,
    tolerance = 1e-10
  )
})

test_that("options reach the library", {
  expect_equal(emd(cbind(0, 0), cbind(3, 4), metric = "manhattan", power = 1L)$value, 7)
  expect_equal(emd(0, 3, max_iterations = Inf, mass = NULL)$value, 9)
  expect_equal(barycenter_1d(list(0, 4), measure_weights = c(3, 1))$points, matrix(1))
  forward <- function(...) emd(0, 3, ...)$value
  expect_equal(forward(power = 1), 3)
  expect_refused(sinkhorn(x, y, eps = 1), "name", "epsilon")
  expect_refused(sinkhorn(x, y, NULL, 1), "name", "needs its name")
  expect_refused(sinkhorn(x, y, epsilon = NA), "option", "NA")
  expect_refused(sinkhorn(x, y, epsilon = 1:2), "option", "one value")
  expect_refused(solver("sinkorn"), "name", "sinkhorn")
})

test_that("set.seed is respected", {
  draw <- function(seed) {
    set.seed(seed)
    c(sliced(x, y)$value, solver("sliced")$solve(x, y)$value)
  }
  expect_identical(draw(1), draw(1))
  expect_length(unique(c(draw(1), draw(2))), 4)
})

test_that("devices are listed, and one that is absent is an error", {
  expect_equal(kantor_devices("cpu"), data.frame(device_index = 0L, name = "cpu"))
  expect_error(sinkhorn(1:3, 1:4, device = "opencl", device_index = 99), "option device")
})

test_that("prices give the values of transport::unbalanced, in its version 0.15.4", {
  i <- 1:12
  j <- 1:9
  x <- measure(cbind((7 * i) %% 17, (3 * i * i) %% 13) / 16, i / 10)
  y <- measure(cbind((5 * j) %% 11, (2 * j * j) %% 7) / 8, (10 - j) / 4)
  value <- function(power, reach) {
    emd(x, y, power = power, source_price = reach^power, target_price = reach^power)$value
  }
  expect_equal(
    mapply(value, rep(1:2, each = 3), c(0.1, 0.3, 5)),
    c(1.53891018814, 2.77461765985, 18.9896176598, 0.153453125, 0.7628515625, 86.789453125)
  )
})
