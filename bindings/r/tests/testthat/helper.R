x <- outer(1:12, 1:2, function(i, k) (7 * i + 3 * k * i + k) %% 17 / 16)
y <- outer(1:9, 1:2, function(i, k) (5 * i + k * i + 2 * k) %% 11 / 8)
# Its exact value is 2.5.
small <- rbind(c(1, 5, 3), c(4, 2, 8))

expect_refused <- function(call, kind, words) {
  testthat::expect_error(call, words, fixed = TRUE, class = paste0("kantor_error_", kind))
}

path_in <- function(variable) {
  testthat::skip_if(Sys.getenv(variable) == "", paste(variable, "is not set"))
  Sys.getenv(variable)
}

through_file <- function(object) {
  path <- tempfile()
  on.exit(unlink(path))
  saveRDS(object, path)
  readRDS(path)
}
