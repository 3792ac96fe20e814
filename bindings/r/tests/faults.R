library(gridhelm)
caller <- Sys.getpid()
has_ended <- function(worker) {
    deadline <- Sys.time() + 60
    while (dir.exists(file.path("/proc", worker, "fd")) && Sys.time() < deadline) Sys.sleep(0.05)
    Sys.time() < deadline
}

# Ctrl-C while a cluster starts leaves no worker behind.
profile <- tempfile()
pid_file <- tempfile()
Sys.setenv(R_PROFILE_USER = profile)
writeLines(sprintf("write(Sys.getpid(), '%s'); invisible(tools::pskill(%d, tools::SIGINT))", pid_file, caller), profile)
invisible(tryCatch({ grid_stop(grid_cluster(1)); Sys.sleep(3600) }, interrupt = identity))
stopifnot(has_ended(readLines(pid_file)))

# A worker's profile may attach the package.
writeLines("library(gridhelm)", profile)
cl <- grid_cluster(2)

# Ctrl-C ends the workers' tasks too, and what they had done is not taken for later results.
press_ctrl_c <- function(i, caller) {
    if (i == 2) {
        tools::pskill(caller, tools::SIGINT)
        Sys.sleep(3600)
    }
    numeric(1e6)
}
for (apply in list(grid_lapply, parallel::parLapply, parallel::clusterApplyLB)) {
    stopifnot(identical(tryCatch(apply(cl, 1:2, press_ctrl_c, caller), interrupt = function(i) "interrupted"),
                        "interrupted"),
              identical(apply(cl, 1:4, identity), as.list(1:4)))
}

# A dead worker is an error.
error <- tryCatch(grid_lapply(cl, 1:2, function(i) if (i == 2) tools::pskill(Sys.getpid(), tools::SIGKILL)),
                  error = conditionMessage)
stopifnot(grepl("worker 2 has died", error))
grid_stop(cl)

# A new cluster works, and stops although a worker heeds no interrupt.
cl <- grid_cluster(1)
worker <- grid_call(cl, Sys.getpid)[[1]]
invisible(tryCatch(grid_call(cl, function(caller) suspendInterrupts({
    tools::pskill(caller, tools::SIGINT)
    repeat next
}), caller), interrupt = identity))
grid_stop(cl)
stopifnot(has_ended(worker))
