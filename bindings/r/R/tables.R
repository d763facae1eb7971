# The library's tables of methods, options and results.

trait_bits <- c(
  solve = 1L,
  fit = 2L,
  transform = 4L,
  structure = 8L,
  list = 16L,
  vector = 32L,
  whole = 64L,
  model = 256L
)

has_trait <- function(traits, name) {
  bitwAnd(traits, trait_bits[[name]]) != 0L
}

known_methods <- new.env()

method_info <- function(method) {
  if (!is.character(method) || length(method) != 1L || is.na(method) || !nzchar(method)) {
    fail("name", "method must be one name, such as \"emd\"")
  }
  if (is.null(known_methods[[method]])) {
    methods <- .Call(c_describe, "methods", method)
    known_methods[[method]] <- list(
      name = method,
      options = .Call(c_describe, "options", method),
      results = .Call(c_describe, "results", method),
      traits = methods$traits[methods$name == method]
    )
  }
  known_methods[[method]]
}

kantor_methods <- function() {
  methods <- .Call(c_describe, "methods", "")
  verbs <- c("solve", "fit", "transform")
  verb <- vapply(
    methods$traits,
    function(traits) {
      Find(function(verb) has_trait(traits, verb), verbs)
    },
    ""
  )
  data.frame(method = methods$name, verb = verb, help = methods$help)
}

kantor_devices <- function(device = c("opencl", "cpu")) {
  name <- .Call(c_list_devices, match.arg(device))
  data.frame(device_index = seq_along(name) - 1L, name = name)
}
