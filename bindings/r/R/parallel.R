# What packages parallel and snow need of a cluster.

sendData.gridhelm_node <- function(node, data) {
    if (data$type != "EXEC")
        return(invisible())
    link <- node$link
    # A load-balanced apply begins, and must not be handed what an interrupted one left.
    if (identical(data$data$tag, 1L))
        .Call(C_caller_cancel, link$number, link$ranks)
    notice_seed(node, data$data$args)
    link$tags[node$rank] <- list(data$data$tag)
    .Call(C_caller_send, link$number, node$rank, list(kind = "call", FUN = data$data$fun, arguments = data$data$args),
          TRUE)
    invisible()
}

receive_value <- function(link, ranks) {
    on.exit(.Call(C_caller_cancel, link$number, link$ranks))
    event <- .Call(C_caller_receive, link$number, ranks)
    on.exit()
    reply <- event[[2L]]
    success <- is.null(reply$error)
    value <- if (success) reply$value else
        structure(conditionMessage(reply$error), class = c("snow-try-error", "try-error"))
    list(type = "VALUE", value = value, success = success, tag = link$tags[[event[[1L]]]], rank = event[[1L]])
}

recvData.gridhelm_node <- function(node) receive_value(node$link, node$rank)

recvOneData.gridhelm_cluster <- function(cl) {
    ranks <- get_ranks(cl)
    value <- receive_value(cl[[1L]]$link, ranks)
    list(node = match(value$rank, ranks), value = value)
}

stopCluster.gridhelm_cluster <- function(cl) grid_stop(cl)
