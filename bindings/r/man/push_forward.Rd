\name{push_forward}
\alias{push_forward}
\alias{pull_back}
\alias{transitions}
\alias{as.data.frame.kantor_result}
\title{Carry values, masses and labels along a plan}
\description{
  \code{push_forward} carries what is known of the source's points to the target's, and
  \code{pull_back} carries the other way. \code{transitions} adds the plan up by the classes of both
  sides. \code{as.data.frame} lists the entries of a plan.
}
\usage{
push_forward(result, x, average = TRUE, shares = FALSE)
pull_back(result, x, average = TRUE, shares = FALSE)
transitions(result, from, to, shares = TRUE)
\method{as.data.frame}{kantor_result}(x, ...)
}
\arguments{
  \item{result}{A \code{\link{kantor_result}} of a method that gives a plan.}
  \item{x}{A vector, a factor, text, a matrix or a data frame with an entry or a row for each point,
    or an image of a grid's shape. Names are matched with those of the points. For
    \code{as.data.frame}, a result.}
  \item{average}{If \code{TRUE}, each point gets the mean of \code{x} over its partners, weighted by
    the plan, and \code{NA} if it has none. If \code{FALSE}, \code{x} holds masses, and each is split
    among its point's partners.}
  \item{shares}{For labels, whether to give the share of each level in place of the heaviest one.
    For \code{transitions}, whether each row is scaled to a total of 1.}
  \item{from, to}{The classes of the source's points and of the target's. \code{NA} is no class.}
  \item{\dots}{Not used.}
}
\details{
  An entropic plan gives every point some mass. So under \code{mass} or a penalty, a point counts as
  having no partner if the matched share of its weight is below a hundredth of its whole side's.

  A plan that was never formed, as on a grid, is not formed here either. Its result keeps the
  inputs, and each call solves the problem again from the potentials. For many products with such a
  plan, pass them as one matrix, or use \code{apply} of a \code{\link{solver}}.
}
\value{
  \code{push_forward} and \code{pull_back} return a vector, a factor, a matrix or an image, as
  \code{x} was. \code{transitions} returns a table. \code{as.data.frame} returns the columns
  \code{from}, \code{to} and \code{mass}, with the names of the points if they have any.
}
\examples{
odd <- seq(1, 150, 2)
matched <- emd(iris[odd, 1:4], iris[-odd, 1:4])
table(push_forward(matched, iris$Species[odd]), iris$Species[-odd])
transitions(matched, iris$Species[odd], iris$Species[-odd])
head(as.data.frame(matched))
}
