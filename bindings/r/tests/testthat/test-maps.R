frame <- function(points, columns = c("u", "v")) setNames(as.data.frame(points), columns)

test_that("a map takes a sparse plan, and new columns by name", {
  map <- solver("barycentric_map", plan = emd(x, y)$plan)
  fitted <- map$fit(list(frame(x), frame(y)))$mapped[[1]]
  expect_equal(fitted, nrow(x) * as.matrix(emd(x, y)$plan) %*% y, ignore_attr = TRUE)
  expect_equal(map$transform(list(frame(x)[2:1]))$mapped[[1]], fitted)
})

test_that("each view keeps the order of its own columns", {
  views <- list(first = frame(x), second = frame(y, c("p", "q")))
  model <- solver("sliced_cca")
  fitted <- model$fit(views)
  expect_equal(colnames(fitted$maps$second), c("p", "q"))
  expect_equal(model$transform(lapply(views, rev))$mapped, fitted$mapped)
  expect_equal(predict(through_file(fitted), rev(lapply(views, rev)))$mapped, fitted$mapped)
})

test_that("every fitted map and model of views is saved whole", {
  views <- list(frame(x), frame(y))
  for (method in c("barycentric_map", "sliced_gcca", "hierarchical", "kernel_fusion")) {
    model <- solver(method)
    fitted <- model$fit(views)
    wanted <- model$transform(views)
    expect_equal(through_file(model)$transform(views), wanted)
    expect_equal(predict(through_file(fitted), views), wanted)
  }
})

test_that("labels may be a factor, text or missing", {
  value <- function(labels) sinkhorn_lpl1(x, y, labels = rep(labels, 4))$value
  wanted <- value(c(5, 2, -1))
  for (labels in list(c("b", "a", NA), factor(c("b", "a", NA)), c(5, 2, NA))) {
    expect_equal(value(labels), wanted)
  }
  expect_refused(sinkhorn_lpl1(x, y, labels = 1:2), "shape", "labels has 2 entries")
})
