# Arrays as the library borrows them. A double matrix and a dgCMatrix are never copied.

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

new_view <- function(kind, size, ..., rows = NULL, cols = NULL) {
  view <- list(kind = kind, size = as.double(size), ..., rows = rows, cols = cols)
  class(view) <- "kantor_view"
  view
}

factored <- function(left, right = left) {
  left <- as_view(left, "left")
  right <- as_view(right, "right")
  new_view("factored", NULL, left, right, rows = left$rows, cols = right$rows)
}

frame_numbers <- function(x, name) {
  columns <- Map(as_numbers, x, paste0("the column ", names(x), " of ", name))
  # As the names of arguments, those of the columns would be translated, or taken for cbind's own.
  blocks <- lapply(seq_along(columns), function(k) {
    column <- columns[[k]]
    if (is.matrix(column)) column else matrix(column, ncol = 1L, dimnames = list(NULL, names(x)[k]))
  })
  numbers <- do.call(cbind, blocks) %||% matrix(0, nrow(x), 0L)
  rownames(numbers) <- if (.row_names_info(x) > 0L) rownames(x)
  numbers
}

# A vector or an array of doubles.
as_numbers <- function(x, name) {
  if (is.data.frame(x)) {
    return(frame_numbers(x, name))
  }
  if (inherits(x, "dist")) {
    return(`dimnames<-`(as.matrix(x), rep(list(attr(x, "Labels")), 2L)))
  }
  if (isS4(x)) {
    x <- as.matrix(x)
  }
  if (!is.numeric(x) && !is.logical(x)) {
    fail("input", name, " must hold numbers, not ", if (is.object(x)) class(x)[[1L]] else typeof(x))
  }
  if (is.double(x) && !is.object(x)) {
    return(x)
  }
  # A class may keep its numbers in a form of its own, which only as.double() reads.
  `attributes<-`(
    as.double(x),
    attributes(x)[intersect(c("dim", "dimnames", "names"), names(attributes(x)))]
  )
}

dense_view <- function(x, name) {
  x <- as_numbers(x, name)
  if (length(dim(x)) > 2L) {
    fail("shape", name, " has ", length(dim(x)), " dimensions; grid_measure() takes an image")
  }
  if (!is.matrix(x)) {
    return(new_view("dense", c(length(x), 1L), values = x, rows = names(x)))
  }
  new_view("dense", dim(x), values = x, rows = rownames(x), cols = colnames(x))
}

sparse_view <- function(x) {
  x <- methods::as(methods::as(methods::as(x, "dMatrix"), "generalMatrix"), "CsparseMatrix")
  # Slots can be set to anything, and the library must trust their lengths.
  methods::validObject(x)
  new_view("sparse", x@Dim, x@p, x@i, x@x, matrix = x, rows = rownames(x), cols = colnames(x))
}

as_view <- function(x, name, keeps_sparse = FALSE) {
  if (is.null(x) || inherits(x, "kantor_view")) {
    return(x)
  }
  if (inherits(x, "igraph")) {
    x <- igraph::as_adjacency_matrix(x, attr = if (igraph::is_weighted(x)) "weight", sparse = TRUE)
  }
  if (keeps_sparse && inherits(x, "sparseMatrix")) sparse_view(x) else dense_view(x, name)
}
