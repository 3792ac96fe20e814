# The seed from which an apply's elements get their streams.

# L'Ecuyer-CMRG, with R's default ways to draw normal numbers and samples.
lecuyer_kind <- 10407L

put_seed <- function(seed) {
    global <- globalenv()
    if (is.null(seed)) suppressWarnings(rm(".Random.seed", envir = global)) else global$.Random.seed <- seed
}

choose_seed <- function(link, seed) {
    if (!is.null(seed)) {
        if (is.null(globalenv()$.Random.seed))
            set.seed(NULL)
        own_seed <- globalenv()$.Random.seed
        on.exit(put_seed(own_seed))
        set.seed(seed, "L'Ecuyer-CMRG", "Inversion", "Rejection")
        globalenv()$.Random.seed
    } else if (!is.null(link$seed)) {
        link$seed <- parallel::nextRNGSubStream(link$seed)
    } else {
        c(lecuyer_kind, sample.int(.Machine$integer.max, 6L, replace = TRUE))
    }
}

# parallel::clusterSetRNGStream() has the first worker evaluate assign(".Random.seed", SEED, ...).
notice_seed <- function(node, arguments) {
    code <- if (node$rank == 1L && length(arguments) == 1L) arguments[[1L]]
    if (is.call(code) && length(code) == 4L && identical(code[[2L]], ".Random.seed") &&
        is.integer(code[[3L]]) && length(code[[3L]]) == 7L)
        node$link$seed <- code[[3L]]
}
