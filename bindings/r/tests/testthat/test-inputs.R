test_that("every form of a cost gives one answer", {
  sparse <- Matrix::Matrix(small, sparse = TRUE)
  forms <- list(
    small,
    `storage.mode<-`(small, "integer"),
    as.data.frame(small),
    as.table(small),
    sparse,
    methods::as(sparse, "TsparseMatrix"),
    methods::as(sparse, "RsparseMatrix"),
    Matrix::Matrix(small)
  )
  for (cost in forms) {
    expect_equal(emd(c(2L, 4L), table(rep(1:3, 2)), cost)$value, 18)
  }
  expect_equal(emd(NULL, NULL, diag(2) == 1)$value, 0)
  expect_equal(emd(NULL, NULL, Matrix::Diagonal(x = c(1, 3)))$value, 2)
  expect_equal(emd(c(TRUE, FALSE), c(FALSE, TRUE), dist(c(0, 7)))$value, 7)
})

test_that("bare objects stand for measures", {
  expect_equal(emd(1:3, 3:5)$value, 4)
  expect_equal(emd(table(c(0, 0, 10)), table(c(1, 1)))$value, 83 / 3)
  expect_equal(
    wasserstein_1d(table(mtcars$gear), table(mtcars$carb))$distance,
    sqrt(mean((sort(mtcars$gear) - sort(mtcars$carb))^2))
  )
  expect_equal(emd(table(c(0, 3), c(4, 0)), cbind(0, 0), normalize = TRUE)$value, 12.5)
  expect_equal(emd(grid_measure(rbind(0, c(0, 0, 1)), spacing = c(1, 10)), cbind(2, 10))$value, 0)
  expect_equal(gw(dist(x), as.data.frame(x[12:1, ]))$matching, 12:1)
  expect_equal(gw(factored(1:2), matrix(0))$value, 6.25)
  expect_equal(
    gw(Matrix::sparseMatrix(1, 2, symmetric = TRUE, dims = c(2, 2)), matrix(0))$value,
    0.5
  )
})

test_that("graphs keep their weights, directions and names", {
  skip_if_not_installed("igraph")
  arc <- igraph::make_graph(c("a", "b"))
  expect_equal(gw(arc, matrix(0))$value, 0.25)
  heavy <- igraph::set_edge_attr(arc, "weight", value = 3)
  expect_equal(gw(heavy, matrix(0))$value, 2.25)
  expect_equal(graph_structure(list(g = heavy))$structure$g["a", "b"], 3)
})

test_that("inputs are matched by their names", {
  frame <- data.frame(u = c(0, 1), v = c(10, 20), row.names = c("p", "q"))
  expect_equal(emd(frame, frame[2:1])$value, 0)
  expect_equal(emd(measure(frame, c(q = 1, p = 0)), frame["q", ])$value, 0)
  cost <- `dimnames<-`(small, list(c("z", "a"), NULL))
  expect_equal(emd(table(rep(c("z", "a"), c(2, 4))), rep(2, 3), cost)$value, 18)
  expect_equal(pairwise("emd", list(frame, frame[2:1])), matrix(0, 2, 2))
})

test_that("errors name the place, counting from 1", {
  expect_refused(emd(NULL, NULL, rbind(1:2, c(NA, 4L))), "input", "cost[2, 1] is NA")
  expect_refused(emd(x, data.frame(1:3, c(1, 2, NA))), "input", "target.points[3, 2] is NA")
  expect_refused(emd(c(TRUE, NA), 1:3, small), "input", "source.weights[2] is NA")
  expect_refused(barycenter_1d(list(1, c(1, NA))), "input", "measures[2].points[2, 1] is NA")
  expect_refused(emd(iris, iris), "input", "the column Species of source.points")
  expect_refused(emd("1", 1), "input", "not character")
  expect_refused(emd(table(iris$Species), 1), "input", "needs a cost")
  expect_refused(emd(array(0, c(2, 2, 2)), 1), "shape", "3 dimensions")
  expect_refused(free_barycenter(iris), "input", "a list of measures")
  expect_refused(emd(1:2, 1:3, small), "unbalanced", "normalize")
  expect_refused(emd(NULL, NULL, rbind(c(1, Inf), c(1, Inf))), "infeasible", "infeasible")
})

test_that("a large cost is not copied", {
  cost <- matrix(as.double(1:1e6), 1000)
  weights <- rep(1, 1000)
  emd(1, 1)
  before <- gc(reset = TRUE)["Vcells", "max used"]
  emd(weights, weights, cost)
  expect_lt(gc()["Vcells", "max used"] - before, length(cost) / 4)
})

test_that("an error names the place as it was given, not as it was matched", {
  frame <- data.frame(u = c(0, 1, 2), v = c(3, 4, 5), row.names = c("p", "q", "r"))
  spoilt <- data.frame(v = c(NA, 1), u = c(2, 3))
  expect_refused(emd(frame, spoilt), "input", "target.points[1, 1] is NA")
  weighted <- measure(frame, c(q = -1, r = 1, p = 1))
  expect_refused(emd(weighted, frame), "input", "source.weights[1] is -1")
  expect_refused(free_barycenter(list(frame, spoilt)), "input", "measures[2].points[1, 1] is NA")
  expect_warning(pairwise("emd", list(frame), list(frame, spoilt)), "points[1, 1]", fixed = TRUE)
  cost <- rbind(q = NA, r = 1, p = 1)
  graph <- measure(structure = dist(frame))
  expect_refused(fgw(graph, matrix(0), cost), "input", "cost[1, 1] is NA")
})

test_that("a column of a data frame may have any name", {
  expect_equal(emd(data.frame(deparse.level = x[, 1], x[, 2]), y)$value, emd(x, y)$value)
  locale <- Sys.getlocale("LC_CTYPE")
  on.exit(Sys.setlocale("LC_CTYPE", locale))
  Sys.setlocale("LC_CTYPE", "C")
  columns <- c("\u00e9", "b")
  frame <- `names<-`(as.data.frame(x), columns)
  expect_equal(emd(frame, `colnames<-`(x[, 2:1], rev(columns)))$value, 0)
})

test_that("integers, logicals and frames give the bits of doubles", {
  whole <- cbind(1:4, c(2L, 0L, 5L, 1L))
  value <- function(points) sinkhorn(points, y)$value
  for (form in list(whole, as.data.frame(whole), data.frame(I(whole)), stats::ts(whole))) {
    expect_identical(value(form), value(whole + 0))
  }
  expect_identical(value(whole > 1), value((whole > 1) + 0))
  expect_refused(emd(x, y, results = NA), "name", "one name")
})
