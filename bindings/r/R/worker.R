# What a worker does. Each kind of request has a function, which returns the reply, or NULL for none.

serve <- function() {
    session$is_worker <- TRUE
    start_mpi()
    session$rank <- .Call(C_worker_open)
    tell_guard()
    set.seed(NULL)
    # An interrupt cancels a request, and must not land between two.
    suspendInterrupts(while (!isTRUE(session$is_done)) tryCatch(serve_requests(), error = fail, interrupt = fail))
    .Call(C_worker_close)
    quit(save = "no")
}

serve_requests <- function() {
    while (!is.null(request <- .Call(C_worker_receive))) {
        perform <- request_kinds[[request$kind]]
        .Call(C_worker_reply, allowInterrupts(perform(request)))
        request <- NULL
    }
    session$is_done <- TRUE
}

# For what goes wrong outside the user's function, such as an object that does not fit into memory.
fail <- function(condition) {
    if (inherits(condition, "interrupt"))
        condition <- simpleError("the worker was interrupted")
    session$frame <- NULL
    session$problem <- condition
    try(.Call(C_worker_reply, list(error = condition)), silent = TRUE)
}

# Returns the value or error of `code`, and its warnings. Each condition gets the index that `where` gives.
capture <- function(code, where) {
    warnings <- list()
    keep <- function(condition) {
        condition$index <- where()
        warnings[[length(warnings) + 1L]] <<- condition
        tryInvokeRestart("muffleWarning")
    }
    reply <- tryCatch(list(value = withCallingHandlers(code, warning = keep)), error = function(condition) {
        condition$index <- where()
        list(error = condition)
    })
    reply$warnings <- warnings
    reply
}

# A frame in which FUN(...) has the caller's arguments. Through do.call(), each error would carry their values.
# As from lapply()'s own frame, the global environment can be seen from it, with any S3 methods there.
new_frame <- function(FUN, arguments) {
    frame <- do.call(function(...) environment(), arguments, quote = TRUE)
    parent.env(frame) <- .BaseNamespaceEnv
    # Package parallel leaves it to the worker to look up a function's name.
    frame$FUN <- if (is.character(FUN)) get(FUN, globalenv(), mode = "function") else FUN
    frame
}

perform_call <- function(request) {
    capture(eval(quote(FUN(...)), new_frame(request$FUN, request$arguments)), function() session$rank)
}

begin_apply <- function(request) {
    session$frame <- new_frame(request$FUN, request$arguments)
    session$seed <- request$seed
    NULL
}

apply_chunk <- function(request) {
    if (is.null(session$frame))
        stop(session$problem)
    frame <- session$frame
    frame$X <- request$X
    own_seed <- globalenv()$.Random.seed
    on.exit({
        frame$X <- NULL
        put_seed(own_seed)
    })
    capture(.Call(C_worker_apply, frame, length(request$X), request$first, session$seed),
            function() request$first + frame$i - 1)
}

end_apply <- function(request) session$frame <- NULL

forget_all <- function(request) {
    rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    session$frame <- NULL
}

request_kinds <- list(call = perform_call, begin = begin_apply, chunk = apply_chunk, end = end_apply,
                      forget = forget_all)
