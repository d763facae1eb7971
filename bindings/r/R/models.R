# Fitted models, which R holds as the library's bytes.

# R tells nobody when it saves an object, so the bytes are always at hand.
keep_model <- function(state) {
  if (has_trait(state$info$traits, "model")) {
    state$model <- .Call(c_save_model, state$handle, FALSE)
  }
}

# Later inputs are matched by `columns`, the names of the features, and by those of each fitted
# measure's points.
load_model <- function(state, bytes, columns, point_columns) {
  if (!is.raw(bytes)) {
    fail("input", "bytes must be a raw vector, not ", class(bytes)[[1L]])
  }
  .Call(c_load_model, state$handle, bytes)
  state$model <- bytes
  state$columns <- columns
  state$point_columns <- point_columns
}

run_model <- function(object, verb, measures, options, results, progress) {
  method <- attr(object, "method")
  if (is.null(object[["model"]])) {
    fail("input", "a result of ", method, " holds no model")
  }
  state <- new_state(method, list())
  on.exit(.Call(c_destroy, state$handle))
  load_model(state, object$model, attr(object, "columns"), attr(object, "point_columns"))
  set_options(state, options)
  run_list(state, verb, measures, results, progress)
}

predict.kantor_result <- function(object, measures, ..., results = NULL, progress = interactive()) {
  run_model(object, "transform", measures, list(...), results, progress)
}

update.kantor_result <- function(object, measures, ..., results = NULL, progress = interactive()) {
  run_model(object, "update", measures, list(...), results, progress)
}
