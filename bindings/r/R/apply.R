# The load-balanced apply.

# A chunk should take long enough to be worth its round trip, and be over before its worker gives some back.
shortest_chunk_s <- 0.002
longest_chunk_s <- 0.02
# The first chunk's size is a guess. Only plain numbers and strings are known to be cheap to send twice.
largest_first_chunk <- 1024

# The elements that no worker has, as ranges in order.
new_pool <- function(n) {
    firsts <- 1
    lasts <- n
    list(
        count = function() sum(lasts - firsts + 1),
        take = function(size) {
            range <- c(firsts[1L], min(firsts[1L] + size - 1, lasts[1L]))
            firsts[1L] <<- range[2L] + 1
            if (firsts[1L] > lasts[1L]) {
                firsts <<- firsts[-1L]
                lasts <<- lasts[-1L]
            }
            range
        },
        put = function(first, last) {
            before <- sum(firsts < first)
            firsts <<- append(firsts, first, before)
            lasts <<- append(lasts, last, before)
        },
        drop_from = function(index) {
            lasts <<- pmin(lasts[firsts < index], index - 1)
            firsts <<- firsts[firsts < index]
        })
}

# Chunks shrink towards the end, so that all workers finish together. `pace_s` is for one element.
size_chunk <- function(n_left, n_workers, pace_s, is_atomic) {
    if (is.na(pace_s))
        return(if (is_atomic) min(ceiling(n_left / n_workers), largest_first_chunk) else 1)
    ceiling(min(max(n_left / (2 * n_workers), shortest_chunk_s / pace_s), longest_chunk_s / pace_s))
}

# Returns the values and warnings, and the error that lapply() would have met first.
hand_out <- function(number, ranks, X, report) {
    n_workers <- length(ranks)
    # Joined at the end: one long list that keeps changing would be searched by every garbage collection.
    parts <- list()
    part_firsts <- numeric()
    pool <- new_pool(length(X))
    first <- last <- sent_s <- pace_s <- rep(NA_real_, n_workers)
    warnings <- list()
    error <- NULL
    n_done <- 0

    repeat {
        n_left <- pool$count()
        for (w in which(is.na(first))) {
            if (pool$count() == 0)
                break
            range <- pool$take(size_chunk(n_left, n_workers, pace_s[w], is.atomic(X)))
            first[w] <- range[1L]
            last[w] <- range[2L]
            sent_s[w] <- .Call(C_caller_clock)
            .Call(C_caller_send, number, ranks[w], list(kind = "chunk", first = first[w], X = X[first[w]:last[w]]), TRUE)
        }
        if (all(is.na(first)))
            return(list(values = unlist(parts[order(part_firsts, method = "radix")], recursive = FALSE),
                        warnings = unlist(warnings, recursive = FALSE), error = error))

        event <- .Call(C_caller_receive, number, ranks)
        w <- match(event[[1L]], ranks)
        reply <- event[[2L]]
        if (length(reply$warnings))
            warnings[[length(warnings) + 1L]] <- reply$warnings
        if (!is.null(reply$error)) {
            error <- reply$error
            if (is.null(error$index))
                stop(error)
            later <- which(first >= first[w])
            .Call(C_caller_cancel, number, ranks[later])
            first[later] <- NA
            pool$drop_from(error$index)
            next
        }
        n_kept <- if (is.null(reply)) event[[3L]] else length(reply$value)
        if (first[w] + n_kept <= last[w]) {
            pool$put(first[w] + n_kept, last[w])
            last[w] <- first[w] + n_kept - 1
        }
        if (!is.null(reply)) {
            parts[[length(parts) + 1L]] <- reply$value
            part_firsts[length(parts)] <- first[w]
            pace_s[w] <- (.Call(C_caller_clock) - sent_s[w]) / n_kept
            first[w] <- NA
            report(n_done <- n_done + n_kept)
        }
    }
}

grid_lapply <- function(cl, X, FUN, ..., .seed = NULL, .progress = FALSE) {
    link <- get_link(cl)
    ranks <- get_distinct_ranks(cl)
    FUN <- match.fun(FUN)
    if (!is.vector(X) || is.object(X))
        X <- as.list(X)
    if (length(X) == 0L)
        return(lapply(X, FUN))
    ranks <- ranks[seq_len(min(length(ranks), length(X)))]
    request <- list(kind = "begin", FUN = FUN, arguments = list(...), seed = choose_seed(link, .seed))

    on.exit(.Call(C_caller_cancel, link$number, ranks))
    report <- function(n_done) NULL
    if (.progress) {
        bar <- utils::txtProgressBar(max = length(X), style = 3L, file = stderr())
        on.exit(close(bar), add = TRUE)
        report <- function(n_done) utils::setTxtProgressBar(bar, n_done)
    }
    n_pieces <- .Call(C_caller_send, link$number, ranks, request, FALSE)
    outcome <- hand_out(link$number, ranks, unname(X), report)
    # Large arguments are not left to fill the workers' memory.
    if (n_pieces > 1L)
        .Call(C_caller_send, link$number, ranks, list(kind = "end"), FALSE)
    relay(outcome$warnings, outcome$error, "element")
    `names<-`(outcome$values, names(X))
}

grid_sapply <- function(cl, X, FUN, ..., simplify = TRUE, USE.NAMES = TRUE) {
    values <- grid_lapply(cl = cl, X = X, FUN = match.fun(FUN), ...)
    if (USE.NAMES && is.character(X) && is.null(names(values)))
        names(values) <- X
    if (isFALSE(simplify)) values else simplify2array(values, higher = simplify == "array")
}
