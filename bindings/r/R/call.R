# Running one function on every worker.

# Signals the workers' warnings in order, and then the error. They keep their classes.
relay <- function(warnings, error, unit) {
    label <- function(condition) {
        if (!is.null(condition$index))
            condition$message <- sprintf("%s %.0f: %s", unit, condition$index, condition$message)
        condition
    }
    if (length(warnings)) {
        indices <- vapply(warnings, `[[`, 0, "index")
        last <- if (is.null(error$index)) Inf else error$index
        for (i in order(indices))
            if (indices[i] <= last)
                warning(label(warnings[[i]]))
    }
    if (!is.null(error))
        stop(label(error))
}

get_distinct_ranks <- function(cl) {
    ranks <- get_ranks(cl)
    if (anyDuplicated(ranks))
        stop("'cl' names a worker twice", call. = FALSE)
    ranks
}

grid_call <- function(cl, FUN, ...) {
    link <- get_link(cl)
    ranks <- get_distinct_ranks(cl)
    request <- list(kind = "call", FUN = match.fun(FUN), arguments = list(...))
    on.exit(.Call(C_caller_cancel, link$number, ranks))
    .Call(C_caller_send, link$number, ranks, request, TRUE)
    values <- vector("list", length(ranks))
    warnings <- error <- NULL
    for (i in seq_along(ranks)) {
        reply <- .Call(C_caller_receive, link$number, ranks[i])[[2L]]
        values[i] <- list(reply$value)
        warnings <- c(warnings, reply$warnings)
        if (is.null(error))
            error <- reply$error
    }
    relay(warnings, error, "worker")
    values
}

put_globals <- function(values) {
    list2env(values, globalenv())
    NULL
}

grid_export <- function(cl, names, envir = parent.frame()) {
    if (!is.character(names))
        stop("'names' must be the names of variables, in quotes")
    grid_call(cl, put_globals, mget(names, envir, inherits = TRUE))
    invisible()
}
