# ranger's mean held-out loss: Rscript forests.R FILE TARGET MTRY MIN_BUCKET [WEIGHTS]
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
x <- table[c(paste0("x", 0:5), "town")]
y <- table[[arguments[2]]]
weights <- if (length(arguments) > 4) table[[arguments[5]]]
loss <- function(k) {
  train <- table$fold != k
  fit <- ranger::ranger(
    x = x[train, ], y = y[train], num.trees = 500, mtry = as.integer(arguments[3]),
    min.bucket = as.integer(arguments[4]), min.node.size = 1, probability = is.factor(y),
    case.weights = weights[train], respect.unordered.factors = "order", seed = 1
  )
  found <- predict(fit, x[!train, ])$predictions
  errors <- if (is.factor(y)) rowSums((found[, levels(y)] - diag(nlevels(y))[y[!train], ])^2) else (found - y[!train])^2
  # Of two classes, the Brier score counts one.
  weighted.mean(errors, if (is.null(weights)) rep(1, sum(!train)) else weights[!train]) / if (nlevels(y) == 2) 2 else 1
}
cat(mean(sapply(0:4, loss)))
