# Least squares of mpg on a formula, with five unshuffled folds: Rscript splines.R FILE FORMULA
library(splines)
arguments <- commandArgs(trailingOnly = TRUE)
cars <- read.csv(arguments[1])
formula <- as.formula(paste("mpg ~", arguments[2]))
folds <- sort(rep_len(1:5, nrow(cars)))
loss <- function(k) mean((predict(lm(formula, cars[folds != k, ]), cars[folds == k, ]) - cars$mpg[folds == k])^2)
fit <- lm(formula, cars)
cat(jsonlite::toJSON(digits = NA, list(
  coefficients = unname(coef(fit)),
  grid = list(cv_mse = mean(sapply(1:5, loss))),
  predictions = list(prediction = unname(fitted(fit)[1:20]))
)))
