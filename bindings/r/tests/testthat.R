library(testthat)
library(kantor)

test_check("kantor")
