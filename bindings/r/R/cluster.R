# Making and ending clusters.

session <- new.env()
session$hosts <- list()

# A worker that dies must not look so to mpirun, which would end the caller too. One that never started must,
# or the caller would wait for it.
worker_guard <- 'joined=false; trap joined=true USR1; GRIDHELM_R_GUARD=$$ "$@"; $joined'
worker_code <- paste(
    ".libPaths(commandArgs(TRUE));",
    "if (!requireNamespace('gridhelm', quietly = TRUE))",
    "{ message('The R package gridhelm is not installed on ', Sys.info()[['nodename']]); q(status = 1) };",
    "gridhelm:::serve()")

# For the MPI daemon that a lone R process starts. It would wait ten minutes for a worker that fails to start.
lone_settings <- c(OMPI_MCA_orte_allowed_exit_without_sync = "1", OMPI_MCA_rmaps_base_oversubscribe = "1",
                   OMPI_MCA_pmix_base_exchange_timeout = "60")

count_of <- function(variable) suppressWarnings(as.integer(Sys.getenv(variable, NA)))

tell_guard <- function() {
    guard <- count_of("GRIDHELM_R_GUARD")
    Sys.unsetenv("GRIDHELM_R_GUARD")
    if (isTRUE(guard > 1L))
        tools::pskill(guard, tools::SIGUSR1)
}

count_cores <- function() max(length(parallel::mcaffinity()), 1L)

check_count <- function(count, name, most) {
    if (!is.numeric(count) || length(count) != 1L || is.na(count) || count %% 1 != 0 || count < 1 || count > most)
        stop(sprintf("'%s' must be a whole number from 1 to %d", name, most), call. = FALSE)
}

start_mpi <- function() {
    if (!is.null(session$mpi))
        return()
    settings <- lone_settings
    # Workers on this computer need no network card, and looking for one takes longer than starting them.
    if (is.na(count_of("OMPI_COMM_WORLD_SIZE")) && is.na(count_of("NSLOTS")) && !nzchar(Sys.getenv("SLURM_JOB_ID")))
        settings <- c(settings, OMPI_MCA_pml = "ob1", OMPI_MCA_btl_tcp_if_include = "lo")
    if (nzchar(Sys.getenv("OMPI_MCA_btl_tcp_if_exclude")))
        settings <- settings[names(settings) != "OMPI_MCA_btl_tcp_if_include"]
    settings <- settings[!nzchar(Sys.getenv(names(settings)))]
    if (length(settings)) {
        do.call(Sys.setenv, as.list(settings))
        on.exit(Sys.unsetenv(names(settings)))
    }
    session$mpi <- structure(as.list(.Call(C_mpi_start)), names = c("rank", "size", "slots"))
    reg.finalizer(session, end_session, onexit = TRUE)
}

end_session <- function(session) {
    if (isTRUE(session$is_worker))
        return()
    for (number in c(session$spawned, session$world))
        .Call(C_caller_close, number)
    .Call(C_mpi_finish)
}

open_link <- function(command = NULL, counts = NULL) .Call(C_caller_open, command, counts)

# When mpirun starts a script on several ranks, only the first goes on with it. Spawned ranks have other work,
# and may attach the package in a profile.
join_ranks <- function() {
    if (!is.null(session$world) || isTRUE(session$is_worker) || !isTRUE(count_of("OMPI_COMM_WORLD_SIZE") > 1L) ||
        nzchar(Sys.getenv("OMPI_PARENT_PORT")))
        return()
    start_mpi()
    if (session$mpi$rank > 0L)
        serve()
    session$world <- open_link()
}

.onAttach <- function(libname, pkgname) join_ranks()

count_spare_slots <- function() {
    slots <- if (is.na(count_of("OMPI_COMM_WORLD_SIZE"))) count_of("NSLOTS") else session$mpi$slots
    if (is.na(slots)) count_cores() else max(slots - 1L, 1L)
}

