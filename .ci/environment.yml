channels: [conda-forge]
dependencies:
  - cmake
  - julia=1.12
  - r-base=4.5
  - r-igraph
  - r-knitr
  - r-lintr
  - r-matrix
  - r-remotes
  - r-rmarkdown
  - r-testthat
  - r-transport
