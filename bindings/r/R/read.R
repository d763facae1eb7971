# Reading results out of a handle.

prototypes <- new.env(parent = emptyenv())

empty_sparse <- function() {
  if (is.null(prototypes$sparse)) {
    prototypes$sparse <- Matrix::sparseMatrix(integer(), integer(), x = double(), dims = c(0L, 0L))
  }
  prototypes$sparse
}

# An array with the names of the inputs, or in the shape of their grid.
dressed <- function(x, name, state, index = 1L) {
  if (is.list(x)) {
    items <- lapply(seq_along(x), function(k) dressed(x[[k]], name, state, k))
    is_by_measure <- !startsWith(name, "atom") && name != "reference_points"
    return(`names<-`(items, if (is_by_measure) names(state$inputs$left)[seq_along(x)]))
  }
  shape <- image_shape(name, state)
  if (length(shape) > 1L && prod(shape) == length(x)) {
    return(array(x, shape))
  }
  is_of_graphs <- has_trait(state$info$traits, "fit") && state$info$is_on_structures
  with_names(x, (if (is_of_graphs) model_dimnames else result_dimnames)(name, state, index))
}

# Unless they are `required`, results that are absent or not yet computed are left out.
read_results <- function(state, table, required) {
  found <- .Call(c_read_results, state$handle, table, required, empty_sparse)
  if (!isTRUE(state$inputs$is_plain)) {
    for (name in table$name[table$is_matrix & lengths(found) > 0L]) {
      found[[name]] <- dressed(found[[name]], name, state)
    }
  }
  if (required) found else found[lengths(found) > 0L]
}

read_result <- function(state, name) {
  if (!is.character(name) || length(name) != 1L) {
    fail("name", "a result must be given by one name, such as \"plan\"")
  }
  read_results(state, result_rows(state$info$results, name), TRUE)[[1L]]
}

gather_results <- function(state, status, results, inputs) {
  info <- state$info
  table <- if (is.null(results)) info$usual else info$numbers
  found <- c(list(status = status), read_results(state, table, FALSE))
  for (name in results) {
    found[[name]] <- read_result(state, name)
  }
  found$unit <- if (isTRUE(state$inputs$is_on_earth)) "km"
  found$model <- state$model
  attributes(found) <- c(
    list(names = names(found), class = "kantor_result", method = info$name),
    drawn_inputs(state),
    if (state$is_on_earth || length(state$options) > 0L) ground_of(state),
    if (length(state$options) > 0L) relaxed_weights(state),
    if (!is.null(state$model)) list(columns = state$columns, point_columns = state$point_columns),
    if (is.null(found[["plan"]]) && .Call(c_has_unformed_plan, state$handle)) {
      list(problem = list(inputs = inputs, options = c(state$options, state$drawn)))
    }
  )
  found
}

ground_of <- function(state) {
  metric <- state$options[["metric"]] %||% if (state$is_on_earth) "great_circle_km"
  list(metric = metric, period = state$options[["period"]])
}

# A plan that may leave mass behind is judged by the weights, which are NULL if they are equal.
relaxed_weights <- function(state) {
  if (any(is.finite(unlist(state$options[c("mass", "source_penalty", "target_penalty")])))) {
    sides <- c(state$inputs$left, state$inputs$right)
    list(relaxed_weights = lapply(sides, function(views) views$weights$values))
  }
}

# What plots and predictions need of the inputs. A model keeps no more than the source of a map.
drawn_inputs <- function(state) {
  sides <- c(state$inputs$left, state$inputs$right)
  if (!is.null(state$model)) {
    sides <- if (state$info$name == "barycentric_map") sides[1L]
  }
  as_image <- function(views) c(views$points, list(weights = views$weights$values))
  if (identical(sides[[1L]]$points$kind, "grid")) {
    list(grids = lapply(sides, as_image))
  } else {
    list(
      clouds = lapply(sides, function(views) views$points$values),
      graph = if (state$info$name == "partition") {
        sides[[1L]]$structure$matrix %||% sides[[1L]]$structure$values
      }
    )
  }
}
