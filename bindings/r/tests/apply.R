library(gridhelm)
cl <- grid_cluster(2)
failure <- function(code) tryCatch({ code; stop("no error") }, error = identity)

# Results, names and NULLs are as lapply() gives them.
inputs <- list(1:5000, c(a = 1, b = 2), list(x = NULL, y = NA, 3), letters, factor(c("u", "v")), NULL, list(),
               c(a = 1)[0], iris, matrix(1:4, 2), as.Date("2020-02-28") + 0:2, expression(a + b, c), pairlist(p = 1),
               list2env(list(e = 1)), as.raw(1:3), list(quote(x), y ~ x))
for (X in inputs)
    for (FUN in list(identity, function(x) NULL, function(x) list(x, NULL), "class"))
        stopifnot(identical(grid_lapply(cl, X, FUN), lapply(X, FUN)))
stopifnot(
    identical(grid_lapply(cl, 1:3, function(x, y, z) list(x, y, z), z = quote(a), NULL),
              lapply(1:3, function(x, y, z) list(x, y, z), z = quote(a), NULL)),
    identical(sapply(grid_lapply(cl, 1:3, function(x) function() x), function(f) f()), 1:3),
    identical(grid_sapply(cl, c("a", "b"), toupper), sapply(c("a", "b"), toupper)),
    identical(grid_sapply(cl, 1:3, function(i) diag(2), simplify = "array"),
              sapply(1:3, function(i) diag(2), simplify = "array")),
    identical(grid_sapply(cl, list(), length), list()),
    identical(grid_call(cl, function() NULL), list(NULL, NULL)))

# Objects of many pieces, to all workers and to one, and around the size of a piece.
large <- list(runif(1e6), strrep("x", 3e6))
stopifnot(identical(grid_call(cl, identity, large), list(large, large)),
          identical(grid_call(cl[2], identity, large), list(large)),
          identical(grid_lapply(cl, 1:3, function(i, x) x[[1]][i], large), as.list(large[[1]][1:3])))
for (size in 2^20 - 80:140)
    stopifnot(identical(grid_call(cl, identity, raw(size))[[2]], raw(size)))

offset <- 10
local({
    scale <- 2
    grid_export(cl, c("offset", "scale"))
})
stopifnot(identical(grid_sapply(cl, 1:2, function(x) offset + scale * x), c(12, 14)),
          grepl("nowhere", conditionMessage(failure(grid_export(cl, "nowhere")))))

# What has been exported is found by functions that look from where they are called, and by S3 dispatch.
format.money <- function(x, ...) "priceless"
grid_export(cl, "format.money")
stopifnot(identical(grid_sapply(cl, list(structure(1, class = "money")), format), "priceless"),
          identical(grid_call(cl, get, "offset"), list(10, 10)))

# Element 1 cannot end before another worker has done element 2, which began in the same chunk.
sign <- tempfile()
each_once <- grid_sapply(cl, 1:100, function(i, sign) {
    if (i == 2) file.create(sign)
    while (i == 1 && !file.exists(sign)) Sys.sleep(0.01)
    i
}, sign)
stopifnot(identical(each_once, 1:100))

# The first error wins, keeps its class, and leaves the cluster usable.
error <- failure(grid_lapply(cl, 1:3000, function(i) if (i %in% c(700, 1200)) stop(errorCondition("no", class = "mine"))))
stopifnot(inherits(error, "mine"), error$index == 700, conditionMessage(error) == "element 700: no",
          conditionMessage(failure(grid_call(cl, stop, "no"))) == "worker 1: no",
          failure(grid_lapply(cl, 1:2, function(i) if (i == 1) stop("no") else Sys.sleep(3600)))$index == 1)
warned <- character()
values <- withCallingHandlers(grid_sapply(cl, 1:4, function(i) { if (i %% 2 == 0) warning("even"); i }),
                              warning = function(w) {
                                  warned <<- c(warned, conditionMessage(w))
                                  invokeRestart("muffleWarning")
                              })
stopifnot(identical(values, 1:4), identical(warned, c("element 2: even", "element 4: even")))

# Element i draws from the i-th stream after the seed.
set.seed(7, "L'Ecuyer-CMRG")
stream <- .Random.seed
expected <- sapply(1:3000, function(i) {
    assign(".Random.seed", stream <<- parallel::nextRNGStream(stream), globalenv())
    rnorm(1)
})
RNGkind("default")
draw <- function(cl, ...) grid_sapply(cl, 1:3000, function(i) rnorm(1), ...)
stopifnot(!anyDuplicated(grid_lapply(cl, 1:50, function(i) .Random.seed)))
before <- .Random.seed
stopifnot(identical(draw(cl, .seed = 7), expected), identical(draw(cl[1], .seed = 7), expected),
          identical(.Random.seed, before), !identical(draw(cl), draw(cl)),
          identical({ set.seed(1); draw(cl) }, { set.seed(1); draw(cl[2]) }),
          identical({ parallel::clusterSetRNGStream(cl, 3); draw(cl) },
                    { parallel::clusterSetRNGStream(cl[1], 3); draw(cl[1]) }))

stopifnot(all(grid_threads(cl) <= max(parallel::detectCores() %/% 2, 1)),
          identical({ grid_threads(cl, 3:4); grid_threads(cl) }, 3:4),
          any(grepl("100%", capture.output(x <- grid_lapply(cl, 1:3, sqrt, .progress = TRUE), type = "message"))))

parallel::clusterExport(cl, "large")
stopifnot(identical(parallel::parLapply(cl, c(a = 1, b = 4, c = 9), sqrt), list(a = 1, b = 2, c = 3)),
          identical(parallel::clusterApplyLB(cl, 1:9, identity), as.list(1:9)),
          identical(parallel::clusterMap(cl, `+`, 1:2, 3:4), list(4L, 6L)),
          identical(parallel::clusterCall(cl, "format.money"), list("priceless", "priceless")),
          identical(parallel::clusterEvalQ(cl, length(large)), list(2L, 2L)),
          grepl("first error: no", conditionMessage(failure(parallel::parSapply(cl, 1:4, function(i) stop("no"))))))

if (requireNamespace("snow", quietly = TRUE))
    stopifnot(identical(snow::parLapply(cl, c(1, 4, 9), sqrt), list(1, 2, 3)),
              identical(snow::clusterApplyLB(cl, 1:9, identity), as.list(1:9)))

parallel::stopCluster(cl)
grid_stop(cl)
stopifnot(grepl("stopped", conditionMessage(failure(grid_call(cl, sum)))),
          grepl("whole number", conditionMessage(failure(grid_cluster(0)))))
