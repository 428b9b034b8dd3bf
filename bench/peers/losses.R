# The R peers for the Poisson and Cox losses, and for MCP.

# The negative log partial likelihood of each column, for times without ties.
partial_loss <- function(time, event, eta) {
  latest_first <- order(time, decreasing = TRUE)
  eta <- eta[latest_first, ]
  failed <- event[latest_first] == 1
  colSums(log(apply(exp(eta), 2, cumsum)[failed, ]) - eta[failed, ])
}

# A matrix with a column per alpha and the intercept first.
loss_path <- function(method, data, rows, alphas) {
  x <- data$x[rows, ]
  y <- data$y[rows]
  # With groups of one, grMCP is plain MCP. Its limit on iterations is for the whole path.
  if (method == "mcp") return(grpreg(x, y, penalty = "grMCP", gamma = 3, lambda = alphas, max.iter = 1e7)$beta)
  offset <- if (!is.null(data$exposure)) log(data$exposure[rows])
  fit <- switch(method,
    poisson = glmnet(x, y, "poisson", offset = offset, lambda = alphas),
    cox = glmnet(x, cbind(time = y, status = data$event[rows]), "cox", lambda = alphas, cox.ties = "efron")
  )
  rbind(if (method == "cox") 0 else fit$a0, as.matrix(fit$beta))
}

held_out_losses <- function(method, data, held_out, path) {
  # Only terms that enter the path are worth multiplying.
  used <- which(rowSums(path[-1, ] != 0) > 0)
  linear <- function(rows) as.matrix(cbind(1, data$x[rows, used]) %*% path[c(1, used + 1), ])
  if (method == "cox") {
    eta <- linear(TRUE)
    training <- partial_loss(data$y[!held_out], data$event[!held_out], eta[!held_out, ])
    return(2 * (partial_loss(data$y, data$event, eta) - training) / sum(held_out))
  }
  y <- data$y[held_out]
  eta <- linear(held_out)
  if (!is.null(data$exposure)) eta <- eta + log(data$exposure[held_out])
  colMeans(switch(method,
    poisson = 2 * (y * (log(pmax(y, 1)) - 1 - eta) + exp(eta)),
    mcp = (eta - y)^2
  ))
}

cross_validate_loss <- function(task, data) {
  alphas <- task$spec$model[[1]]$alpha
  # A fold that no row has gives the path on all rows.
  best_column(on_all_cores(-1:(task$folds - 1), function(fold) {
    held_out <- data$folds == fold
    path <- loss_path(task$method, data, !held_out, alphas)
    stopifnot(ncol(path) == length(alphas))
    if (any(held_out)) held_out_losses(task$method, data, held_out, path)
  }))
}
