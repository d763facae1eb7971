named <- `dimnames<-`(small, list(c("a", "b"), c("u", "v", "w")))

test_that("values, masses and labels go along a plan", {
  # The plan is rbind(c(1, 0, 2), c(1, 2, 0)) / 6.
  exact <- emd(NULL, NULL, named)
  expect_equal(push_forward(exact, c(b = 10, a = 4)), c(u = 7, v = 10, w = 4))
  expect_equal(push_forward(exact, c(3, 6), average = FALSE), c(u = 3, v = 4, w = 2))
  expect_equal(pull_back(exact, cbind(p = c(3, 0, 6))), cbind(p = c(a = 5, b = 1)))
  expect_equal(pull_back(exact, c("x", "y", NA)), factor(c(a = "x", b = "y")))
  expect_equal(pull_back(exact, c("x", "y", "x"), shares = TRUE)["b", ], c(x = 1, y = 2) / 3)
  expect_equal(c(transitions(exact, c("p", "q"), c(1, 2, 1))), c(1, 1 / 3, 0, 2 / 3))
  expect_equal(
    as.data.frame(exact),
    data.frame(from = c("a", "a", "b", "b"), to = c("u", "w", "u", "v"), mass = c(1, 2, 1, 2) / 6)
  )
  partial <- emd(c(0, 5), c(0, 9), mass = 0.5)
  expect_equal(push_forward(partial, c("x", "y")), factor(c("x", NA), c("x", "y")))
  expect_refused(push_forward(exact, 1:3), "shape", "the source has 2 points")
  expect_refused(push_forward(sliced(x, y), x), "no_result", "plan")
})

test_that("a plan that was never formed carries the same", {
  images <- list(matrix(1:30, 5), matrix(sqrt(24:1), 4))
  grids <- lapply(images, grid_measure)
  for (solve in list(
    function(...) sinkhorn(grids[[1]], grids[[2]], normalize = TRUE, memory_limit = 0, ...),
    function(...) sinkhorn(x, y, memory_limit = 0, ...),
    function(...) lowrank(x, y, seed = 1, ...)
  )) {
    unformed <- through_file(solve())
    plan <- solve(results = "plan")$plan
    values <- seq_len(nrow(plan))
    expect_null(unformed[["plan"]])
    wanted <- c(values %*% plan) / colSums(plan)
    expect_equal(push_forward(unformed, values), wanted, tolerance = 1e-6)
  }
  moved <- sinkhorn(grids[[1]], grids[[2]], normalize = TRUE)
  arrived <- push_forward(moved, images[[1]], average = FALSE)
  expect_equal(arrived, 465 * proportions(images[[2]]), tolerance = 1e-6)
})

test_that("images come back as images", {
  dot <- function(i, j) grid_measure(`[<-`(matrix(0, 5, 8), i, j, 1))
  expect_equal(interpolation(list(dot(1, 2), dot(4, 6)))$image[2:3, 4], c(0.5, 0.5))
  around <- interpolation(list(dot(1, 1), dot(1, 8)), period = c(8, 5))$image
  expect_equal(around[1, c(1, 8)], c(0.5, 0.5))
  far <- grid_measure(1 + diag(2), 50)
  expect_null(interpolation(list(dot(1, 1), far), normalize = TRUE)[["image"]])
  blend <- barycenter(list(dot(1, 2), dot(3, 8)))
  expect_equal(c(arrayInd(which.max(blend$weights), dim(blend$weights))), c(2, 5))
  expect_equal(emd(measure(blend$points, blend$weights), grid_measure(blend$weights))$value, 0)
  pair <- list(grid_measure(volcano[1:6, 1:4]), grid_measure(volcano[1:3, 1:5]), normalize = TRUE)
  first <- do.call(sinkhorn, pair)
  expect_identical(dim(first$target_potential), c(3L, 5L))
  again <- do.call(sinkhorn, c(pair, list(initial_target_potential = first$target_potential)))
  expect_equal(again$warm_started, 1)
})

test_that("every map predicts, with the names of its columns", {
  from <- data.frame(u = x[, 1], v = x[, 2])
  to <- from + rep(c(1, 2), each = 12)
  wanted <- cbind(u = 1.5, v = 2.25)
  maps <- list(emd(from, to), gaussian_distance(from, to), barycentric_map(list(from, to)))
  for (fitted in maps) {
    expect_equal(predict(through_file(fitted), data.frame(v = 0.25, u = 0.5))$mapped[[1]], wanted)
  }
  expect_refused(predict(sliced(x, y), x), "input", "no model")
  many <- list(matrix(sin(1:4000), 2000), matrix(cos(1:4000), 2000))
  expect_lt(length(serialize(barycentric_map(many), NULL)), 2.1 * length(serialize(many, NULL)))
})

test_that("pairwise gives the distances of each method", {
  measures <- list(a = measure(x[, 1]), b = measure(y[, 1]))
  for (method in kantor_methods()$method) {
    info <- kantor:::method_info(method)
    if ("distance" %in% info$results$name) {
      options <- list(seed = 1, power = 3)[intersect(c("seed", "power"), info$options$name)]
      wanted <- do.call(solver, c(method, options))$solve(measures$a, measures$b)$distance
      given <- list(method, measures[1], measures[2], distance = TRUE)
      found <- do.call(pairwise, c(given, options))
      expect_equal(found[[1]], wanted, label = method)
    }
  }
  apart <- pairwise(emd, list(a = 0, b = 3), distance = TRUE)
  expect_equal(apart, dist(c(a = 0, b = 3)), ignore_attr = c("call", "method"))
  expect_equal(pairwise("gaussian_distance", list(x, y)), pairwise(gaussian_distance, list(x, y)))
  expect_equal(attr(pairwise(sinkhorn, list(x), list(y)), "epsilon"), sinkhorn(x, y)$epsilon)
  expect_refused(pairwise(sinkhorn, list(x, y), distance = TRUE), "option", "no distance")
})

