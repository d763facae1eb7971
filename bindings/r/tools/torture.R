# Runs the package's tests with a garbage collection at every allocation that its C code makes.
# R code needs no such check, and would take hours. A collection takes 10 ms, so a routine is
# tortured only the first time that it gets each name, unless KANTOR_TORTURE is "all".

library(kantor)
seen <- new.env()

spared <- function(callback) {
  if (!is.function(callback)) {
    return(callback)
  }
  function(...) {
    gctorture(FALSE)
    answer <- callback(...)
    gctorture(TRUE)
    answer
  }
}

tortured_call <- function(routine, ...) {
  key <- paste(routine$name, Find(is.character, list(...)))
  if (!is.null(seen[[key]]) && Sys.getenv("KANTOR_TORTURE") != "all") {
    return(.Call(routine, ...))
  }
  seen[[key]] <- TRUE
  call <- as.call(c(.Call, list(routine), lapply(list(...), spared)))
  on.exit(gctorture(FALSE))
  gctorture(TRUE)
  eval(call)
}

namespace <- asNamespace("kantor")
utils::assignInNamespace("fail_in_core", spared(namespace$fail_in_core), namespace)
for (name in as.character(lsf.str(namespace))) {
  rewritten <- namespace[[name]]
  if (".Call" %in% all.names(body(rewritten))) {
    body(rewritten) <- do.call(substitute, list(body(rewritten), list(.Call = tortured_call)))
    utils::assignInNamespace(name, rewritten, namespace)
  }
}
testthat::test_dir(
  "bindings/r/tests/testthat",
  reporter = "check",
  package = "kantor",
  load_package = "installed"
)
