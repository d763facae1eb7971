# Reading results out of a handle.

read_matrix <- function(state, name, traits, index, is_sparse) {
  names <- if (has_trait(state$info$traits, "fit") && has_trait(state$info$traits, "structure")) {
    model_dimnames(name, state, index)
  } else {
    result_dimnames(name, state$inputs, index)
  }
  names <- names %||% list(NULL, NULL)
  if (is_sparse) {
    entries <- .Call(c_get_triplets, state$handle, name, index)
    sparse <- Matrix::sparseMatrix(
      entries[[1L]],
      entries[[2L]],
      x = entries[[3L]],
      dims = entries[[4L]],
      check = FALSE
    )
    return(with_names(sparse, names))
  }
  x <- with_names(.Call(c_get_dense, state$handle, name, index), names)
  if (has_trait(traits, "whole")) {
    storage.mode(x) <- "integer"
  }
  if (has_trait(traits, "vector")) x[, 1L] else x
}

# Unless it is `required`, a result that is absent or not yet computed is NULL.
read_result <- function(state, name, required) {
  if (!is.character(name) || length(name) != 1L) {
    fail("name", "a result must be given by one name, such as \"plan\"")
  }
  row <- match(name, state$info$results$name)
  first <- if (required) 1L
  if (is.na(row) || state$info$results$type[[row]] != "matrix") {
    return(.Call(c_get_number, state$handle, name, first))
  }
  storage <- .Call(c_storage, state$handle, name, first)
  if (!required && !isTRUE(storage != "computed")) {
    return(NULL)
  }
  traits <- state$info$results$traits[[row]]
  if (!has_trait(traits, "list")) {
    return(read_matrix(state, name, traits, 1L, storage == "sparse"))
  }
  count <- .Call(c_get_count, state$handle, name)
  items <- lapply(seq_len(count), function(k) {
    read_matrix(state, name, traits, k, .Call(c_storage, state$handle, name, k) == "sparse")
  })
  is_by_measure <- !startsWith(name, "atom") && name != "reference_points"
  names(items) <- if (is_by_measure) names(state$inputs$left)[seq_len(count)]
  items
}

gather_results <- function(state, status, results) {
  table <- state$info$results
  usual <- setdiff(table$name[is.null(results) | table$type != "matrix"], c(results, "statuses"))
  read <- function(names, required) {
    sapply(names, read_result, state = state, required = required, simplify = FALSE)
  }
  found <- c(list(status = status), read(usual, FALSE), read(results, TRUE))
  found$model <- state$model
  clouds <- lapply(c(state$inputs$left, state$inputs$right), function(views) views$points$values)
  structure(
    found[!vapply(found, is.null, NA)],
    class = "kantor_result",
    method = state$info$name,
    clouds = if (is.null(state$model) || !has_trait(state$info$traits, "structure")) clouds,
    columns = if (!is.null(state$model)) state$columns,
    point_columns = if (!is.null(state$model)) state$point_columns
  )
}