test_that("places, factors and functions are inputs", {
  fiji <- data.frame(long = 179, lat = 0)
  across <- emd(fiji, data.frame(latitude = 0, longitude = -179))
  expect_equal(across$distance, 6371.0088 * pi / 90)
  expect_output(print(across), "222.39.* km")
  expect_equal(emd(fiji, -fiji, metric = "euclidean")$distance, 358)
  s <- solver("emd")
  expect_equal(c(s$pairwise(list(fiji, -fiji), distance = TRUE)), across$distance)
  expect_equal(s$solve(0, 3)$value, 9)

  typed <- function(...) measure(structure = 1 - diag(2), features = data.frame(...))
  mixed <- fgw(typed(kind = factor(c("C", "O")), size = 1:2), typed(size = 2:1, kind = c("N", "C")))
  expect_equal(c(mixed$transport_cost, mixed$matching), c(1, 2, 1))
  fitted <- gdl(list(typed(kind = c("C", "O")), typed(kind = c("N", "O"))), atoms = 2, alpha = 0.5)
  expect_length(predict(fitted, list(typed(kind = c("O", "O"))))$losses, 1)
  expect_refused(predict(fitted, list(typed(kind = c("S", "O")))), "input", "level kind=S")

  widest <- emd(x, y, function(p, q) max(abs(p - q)))
  expect_equal(widest$value, emd(x, y, metric = "chebyshev", power = 1)$value)
  expect_refused(emd(x, y, function(p, q) p - q), "input", "one number")
  expect_refused(gw(x, y), "shape", "measure(")
})

test_that("messages are R's", {
  expect_refused(sinkhorn(x, y, reg = 1), "name", "here that is \"epsilon\"")
  expect_refused(emd(x, y, numItermax = 1), "name", "\"max_iterations\"")
  expect_refused(solver("emd")$fit(list(x)), "input", "the call solve")
  expect_false("spread_target" %in% names(formals(emd)))
})

test_that("each result draws what it is about", {
  pdf(NULL)
  on.exit(dev.off())
  # The arguments of each call of a routine of the graphics package.
  drawn <- function(result, routine) {
    dev.control("enable")
    plot(result)
    calls <- lapply(recordPlot()[[1]], `[[`, 2)
    lapply(Filter(function(call) identical(call[[1]]$name, routine), calls), `[`, -1)
  }
  is_inked <- function(result) as.matrix(drawn(result, "C_raster")[[1]][[1]]) != "#FFFFFF"
  turned <- emd(NULL, NULL, abs(outer(1:1000, 1000:1, "-")))
  expect_true(all(diag(is_inked(turned)[, 200:1])))
  corner <- grid_measure(`[<-`(matrix(0, 20, 30), 1, 30, 1))
  expect_true(is_inked(barycenter(list(corner, corner)))[1, 30])
  shifted <- sinkhorn(grid_measure(diag(3)), grid_measure(diag(3), c(2, 0)), epsilon = 0.01)
  flow <- drawn(shifted, "C_arrows")[[1]]
  expect_equal(flow[[3]] - flow[[1]], rep(2, 3), tolerance = 1e-3)
  expect_length(drawn(gdl(list(dist(x), dist(y)), atoms = 4), "C_raster"), 4)
  blocks <- partition(kronecker(matrix(1, 4, 4), diag(2)), clusters = 2)
  expect_equal(is_inked(blocks), kronecker(diag(2), matrix(1, 4, 4)) > 0)
  plot(emd(quakes[1:9, 1:2], quakes[10:20, 1:2]))
  expect_gt(par("usr")[[1]], 160)
})

test_that("a map heeds the geometry of its solve", {
  west <- data.frame(lat = 0, long = 178)
  east <- data.frame(lat = 0, long = c(179, -177))
  expect_equal(predict(emd(west, east), west)$mapped[[1]], cbind(lat = 0, long = -179))
  north <- data.frame(lat = c(80, 75), long = c(20, 0))
  moved <- predict(emd(north, transform(north, lat = c(81, 74))), data.frame(long = 0, lat = 80))
  expect_gt(moved$mapped[[1]][, "lat"], 80.9)
  mirrored <- gw(data.frame(u = c(0, 1, 3)), data.frame(v = c(0, -1, -3)))
  expect_equal(predict(mirrored, data.frame(u = 1.4))$mapped[[1]], cbind(v = -1))
  expect_refused(predict(emd(0.1, 0.9, period = 1), 0.2), "input", "periodic")
  expect_refused(interpolation(list(west, east)), "input", "180 degrees")
})

test_that("a trace of mass carries no label", {
  # The second target is light, but matched in full.
  source <- measure(c(0, 2), c(1, 1.5))
  target <- measure(c(0, 0.1, 2, 10), c(1, 1e-6, 1.5, 1))
  for (relaxed in list(list(mass = 2), list(source_penalty = 5, target_penalty = 5))) {
    found <- do.call(sinkhorn, c(list(source, target, epsilon = 1), relaxed))
    expect_gt(sum(found$plan[, 4]), 0)
    expect_equal(push_forward(found, c("a", "b")), factor(c("a", "a", "b", NA)))
  }
  even <- sinkhorn(c(0, 2, 10), c(0, 2), epsilon = 1, mass = 0.6)
  expect_equal(is.na(pull_back(even, 1:2)), c(FALSE, FALSE, TRUE))
})
