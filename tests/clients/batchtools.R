# Runs one job to its end, and lists and kills another, with the template that batchtools ships.
library(batchtools)
options(batchtools.progress = FALSE, batchtools.verbose = FALSE)

registry <- makeRegistry(file.dir = "registry", conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsSGE("sge-simple")
invisible(batchMap(function(n) if (n == 1) paste("job", Sys.getenv("JOB_ID")) else Sys.sleep(600), n = 1:2))

invisible(submitJobs(resources = list(queue = "all.q")))
stopifnot(waitForJobs(1, sleep = 0.2))
writeLines(loadResult(1))
writeLines(paste("listed", findOnSystem()$job.id))
writeLines(paste("killed", killJobs(2)$killed))
