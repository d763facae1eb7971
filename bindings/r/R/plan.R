# What a plan carries from one measure to the other.

# The plan of a result as an operator, with the names of its sides.
plan_operator <- function(result) {
  if (!inherits(result, "kantor_result")) {
    fail("input", "result must be what a method such as emd() returns")
  }
  problem <- attr(result, "problem")
  if (is.null(problem)) {
    plan <- result$plan
    product <- function(x, is_forward) {
      as.matrix(if (is_forward) Matrix::crossprod(plan, x) else plan %*% x)
    }
    return(list(product = product, size = dim(plan), names = dimnames(plan), close = invisible))
  }
  sides <- c(problem$inputs$left, problem$inputs$right)
  found <- if (is.null(result[["factor_weights"]])) solved_again(result) else from_factors(result)
  c(found, list(names = lapply(sides, `[[`, "rows")))
}

from_factors <- function(result) {
  factors <- list(result$source_factor, result$target_factor)
  product <- function(x, is_forward) {
    own <- if (is_forward) factors else rev(factors)
    own[[2L]] %*% (crossprod(own[[1L]], x) / result$factor_weights)
  }
  list(product = product, size = vapply(factors, nrow, 0L), close = invisible)
}

# A result holds no workspace, so a plan that was never formed is found again, from its potentials.
solved_again <- function(result) {
  problem <- attr(result, "problem")
  state <- new_state(attr(result, "method"), problem$options)
  if ("initial_target_potential" %in% state$info$options$name) {
    set_options(state, list(initial_target_potential = as.vector(result[["target_potential"]])))
  }
  run(state, "solve", problem$inputs, FALSE)
  slack <- max(1e-6, 10 * problem$options$tolerance)
  if (!isTRUE(all.equal(read_result(state, "value"), result$value, tolerance = slack))) {
    fail("no_result", "the plan of this result cannot be found again; name \"plan\" in results")
  }
  list(
    product = function(x, is_forward) {
      .Call(c_apply_plan, state$handle, dense_view(x, "x"), is_forward)
    },
    size = .Call(c_plan_size, state$handle),
    close = function() .Call(c_destroy, state$handle)
  )
}

is_categorical <- function(x) is.factor(x) || is.character(x)

# A column for each level. A missing value is of none.
indicators <- function(x) {
  classes <- as.factor(x)
  is_known <- !is.na(classes)
  out <- matrix(0, length(x), nlevels(classes), dimnames = list(names(x), levels(classes)))
  out[cbind(which(is_known), as.integer(classes)[is_known])] <- 1
  out
}

# A matrix with a row for each point of one side, in the plan's order.
on_side <- function(x, name, plan, side) {
  view <- dense_view(if (is_categorical(x)) indicators(x) else x, name)
  if (view$size[[1L]] != plan$size[[side]]) {
    whose <- c("source", "target")[[side]]
    wanted <- paste("the", whose, "has", plan$size[[side]], "points")
    fail("shape", name, " has ", view$size[[1L]], " rows, but ", wanted)
  }
  as.matrix(in_order(view, plan$names[[side]])$values)
}

# An entropic plan gives every point some mass. With less than this part of the usual share of its
# weight, a point counts as unmatched.
trace_share <- 0.01

is_matched <- function(result, received, side) {
  kept <- attr(result, "relaxed_weights")
  if (is.null(kept)) {
    return(received > 0)
  }
  weights <- as.double(kept[[side]] %||% rep(1, length(received)))
  received > trace_share * sum(received) / sum(weights) * weights
}

carry <- function(result, x, is_forward, average, shares) {
  plan <- plan_operator(result)
  on.exit(plan$close())
  sides <- if (is_forward) 1:2 else 2:1
  shapes <- lapply(sides, function(side) as.integer(rev(attr(result, "grids")[[side]]$size)))
  is_image <- length(dim(x)) > 1L && identical(dim(x), shapes[[1L]])
  values <- on_side(if (is_image) as.vector(x) else x, "x", plan, sides[[1L]])
  if (average) {
    sums <- plan$product(cbind(1, values), is_forward)
    received <- ifelse(is_matched(result, sums[, 1L], sides[[2L]]), sums[, 1L], NA)
    carried <- sums[, -1L, drop = FALSE] / received
  } else {
    sent <- plan$product(matrix(1, plan$size[[sides[[2L]]]]), !is_forward)[, 1L]
    carried <- plan$product(values / ifelse(sent > 0, sent, Inf), is_forward)
  }
  carried <- with_names(unname(carried), list(plan$names[[sides[[2L]]]], colnames(values)))
  if (is_categorical(x) && average && !shares) {
    best <- ifelse(rowSums(carried) > 0, max.col(carried, "first"), NA)
    labels <- factor(colnames(values)[as.integer(best)], colnames(values), ordered = is.ordered(x))
    `names<-`(labels, rownames(carried))
  } else if (is_image && prod(shapes[[2L]]) == length(carried)) {
    array(carried, shapes[[2L]])
  } else if (is.null(dim(x)) && !is_categorical(x)) {
    carried[, 1L]
  } else {
    carried
  }
}

push_forward <- function(result, x, average = TRUE, shares = FALSE) {
  carry(result, x, TRUE, average, shares)
}

pull_back <- function(result, x, average = TRUE, shares = FALSE) {
  carry(result, x, FALSE, average, shares)
}

transitions <- function(result, from, to, shares = TRUE) {
  plan <- plan_operator(result)
  on.exit(plan$close())
  from <- on_side(as.factor(from), "from", plan, 1L)
  to <- on_side(as.factor(to), "to", plan, 2L)
  masses <- crossprod(from, plan$product(to, FALSE))
  dimnames(masses) <- list(from = colnames(from), to = colnames(to))
  as.table(if (shares) masses / rowSums(masses) else masses)
}

as.data.frame.kantor_result <- function(x, ...) {
  at <- Matrix::which(x$plan != 0, arr.ind = TRUE)
  at <- unname(at[order(at[, 1L], at[, 2L]), , drop = FALSE])
  ends <- lapply(1:2, function(side) dimnames(x$plan)[[side]][at[, side]] %||% at[, side])
  data.frame(from = ends[[1L]], to = ends[[2L]], mass = x$plan[at])
}
