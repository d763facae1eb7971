# Names. Where two inputs have the same ones in different orders, they are matched by name.

is_shuffle <- function(given, wanted) {
  length(given) == length(wanted) &&
    !identical(given, wanted) &&
    !anyDuplicated(wanted) &&
    all(wanted %in% given)
}

in_order <- function(view, rows = NULL, cols = NULL) {
  by_rows <- is_shuffle(view$rows, rows)
  by_cols <- is_shuffle(view$cols, cols)
  if (!(by_rows || by_cols) || view$kind != "dense") {
    return(view)
  }
  values <- as.matrix(view$values)
  i <- if (by_rows) match(rows, view$rows) else TRUE
  j <- if (by_cols) match(cols, view$cols) else TRUE
  ordered <- dense_view(values[i, j, drop = FALSE], "")
  ordered$places <- Map(`[`, view$places %||% lapply(dim(values), seq_len), list(i, j))
  ordered
}

# The view that a message of the library calls `name`, such as measures[2].points.
view_called <- function(name, message, inputs) {
  if (name == "cost") {
    return(inputs$cost)
  }
  parts <- strsplit(name, "\\W+")[[1L]]
  pair <- regmatches(message, regexec("left.(\\d+). as source and \\w+.(\\d+)", message))[[1L]]
  at <- if (length(pair) > 0L) as.integer(pair[-1L]) else c(1L, 1L)
  views <- switch(
    parts[[1L]],
    source = inputs$left[at[[1L]]],
    target = (inputs$right %||% inputs$left)[at[[2L]]],
    inputs$left[as.integer(parts[[2L]])]
  )
  views[[1L]][[parts[[length(parts)]]]]
}

# The library counts in the matched order, and the user in the order that was given.
placed_as_given <- function(message, inputs) {
  pattern <- "\\b(cost|(source|target|measures\\[\\d+\\])\\.\\w+)\\[(\\d+(, \\d+)?)\\]"
  found <- gregexpr(pattern, message)
  regmatches(message, found) <- list(vapply(regmatches(message, found)[[1L]], function(entry) {
    name <- sub(pattern, "\\1", entry)
    places <- view_called(name, message, inputs)$places
    if (is.null(places)) {
      return(entry)
    }
    at <- as.integer(strsplit(sub(pattern, "\\3", entry), ", ")[[1L]])
    paste0(name, "[", toString(mapply(`[`, places[seq_along(at)], at)), "]")
  }, ""))
  message
}

# Puts the rows of a measure in one order, and its columns in that of the measure `first`.
aligned <- function(views, first, rows = NULL) {
  rows <- views$structure$rows %||%
    rows %||%
    views$points$rows %||%
    views$features$rows %||%
    views$weights$rows
  list(
    weights = in_order(views$weights, rows),
    points = in_order(views$points, rows, first$points$cols),
    structure = in_order(views$structure, cols = rows),
    features = in_order(views$features, rows, first$features$cols),
    rows = rows
  )
}

# What run() in C takes: two lists of measures, and a cost.
pair_inputs <- function(source, target, cost, info) {
  cost <- as_view(cost, "cost", keeps_sparse = TRUE)
  source <- measure_views(source, "source", info, !is.null(cost))
  target <- measure_views(target, "target", info, !is.null(cost))
  source <- aligned(source, source, cost$rows)
  target <- aligned(target, source, cost$cols)
  list(left = list(source), right = list(target), cost = in_order(cost, source$rows, target$rows))
}

# A fitted map reads columns by their place, so they go in the order that its fit had.
as_fitted <- function(measures, fitted, info) {
  if (info$name == "barycentric_map") {
    fitted <- rep(fitted[1L], length(measures))
  }
  for (k in seq_len(min(length(measures), length(fitted)))) {
    measures[[k]]["points"] <- list(in_order(measures[[k]]$points, cols = fitted[[k]]))
  }
  measures
}

list_inputs <- function(left, right, labels, info, has_cost, columns = NULL) {
  left <- list_views(left, labels[[1L]], info, has_cost)
  right <- if (!is.null(right)) list_views(right, labels[[2L]], info, has_cost)
  first <- if (length(left) > 0L) left[[1L]]
  if (!is.null(columns)) {
    first$features <- list(cols = columns)
  }
  list(
    left = lapply(left, aligned, first),
    right = if (!is.null(right)) lapply(right, aligned, first),
    cost = NULL
  )
}

# The dimnames of a result, which its own name tells.
result_dimnames <- function(name, inputs, index) {
  source <- inputs$left[[index]]
  target <- inputs$right[[1L]]
  side <- if (startsWith(name, "target_")) target else source
  switch(
    sub("^(source|target)_", "_", name),
    plan = list(source$rows, target$rows),
    statuses = list(names(inputs$left), names(inputs$right %||% inputs$left)),
    structure = ,
    `_structure_gradient` = list(side$rows, side$rows),
    `_gradient` = list(side$rows, side$points$cols),
    `_feature_gradient` = list(side$rows, side$features$cols),
    points = list(NULL, source$points$cols),
    covariance = ,
    map = list(source$points$cols, source$points$cols),
    map_offset = list(source$points$cols, NULL),
    maps = list(NULL, source$points$cols),
    view_values = ,
    view_plan = ,
    groups = list(names(inputs$left), NULL),
    mapped = ,
    plans = ,
    potentials = ,
    sample_labels = ,
    matching = ,
    degree_weights = ,
    `_potential` = ,
    `_factor` = ,
    `_weights` = ,
    `_weight_gradient` = list(side$rows, NULL)
  )
}

# Those of a model of graphs, whose own nodes have no names.
model_dimnames <- function(name, state, index) {
  graphs <- state$inputs$left
  nodes <- if (index <= length(graphs)) graphs[[index]]$rows
  switch(
    name,
    features = ,
    atom_features = list(NULL, state$columns),
    completed = list(nodes, nodes),
    completed_features = list(nodes, state$columns),
    plans = list(nodes, NULL),
    labels = list(
      if (state$info$name %in% c("partition", "compression")) nodes else names(graphs),
      NULL
    ),
    losses = ,
    embeddings = ,
    weight_embeddings = list(names(graphs), NULL)
  )
}

# Gives `x` those of the names that fit it.
with_names <- function(x, names) {
  names[lengths(names) != dim(x)] <- list(NULL)
  if (any(lengths(names) > 0L)) {
    dimnames(x) <- names
  }
  x
}
