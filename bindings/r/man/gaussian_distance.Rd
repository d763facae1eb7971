% `make generate` writes this file from the library's tables.
\name{gaussian_distance}
\alias{gaussian_distance}
\title{W_2^2 between Gaussians: of two samples, or with a mean as points and a covariance as structure}
\description{W_2^2 between Gaussians: of two samples, or with a mean as points and a covariance as structure.}
\usage{
gaussian_distance(
  source, target, cost = NULL, ..., normalize = FALSE, time_limit = Inf,
  threads = 1, grace_time = 0.1, results = NULL, progress = interactive()
)
}
\arguments{
  \item{source, target, cost}{The inputs, as \code{\link{measure}} describes them.}
  \item{\dots}{Must be empty: options are given by their full names.}
  \item{normalize}{Scales the weights of each measure to a total of 1.}
  \item{time_limit}{Stops after this many seconds. Its range: at least 0.}
  \item{threads}{0 takes what the process may use. KANTOR_NUM_THREADS changes
  the default. Its range: from 0 to 1024.}
  \item{grace_time}{The seconds that a call may take to finish its results after
  a cancellation or time_limit. Those that are unfinished then are absent. Its
  range: at least 0.}
  \item{results, progress}{See \code{\link{kantor_result}}.}
}
\value{
  A \code{\link{kantor_result}}, which has these where the inputs give them.
  \item{value}{The objective that the method minimises, with no root and no
  half.}
  \item{distance}{The value to the power 1 / power, or 1 / that of the loss. A
  given cost has none, nor has the kl loss.}
  \item{map}{A in the optimal map x -> A x + map_offset, d x d, unless it
  overflows.}
  \item{map_offset}{The offset of the optimal map, d x 1, unless it overflows.}
  \item{source_gradient}{The derivative of the value by source.points, unless a
  cost or structure stood in for them.}
  \item{target_gradient}{The derivative of the value by target.points, unless a
  cost or structure stood in for them.}
  \item{source_weight_gradient}{The derivative of the value by source.weights.
  An infinite power has none.}
  \item{target_weight_gradient}{The derivative of the value by target.weights.
  An infinite power has none.}
  \item{source_structure_gradient}{The derivative of the value by
  source.structure, if that was given.}
  \item{target_structure_gradient}{The derivative of the value by
  target.structure, if that was given.}
  \item{threads}{The threads that the call ran on, the caller's included. A
  small problem takes one.}
}
\examples{
x <- iris[1:20, 1:2]
y <- iris[51:75, 1:2]
gaussian_distance(x, y)
}
