# The cases of bench/r. Each contestant runs them in a process of its own and saves its times; "report" prints them.
arguments <- commandArgs(trailingOnly = TRUE)
who <- arguments[1]
n_workers <- 4

if (who == "report") {
    times <- lapply(c(gridhelm = "gridhelm.rds", sockets = "sockets.rds", rmpi = "rmpi.rds"), readRDS)
    cat("| Case, ms | gridhelm | Sockets: `parLapply` | `clusterApplyLB` | Rmpi: `parLapply` | `clusterApplyLB` |",
        "Against the best |\n| --- | --- | --- | --- | --- | --- | --- |\n")
    for (case in names(times$gridhelm)) {
        own <- times$gridhelm[[case]]
        peers <- c(times$sockets[[case]], times$rmpi[[case]])
        cells <- if (is.null(peers)) rep("", 5) else
            c(ifelse(is.na(peers), "", signif(peers, 3)), sprintf("%.2fx", min(peers, na.rm = TRUE) / own))
        cat("|", paste(c(case, signif(own, 3), cells), collapse = " | "), "|\n")
    }
    quit()
}

# The median of several runs after a first, whose result must be right. One that is very slow is not repeated.
measure <- function(apply, case) {
    run <- function(X) do.call(apply, c(list(cl, X, case$FUN), case$arguments))
    first_s <- system.time(result <- run(case$X))[["elapsed"]]
    stopifnot(identical(result, case$expected))
    if (first_s > 2)
        return(1000 * first_s)
    set.seed(2)
    median(replicate(case$runs, {
        X <- if (case$shuffled) sample(case$X) else case$X
        started <- Sys.time()
        run(X)
        1000 * as.numeric(Sys.time() - started, units = "secs")
    }))
}

# Where the luck of the order decides who ends first, X is shuffled for each run, alike for all contestants.
new_case <- function(X, FUN, ..., runs = 5, one_by_one = TRUE, shuffled = FALSE, expected = lapply(X, FUN, ...))
    list(X = X, FUN = FUN, arguments = list(...), runs = runs, one_by_one = one_by_one, shuffled = shuffled,
         expected = expected)

set.seed(1)
naps <- rexp(40, 1 / 0.03)
late <- rep(c(0, 0.1, 0), c(500, 8, 1492))
cases <- expression(
    "4 tiny tasks" = new_case(1:4, function(i) i + 1, runs = 21),
    "100 tiny tasks" = new_case(1:100, function(i) i + 1, runs = 11),
    "2,000 tiny tasks" = new_case(1:2000, function(i) i + 1, runs = 11),
    "1,000,000 tiny tasks" = new_case(1:1e6, function(i) i + 1, runs = 3, one_by_one = FALSE),
    "2,000 tasks of 0.1 ms" = new_case(1:2000, function(i) sum(sqrt(seq_len(30000))), runs = 21),
    "100 tasks that share 100 MB" = new_case(1:100, function(i, data) data[i], runif(12.5e6), one_by_one = FALSE),
    "100 elements of 1 MB" = new_case(replicate(100, runif(125000), simplify = FALSE), function(x) x[1]),
    "100 results of 1 MB" = new_case(1:100, function(i) rep(i + 0.5, 125000)),
    "40 uneven sleeps" = new_case(naps, function(s) { Sys.sleep(s); s }, runs = 21, shuffled = TRUE,
                                  expected = as.list(naps)),
    "8 slow tasks in a row among 2,000" = new_case(late, function(s) { if (s > 0) Sys.sleep(s); s }, runs = 3,
                                                   expected = as.list(late)))

if (who == "gridhelm") {
    cl <- gridhelm::grid_cluster(n_workers)
    times <- lapply(cases, function(case) measure(gridhelm::grid_lapply, eval(case, globalenv())))
    if (!"--no-huge" %in% arguments) {
        huge <- rep_len(as.raw(sample(0:255, 100003, replace = TRUE)), 2.5 * 2^30)
        seconds <- system.time(back <- gridhelm::grid_call(cl[1], identity, huge))[["elapsed"]]
        stopifnot(identical(back[[1]], huge))
        times[["2.5 GiB there and back"]] <- 1000 * seconds
    }
    gridhelm::grid_stop(cl)
} else {
    cl <- if (who == "rmpi") snow::getMPIcluster() else snow::makeSOCKcluster(rep("localhost", n_workers))
    times <- lapply(cases, function(case) {
        case <- eval(case, globalenv())
        # Rmpi collects garbage after each message, so thousands of single tasks would take minutes.
        one_by_one <- case$one_by_one && (who != "rmpi" || length(case$X) <= 100)
        c(measure(snow::parLapply, case), if (one_by_one) measure(snow::clusterApplyLB, case) else NA)
    })
    snow::stopCluster(cl)
}
saveRDS(times, paste0(who, ".rds"))