# The host of each of n workers, or NULL outside a job of several hosts. MPI would pile them onto one host while
# it still counts the workers of a cluster that has just been stopped.
choose_hosts <- function(n) {
    if (!file.exists(Sys.getenv("PE_HOSTFILE")))
        return(NULL)
    lines <- scan(Sys.getenv("PE_HOSTFILE"), list(host = "", slots = 0), flush = TRUE, quiet = TRUE)
    slots <- tapply(lines$slots, factor(lines$host, unique(lines$host)), sum)
    if (length(slots) < 2L)
        return(NULL)
    used <- table(factor(c(lines$host[1L], unlist(session$hosts)), names(slots)))
    vapply(seq_len(n), function(worker) {
        host <- which.min(used %/% slots)
        used[host] <<- used[host] + 1L
        names(slots)[host]
    }, "")
}

close_link <- function(link) {
    session$hosts[[format(link$number)]] <- NULL
    .Call(C_caller_close, link$number)
}

grid_cluster <- function(n = NULL, threads = NULL) {
    if (isTRUE(session$is_worker))
        stop("a worker cannot start a cluster of its own")
    join_ranks()
    if (!is.null(n))
        check_count(n, "n", if (is.null(session$world)) 4096L else session$mpi$size - 1L)
    if (!is.null(threads))
        check_count(threads, "threads", 4096L)
    start_mpi()

    link <- new.env()
    if (is.null(session$world)) {
        n <- if (is.null(n)) count_spare_slots() else n
        rscript <- file.path(R.home("bin"), "Rscript")
        libraries <- unique(c(dirname(getNamespaceInfo("gridhelm", "path")), .libPaths()))
        command <- c("/bin/sh", "-c", worker_guard, "worker", rscript, "-e", worker_code, libraries)
        hosts <- choose_hosts(n)
        # After Ctrl-C, nobody would have a cluster to stop.
        suspendInterrupts({
            link$number <- open_link(command, if (is.null(hosts)) as.integer(n) else c(table(hosts)))
            session$hosts[[format(link$number)]] <- hosts
            session$spawned <- c(session$spawned, link$number)
            on.exit(close_link(link))
        })
    } else {
        n <- if (is.null(n)) session$mpi$size - 1L else n
        link$number <- session$world
    }
    link$session <- Sys.getpid()
    link$ranks <- seq_len(n)
    link$tags <- vector("list", n)
    nodes <- lapply(seq_len(n), function(rank) structure(list(link = link, rank = rank), class = "gridhelm_node"))
    cl <- structure(nodes, class = c("gridhelm_cluster", "cluster"))

    places <- grid_call(cl, describe_place)
    for (rank in seq_len(n))
        cl[[rank]]$host <- places[[rank]]$host
    grid_threads(cl, if (is.null(threads)) share_cores(cl, vapply(places, `[[`, 0L, "cores")) else threads)
    on.exit()
    cl
}

describe_place <- function() list(host = Sys.info()[["nodename"]], cores = count_cores())

get_hosts <- function(cl) vapply(cl, `[[`, "", "host")

get_ranks <- function(cl) vapply(cl, `[[`, 0L, "rank")

get_link <- function(cl) {
    if (!inherits(cl, "gridhelm_cluster") || length(cl) == 0L)
        stop("'cl' must be a cluster from grid_cluster()", call. = FALSE)
    link <- cl[[1L]]$link
    if (link$session != Sys.getpid())
        stop("this cluster belongs to another R process", call. = FALSE)
    link
}

grid_stop <- function(cl) {
    link <- get_link(cl)
    if (!identical(link$number, session$world)) {
        close_link(link)
    } else {
        # The ranks of one mpirun can only end together, so they wait for the next cluster.
        try(.Call(C_caller_send, link$number, get_ranks(cl), list(kind = "forget"), FALSE), silent = TRUE)
    }
    link$number <- -1L
    invisible()
}

print.gridhelm_cluster <- function(x, ...) {
    hosts <- table(get_hosts(x))
    cat(sprintf("gridhelm cluster of %d %s: %s\n", length(x), ngettext(length(x), "worker", "workers"),
                paste(hosts, "on", names(hosts), collapse = ", ")))
    invisible(x)
}
