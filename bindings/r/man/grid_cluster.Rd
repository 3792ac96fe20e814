\name{grid_cluster}
\alias{grid_cluster}
\alias{grid_stop}
\alias{grid_threads}
\title{Start and Stop Workers}
\description{
  \code{grid_cluster} gives a cluster of R processes joined by MPI, and \code{grid_stop} ends it.
  \code{grid_threads} reports or sets the workers' BLAS and OpenMP threads.
}
\usage{
grid_cluster(n = NULL, threads = NULL)
grid_stop(cl)
grid_threads(cl, n = NULL)
}
\arguments{
  \item{n}{For \code{grid_cluster}, the number of workers: by default one less than a job has slots, and outside a
    job one for each core. For \code{grid_threads}, the number of threads, for all workers or for each.}
  \item{threads}{Threads for each worker; by default its share of its host's cores, or of the job's slots.}
  \item{cl}{A cluster.}
}
\details{
  If \command{mpirun} has started the script on several ranks, all but the first become workers at
  \code{library(gridhelm)} and run no more of it. Otherwise the workers are spawned.

  The cluster also works with \code{\link[parallel]{parLapply}} and its relatives. It ends with the R session at the
  latest. \code{grid_stop} waits for at most five seconds, and ends tasks that still run.

  Once a worker has died, every call on its cluster is an error. A worker on another host counts as dead when it has
  not answered for \code{getOption("gridhelm.patience", 30)} seconds; one that only computes still answers.
}
\value{
  \code{grid_cluster} returns the cluster, and \code{grid_threads} each worker's number of OpenMP threads.
}
\seealso{\code{\link{grid_lapply}}, \code{\link{grid_call}}}
\examples{
cl <- grid_cluster(2)
grid_threads(cl)
parallel::parSapply(cl, 1:4, sqrt)
grid_stop(cl)
}
