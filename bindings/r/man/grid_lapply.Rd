\name{grid_lapply}
\alias{grid_lapply}
\alias{grid_sapply}
\title{Apply a Function over a List, in Parallel}
\description{
  As \code{\link{lapply}} and \code{\link{sapply}}, on a cluster. \code{FUN} and \code{...} are broadcast once, and each
  worker gets elements of \code{X} whenever it runs out of them.
}
\usage{
grid_lapply(cl, X, FUN, ..., .seed = NULL, .progress = FALSE)
grid_sapply(cl, X, FUN, ..., simplify = TRUE, USE.NAMES = TRUE)
}
\arguments{
  \item{cl}{A cluster from \code{\link{grid_cluster}}.}
  \item{X, FUN, simplify, USE.NAMES}{As for \code{\link{sapply}}. Global variables that \code{FUN} uses must be sent
    with \code{\link{grid_export}}.}
  \item{...}{More arguments for \code{FUN}. \code{grid_sapply} takes \code{.seed} and \code{.progress} here.}
  \item{.seed}{A seed for the elements' random numbers, as for \code{\link{set.seed}}.}
  \item{.progress}{Whether to show a progress bar.}
}
\details{
  Each element has its own L'Ecuyer stream, so results depend on neither the number of workers nor their speed.
  The streams come from \code{.seed}, else from an earlier \code{\link[parallel]{clusterSetRNGStream}}, else from six
  numbers of the caller's generator, so that \code{set.seed} works too.

  Warnings, and the error that \code{lapply} would have met first, are signalled in the caller with their classes.
  The element's index begins the message, and is the condition's \code{index}. After an error or an interrupt the
  workers' tasks are cancelled, and the cluster can be used again.
}
\value{What \code{lapply} or \code{sapply} would return.}
\examples{
cl <- grid_cluster(2)
grid_sapply(cl, 1:5, function(i, x) mean(sample(x, replace = TRUE)), x = precip, .seed = 1)
grid_stop(cl)
}
