% `make generate` writes this file from the library's tables.
\name{barycenter_1d}
\alias{barycenter_1d}
\title{The exact barycenter on the line}
\description{The exact barycenter on the line. The value is the mean of W_2^2.}
\usage{
barycenter_1d(
  measures, ..., measure_weights = NULL, normalize = FALSE, time_limit = Inf,
  threads = 1, grace_time = 0.1, results = NULL, progress = interactive()
)
}
\arguments{
  \item{measures}{A list of inputs, as \code{\link{measure}} describes them.}
  \item{\dots}{Must be empty: options are given by their full names.}
  \item{measure_weights}{The weight of each measure, scaled to a total of 1.
  Unset, they are equal.}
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
  \item{weights}{The weights of the measure that was found, as a column.}
  \item{points}{Its points, one a row, unless a cost stood in for them. A
  Gaussian has one, its mean.}
  \item{threads}{The threads that the call ran on, the caller's included. A
  small problem takes one.}
}
\examples{
x <- iris[1:20, 1]
y <- iris[51:75, 1]
barycenter_1d(list(x, y))
}
