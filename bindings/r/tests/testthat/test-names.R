species <- split(iris[1:4], iris$Species)

test_that("named options follow the names of the inputs", {
  found <- free_barycenter(species, measure_weights = c(virginica = 1, versicolor = 0, setosa = 0))
  expect_equal(colMeans(found$points), colMeans(species$virginica))
  expect_refused(
    free_barycenter(species, measure_weights = c(virginica = 1, versicolor = 0, setsoa = 0)),
    "input",
    "setsoa"
  )
  rownames(x) <- letters[1:12]
  rownames(y) <- LETTERS[1:9]
  labels <- setNames(rep(c("p", "q", "r"), c(2, 4, 6)), rownames(x))
  expect_equal(
    sinkhorn_lpl1(x, y, labels = rev(labels))$plan,
    sinkhorn_lpl1(x, y, labels = labels)$plan
  )
  plan <- emd(x, y)$plan
  expect_equal(
    barycentric_map(list(x, y), plan = plan[12:1, 9:1])$mapped,
    barycentric_map(list(x, y), plan = plan)$mapped
  )
  along <- function(directions) sliced(species[[1]], species[[2]], directions = directions)$value
  expect_equal(along(species[[3]][4:1]), along(species[[3]]))
})

test_that("histograms under one cost are matched by name", {
  cost <- as.matrix(dist(c(a = 0, b = 1, c = 2)))^2
  found <- barycenter(list(c(a = 1, b = 0, c = 0), c(c = 1, b = 0, a = 0)), cost = cost)
  expect_gt(found$weights[[2]], 0.99)
})

test_that("shared names at different places are never read by place", {
  flowers <- iris[1:50, 1:3]
  expect_equal(emd(flowers, flowers[3:1])$value, 0)
  other <- setNames(flowers[3:1], c("Petal.Length", "sepal.width", "Sepal.Length"))
  expect_refused(emd(flowers, other), "input", "sepal.width")
  expect_equal(emd(flowers, other[3:1])$value, 0)
  expect_equal(gw(flowers, other)$value, 0)
})

test_that("names tell latitude from longitude", {
  radians <- pi / 180
  paris <- data.frame(long = 2.3522, lat = 48.8566) * radians
  moscow <- data.frame(Latitude = 55.7558, Longitude = 37.6173) * radians
  kilometres <- function(from, to) 6371 * emd(from, to, metric = "great_circle", power = 1)$value
  expect_equal(kilometres(paris, moscow), 2486, tolerance = 1e-3)
  expect_equal(kilometres(paris, moscow[2:1]), 2486, tolerance = 1e-3)
  expect_refused(kilometres(quakes[1:3], quakes[1:3]), "input", "lat, long, depth")
})

test_that("a path takes the shortest of parallel edges", {
  skip_if_not_installed("igraph")
  plain <- igraph::make_graph(c(1, 2, 1, 2, 2, 3), directed = FALSE)
  for (graph in list(plain, igraph::set_edge_attr(plain, "weight", value = c(5, 2, 1)))) {
    found <- graph_structure(graph, representation = "shortest_paths")$structure[[1]]
    expect_equal(found, igraph::distances(graph))
  }
})

test_that("prices, periods and degrees are matched by name", {
  x <- c(near = 0, far = 10)
  prices <- c(far = 2, near = 7)
  expect_equal(emd(measure(x, c(1, 1), prices = prices), measure(1, 1))$value, 3)
  expect_equal(emd(measure(x, c(1, 1)), measure(1, 1), source_price = prices)$value, 3)
  nothing <- measure(numeric(0), prices = 1)
  expect_equal(pairwise("emd", list(measure(x, c(1, 1), prices = prices), nothing))[1, 2], 9)
  from <- data.frame(u = 0, v = 0)
  expect_equal(emd(from, data.frame(u = 3, v = 3), period = c(v = 10, u = 4))$value, 10)
  places <- lapply(c(0, 180), function(lon) data.frame(lon = lon, lat = 60))
  arc <- emd(places[[1]], places[[2]], metric = "great_circle_degrees", power = 1)
  expect_equal(arc$value, pi / 3)
})
