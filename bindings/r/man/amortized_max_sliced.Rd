% `make generate` writes this file from the library's tables.
\name{amortized_max_sliced}
\alias{amortized_max_sliced}
\title{W_p^p along the direction that a learned linear model gives}
\description{W_p^p along the direction that a learned linear model gives. It is w + X'u / n + Y'v / m, for the points X and Y.}
\usage{
amortized_max_sliced(
  source, target, cost = NULL, ..., initial_parameters = NULL,
  learning_rate = 0.5, power = 2, warm_start = FALSE, normalize = FALSE,
  time_limit = Inf, threads = 1, grace_time = 0.1, results = NULL,
  progress = interactive()
)
}
\arguments{
  \item{source, target, cost}{The inputs, as \code{\link{measure}} describes them.}
  \item{\dots}{Must be empty: options are given by their full names.}
  \item{initial_parameters}{The d + n + m numbers w, u and v of a cold solve.
  Unset, they are 0, 1 and -1, which give the difference of the means.}
  \item{learning_rate}{The length of the step that each solve takes in each
  parameter. With warm_start, the next goes on from there. Its range: from 0 to
  1000.}
  \item{power}{The p of W_p. At infinity the value is the widest gap that
  carries mass. Its range: at least 1.}
  \item{warm_start}{Starts from the last solve if it had the same sizes.}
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
  \item{direction}{The best unit direction, as a column.}
  \item{parameters}{w, u and v after their step.}
  \item{parameter_gradient}{The derivative of the value by the parameters before
  their step, unless it overflows.}
  \item{warm_started}{1 if the solve began from the last one or from a given
  start, and 0 if it began cold.}
  \item{source_gradient}{The derivative of the value by source.points, unless a
  cost or structure stood in for them.}
  \item{target_gradient}{The derivative of the value by target.points, unless a
  cost or structure stood in for them.}
  \item{source_weight_gradient}{The derivative of the value by source.weights.
  An infinite power has none.}
  \item{target_weight_gradient}{The derivative of the value by target.weights.
  An infinite power has none.}
  \item{threads}{The threads that the call ran on, the caller's included. A
  small problem takes one.}
}
\examples{
x <- iris[1:20, 1:2]
y <- iris[51:75, 1:2]
amortized_max_sliced(x, y)
}
