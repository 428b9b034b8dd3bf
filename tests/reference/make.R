# Answers calls from fits.py: one JSON request per line in, one JSON answer per line out.
suppressPackageStartupMessages({
  library(glmnet)
  library(jsonlite)
  library(leaps)
})
glmnet.control(fdev = 0, devmax = 1, thresh = 1e-22, maxit = 1e7, epsnr = 1e-12, mxitnr = 1000)

versions <- function() {
  list(
    R = as.character(getRversion()),
    glmnet = as.character(packageVersion("glmnet")),
    leaps = as.character(packageVersion("leaps"))
  )
}

# One row per class, intercept first, for the loss plus lambda times the elastic-net penalty.
penalised <- function(x, y, weights, family, lambda, ratio, factors, intercept, gamma = NULL) {
  # glmnet rescales the factors to a mean of 1, and divides the ridge part by the target's sd.
  centre <- if (intercept) weighted.mean(y, weights) else 0
  spread <- if (family == "gaussian") sqrt(weighted.mean((y - centre)^2, weights)) else 1
  stretch <- ratio + spread * (1 - ratio)
  path <- lambda * mean(factors) * stretch * c(8, 4, 2, 1)
  fit <- do.call(glmnet, list(
    x, y, family = family, weights = weights, alpha = ratio / stretch, lambda = path,
    penalty.factor = factors, intercept = intercept, standardize = FALSE, relax = !is.null(gamma)
  ))
  found <- if (is.null(gamma)) coef(fit, s = path[4]) else coef(fit, s = path[4], gamma = gamma)
  unname(t(sapply(if (is.list(found)) found else list(found), as.numeric)))
}

cross_validated <- function(x, y, folds, lambda, ratio) {
  fit <- cv.glmnet(x, y, foldid = folds + 1, lambda = lambda, alpha = ratio)
  list(cvm = unname(fit$cvm), cvsd = unname(fit$cvsd), best = fit$lambda.min, one_se = fit$lambda.1se)
}

# The columns of the chosen subset, from 0. The first `kept` columns are always in.
subset_of <- function(x, y, weights, method, size, kept) {
  colnames(x) <- paste0("c", seq_len(ncol(x)))
  forced <- if (kept > 0) seq_len(kept)
  fit <- regsubsets(x, y, weights = weights, nvmax = ncol(x), method = method, force.in = forced)
  chosen <- summary(fit)$which[, colnames(x)]
  I(unname(which(chosen[rowSums(chosen) == size, ])) - 1)
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  request <- fromJSON(line)
  answer <- do.call(request$call, as.list(request$arguments))
  cat(toJSON(answer, auto_unbox = TRUE, digits = I(17)), "\n", sep = "")
  flush(stdout())
}
