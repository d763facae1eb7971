flowers <- lapply(split(iris[1:4], iris$Species), function(rows) rows[1:8, ])
graphs <- lapply(flowers, function(rows) measure(structure = dist(rows), features = rows))

stored <- function(object) {
  path <- tempfile()
  on.exit(unlink(path))
  saveRDS(object, path)
  readRDS(path)
}

test_that("a stored solver and a stored result go on like the first", {
  s <- solver("gdl", atoms = 2, epochs = 3)
  expect_refused(s$transform(graphs), "model", "no model yet")
  fitted <- s$fit(graphs)
  copy <- stored(s$set(learning_rate = 0.02))
  expect_refused(s$load(fitted$model[1:99]), "model", "truncated")
  expect_refused(s$load("bytes"), "input", "raw vector")
  wanted <- s$update(graphs)$model
  expect_false(identical(wanted, fitted$model))
  expect_identical(copy$update(graphs)$model, wanted)
  expect_identical(update(stored(fitted), graphs, learning_rate = 0.02)$model, wanted)
  expect_identical(solver("gdl")$load(wanted)$get("atoms"), s$get("atoms"))
})

test_that("a model keeps the names of its graphs and features", {
  fitted <- graph_kmeans(graphs, clusters = 3)
  expect_setequal(fitted$labels, 1:3)
  expect_identical(rownames(fitted$embeddings), levels(iris$Species))
  expect_identical(colnames(fitted$atom_features[[3]]), names(iris)[1:4])
  reversed <- lapply(flowers, function(rows) measure(structure = dist(rows), features = rows[4:1]))
  expect_identical(predict(fitted, reversed)$labels, fitted$labels)
  expect_null(dimnames(gw_barycenter(graphs)$structure))
})

test_that("one graph is partitioned, by the names of its nodes", {
  skip_if_not_installed("igraph")
  cliques <- igraph::graph_from_literal(a:b:c - a:b:c, d:e:f - d:e:f, c - d)
  expect_identical(partition(cliques)$labels, c(a = 1L, b = 1L, c = 1L, d = 2L, e = 2L, f = 2L))
})
