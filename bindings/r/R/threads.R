# BLAS and OpenMP threads.

# A job's workers get its slots, however many cores their hosts have.
share_cores <- function(cl, cores) {
    hosts <- get_hosts(cl)
    share <- cores %/% as.vector(table(hosts)[hosts])
    pmax(pmin(share, count_of("NSLOTS") %/% length(cl), count_of("OMP_NUM_THREADS"), na.rm = TRUE), 1L)
}

use_threads <- function(by_rank) {
    n <- by_rank[session$rank]
    if (length(n)) {
        Sys.setenv(OMP_NUM_THREADS = n, OPENBLAS_NUM_THREADS = n, MKL_NUM_THREADS = n, BLIS_NUM_THREADS = n)
        .Call(C_threads_set, n)
    }
    .Call(C_threads_get)
}

grid_threads <- function(cl, n = NULL) {
    get_link(cl)
    by_rank <- NULL
    if (!is.null(n)) {
        if (length(n) != 1L && length(n) != length(cl))
            stop("'n' must be one number, or one for each worker")
        lapply(n, check_count, "n", 4096L)
        by_rank[get_ranks(cl)] <- as.integer(n)
    }
    threads <- unlist(grid_call(cl, use_threads, by_rank))
    if (is.null(n)) threads else invisible(threads)
}
