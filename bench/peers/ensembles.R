# The R peers for partial least squares and forests.

# Each candidate's predictions of `test`, from scaled features.
predict_pls <- function(model, x, y, test) {
  # Of the package's algorithms, these are the quickest on wide and on tall data.
  fit <- (if (ncol(x) > nrow(x)) pls::simpls.fit else pls::kernelpls.fit)(x, y, max(model$components), stripped = TRUE)
  test %*% fit$coefficients[, 1, ] + fit$Ymeans
}

predict_forest <- function(model, x, y, test) {
  fit <- ranger::ranger(
    x = x, y = y, num.trees = model$trees, mtry = model$max_features, min.bucket = model$min_samples_leaf,
    oob.error = FALSE, num.threads = 1, seed = 1, verbose = FALSE
  )
  if (nrow(test) == 0) matrix(0, 0, 1) else matrix(predict(fit, test, num.threads = 1)$predictions)
}

cross_validate_rival <- function(task, data) {
  predictor <- if (task$method == "pls") predict_pls else predict_forest
  # No row is in the fold -1, so that is the fit on all rows.
  fit_fold <- function(fold) {
    held_out <- data$folds == fold
    x <- data$x[!held_out, , drop = FALSE]
    test <- data$x[held_out, , drop = FALSE]
    if (task$method == "pls") {
      means <- colMeans(x)
      x <- x - rep(means, each = nrow(x))
      scales <- sqrt(colMeans(x^2))
      x <- x / rep(scales, each = nrow(x))
      test <- t((t(test) - means) / scales)
    }
    colMeans((predictor(task$spec$model[[1]], x, data$y[!held_out], test) - data$y[held_out])^2)
  }
  losses <- do.call(rbind, mclapply(seq(-1, task$folds - 1), fit_fold, mc.cores = cores)[-1])
  losses[, which.min(colMeans(losses)), drop = FALSE]
}
