# The R peers' paths. Each gives a matrix with a column per candidate and the intercept first.

glmnet_path <- function(x, y, ratio, lambda) {
  fit <- glmnet(x, y, alpha = ratio, lambda = lambda)
  rbind(fit$a0, as.matrix(fit$beta))
}

# Least squares on each column of `supports`, which says which features are in.
refit <- function(x, y, supports) {
  x <- cbind(1, x)
  gram <- crossprod(x)
  slopes <- crossprod(x, y)
  apply(rbind(TRUE, supports), 2, function(used) {
    replace(numeric(ncol(x)), used, solve(gram[used, used], slopes[used]))
  })
}

subset_path <- function(x, y, method, largest) {
  method <- if (method == "best") "exhaustive" else method
  fit <- regsubsets(x, y, nvmax = largest, method = method, really.big = TRUE)
  refit(x, y, t(summary(fit, matrix = FALSE)$which[, colnames(x)]))
}

# Refitting each distinct support once is much faster than glmnet's `relax = TRUE`.
relaxed_path <- function(x, y, lasso, blends) {
  supports <- lasso[-1, ] != 0
  changed <- c(TRUE, colSums(supports[, -1] != supports[, -ncol(supports)]) > 0)
  plain <- refit(x, y, supports[, changed, drop = FALSE])[, cumsum(changed)]
  do.call(cbind, lapply(blends, function(blend) blend * lasso + (1 - blend) * plain))
}

path_mse <- function(path, x, y) colMeans((cbind(1, x) %*% path - y)^2)

# Each alpha's held-out loss, or nothing without held-out rows.
glmnet_losses <- function(x, y, test, truth, classes, ratio, alphas) {
  family <- if (classes == 0) "gaussian" else if (classes == 2) "binomial" else "multinomial"
  # glmnet divides the ridge part by the target's sd; this undoes that.
  spread <- if (classes == 0) sqrt(mean((y - mean(y))^2)) else 1
  stretch <- ratio + spread * (1 - ratio)
  fit <- glmnet(x, y, family = family, alpha = ratio / stretch, lambda = alphas * stretch)
  stopifnot(length(fit$lambda) == length(alphas))
  if (length(truth) == 0) return(NULL)
  predicted <- predict(fit, test, type = "response")
  if (classes == 0) return(colMeans((predicted - truth)^2))
  chances <- if (classes == 2) {
    abs(1 - truth - predicted)
  } else {
    apply(predicted, 3, function(p) p[cbind(seq_along(truth), truth + 1)])
  }
  colMeans(-log(pmax(chances, 2^-52)))
}
