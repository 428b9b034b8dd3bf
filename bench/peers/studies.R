# Each study gives a matrix of losses: a row per split or replicate, and a column per score.

# mclapply returns a worker's error instead of raising it.
on_all_cores <- function(items, work) {
  results <- mclapply(items, work, mc.cores = cores)
  for (result in results) if (inherits(result, "try-error")) stop(result)
  do.call(rbind, results)
}

# Contiguous folds from 0, the larger ones first.
blocks <- function(rows, folds) rep(seq_len(folds) - 1, rows %/% folds + (seq_len(folds) <= rows %% folds))

best_column <- function(losses) losses[, which.min(colMeans(losses)), drop = FALSE]

baseline <- function(task, data) {
  cbind(sapply(seq_len(task$folds) - 1, function(fold) {
    mean((data$y[data$folds == fold] - mean(data$y[data$folds != fold]))^2)
  }))
}

cross_validate <- function(task, data) {
  x <- data$x
  degrees <- rep(1, ncol(x))
  if (max(task$degrees) > 1) {
    x <- poly(x, degree = max(task$degrees), raw = TRUE)
    degrees <- attr(x, "degree")
    x <- matrix(x, nrow(x))
  }
  # A fold that no row has gives the path on all rows.
  best_column(on_all_cores(-1:(task$folds - 1), function(fold) {
    held_out <- data$folds == fold
    y <- data$y[!held_out]
    truth <- data$y[held_out]
    unlist(lapply(task$degrees, function(degree) {
      train <- x[!held_out, degrees <= degree, drop = FALSE]
      test <- x[held_out, degrees <= degree, drop = FALSE]
      if (task$method != "penalised") {
        path <- subset_path(train, y, task$method, task$count)
        return(if (any(held_out)) path_mse(path, test, truth))
      }
      lapply(task$l1_ratios, function(ratio) {
        glmnet_losses(train, y, test, truth, task$classes, ratio, task$spec$model[[1]]$alpha)
      })
    }))
  }))
}

model_path <- function(model, x, y) {
  if (!is.null(model$method)) return(subset_path(x, y, model$method, max(model$size)))
  if (model$penalty == "none") return(cbind(.lm.fit(cbind(1, x), y)$coefficients))
  glmnet_path(x, y, switch(model$penalty, l1 = 1, l2 = 0, model$l1_ratio), model$alpha)
}

nested <- function(task, data) {
  tuned <- function(model, x, y) {
    path <- model_path(model, x, y)
    if (ncol(path) == 1) return(path)
    folds <- blocks(length(y), task$folds)
    losses <- sapply(unique(folds), function(fold) {
      inner <- folds != fold
      path_mse(model_path(model, x[inner, ], y[inner]), x[!inner, ], y[!inner])
    })
    path[, which.min(rowMeans(losses))]
  }
  # The split that holds out nothing gives the final models.
  on_all_cores(c(task$outer, list(integer())), function(rows) {
    test <- seq_along(data$y) %in% (rows + 1)
    fits <- sapply(task$spec$model, tuned, data$x[!test, ], data$y[!test])
    if (any(test)) path_mse(fits, data$x[test, ], data$y[test])
  })
}

# Relative risks by model, then by signal-to-noise ratio.
simulate <- function(task, data) {
  design <- task$spec$dataset[[1]]
  p <- design$features
  covariance <- toeplitz(design$rho^(seq_len(p) - 1))
  root <- chol(covariance)
  truth <- as.numeric(seq_len(p) <= design$nonzero)
  signal <- drop(truth %*% covariance %*% truth)
  draw <- function(rows, snr) {
    x <- matrix(rnorm(rows * p), rows) %*% root
    colnames(x) <- paste0("x", seq_len(p))
    list(x = x, y = drop(x %*% truth) + rnorm(rows, sd = sqrt(signal / snr)))
  }
  risks <- function(snr) {
    train <- draw(design$rows - task$spec$cv$rows, snr)
    tuning <- draw(task$spec$cv$rows, snr)
    test <- draw(design$test_rows, snr)
    strongest <- max(abs(cor(train$x, train$y))) * sd(train$y)
    lambdas <- strongest * 1e-3^(0:99 / 99)
    lasso <- glmnet_path(train$x, train$y, 1, lambdas)
    fits <- sapply(task$spec$model, function(model) {
      path <- if (!is.null(model$method)) {
        model_path(model, train$x, train$y)
      } else if (!is.null(model$relax) && peer == "glmnet+leaps+own") {
        relaxed_path(train$x, train$y, lasso, model$relax)
      } else if (!is.null(model$relax)) {
        fit <- glmnet(train$x, train$y, lambda = lambdas, relax = TRUE)
        ends <- lapply(c(0, 1), function(gamma) as.matrix(coef(fit, gamma = gamma)))
        do.call(cbind, lapply(model$relax, function(share) (1 - share) * ends[[1]] + share * ends[[2]]))
      } else {
        lasso
      }
      path[, which.min(path_mse(path, tuning$x, tuning$y))]
    })
    # Only for equal work: runexp scores fresh rows too.
    path_mse(fits, test$x, test$y)
    (fits[1, ]^2 + colSums((root %*% (fits[-1, ] - truth))^2)) / signal
  }
  on_all_cores(seq_len(design$replicates), function(replicate) {
    set.seed(replicate)
    c(t(sapply(design$snr, risks)))
  })
}
