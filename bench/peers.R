# Times one R peer on one workload: Rscript peers.R PEER TASK.json
# Prints the load and fit seconds and the best cross-validated MSE. Start-up is not timed.
suppressPackageStartupMessages({
  library(data.table)
  library(glmnet)
  library(jsonlite)
  library(parallel)
})
task <- fromJSON(commandArgs(trailingOnly = TRUE)[2])
cores <- length(mcaffinity())
now <- function() proc.time()[["elapsed"]]

started <- now()
table <- fread(task$data, nThread = cores)
y <- table$y
folds <- table$fold
x <- as.matrix(table[, seq_len(task$columns), with = FALSE])
loaded <- now()

degrees <- rep(1, ncol(x))
if (max(task$degrees) > 1) {
  x <- poly(x, degree = max(task$degrees), raw = TRUE)
  degrees <- attr(x, "degree")
  x <- matrix(x, nrow(x))
}

# A fold that no row has gives the path on all rows.
fit_fold <- function(fold) {
  held_out <- folds == fold
  target <- y[!held_out]
  spread <- sqrt(mean((target - mean(target))^2))
  errors <- c()
  for (degree in task$degrees) {
    train <- x[!held_out, degrees <= degree, drop = FALSE]
    test <- x[held_out, degrees <= degree, drop = FALSE]
    for (ratio in task$l1_ratios) {
      # glmnet divides the ridge part by the target's sd; this undoes that.
      stretch <- ratio + spread * (1 - ratio)
      fit <- glmnet(train, target, alpha = ratio / stretch, lambda = task$alphas * stretch)
      if (any(held_out)) errors <- c(errors, colMeans((predict(fit, test) - y[held_out])^2))
    }
  }
  errors
}

errors <- mclapply(-1:(task$folds - 1), fit_fold, mc.cores = cores)
fitted <- now()
score <- min(rowMeans(do.call(cbind, errors)))
cat(toJSON(list(load = loaded - started, fit = fitted - loaded, score = score), auto_unbox = TRUE, digits = NA))
