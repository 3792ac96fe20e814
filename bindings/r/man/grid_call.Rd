\name{grid_call}
\alias{grid_call}
\alias{grid_export}
\title{Call a Function on Every Worker}
\description{
  \code{grid_call} broadcasts a function and its arguments, and calls it once on each worker.
  \code{grid_export} copies variables to the workers' global environments.
}
\usage{
grid_call(cl, FUN, ...)
grid_export(cl, names, envir = parent.frame())
}
\arguments{
  \item{cl}{A cluster from \code{\link{grid_cluster}}.}
  \item{FUN}{A function, or its name.}
  \item{...}{Its arguments, of any size.}
  \item{names}{The names of the variables.}
  \item{envir}{Where to start looking for them.}
}
\value{\code{grid_call} returns a list with each worker's value. An error or warning names its worker.}
\examples{
cl <- grid_cluster(2)
offset <- 10
grid_export(cl, "offset")
grid_call(cl, function(x) x + offset, 1)
grid_stop(cl)
}
