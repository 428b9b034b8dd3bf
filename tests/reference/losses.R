# Answers calls about losses: one JSON request per line in, one JSON answer per line out.
suppressPackageStartupMessages({
  library(glmnet)
  library(jsonlite)
  library(survival)
})
glmnet.control(fdev = 0, devmax = 1, thresh = 1e-22, maxit = 1e6, epsnr = 1e-12, mxitnr = 1000)

versions <- function() {
  packages <- sapply(c("glmnet", "survival"), function(name) as.character(packageVersion(name)))
  c(list(R = as.character(getRversion())), as.list(packages))
}

# The intercept, then the slopes. Cox has Breslow's ties.
penalised <- function(x, y, event, w, offset, family, alpha, ratio, factors, low, high) {
  # glmnet rescales the factors to a mean of 1.
  path <- alpha * mean(factors) * c(4, 2, 1)
  fit <- glmnet(
    x, if (family == "cox") Surv(y, event) else y, family = family, weights = w, offset = offset,
    alpha = ratio, lambda = path, penalty.factor = factors, standardize = FALSE,
    lower.limits = low, upper.limits = high, cox.ties = "breslow"
  )
  c(if (family == "cox") 0 else unname(fit$a0[3]), unname(fit$beta[, 3]))
}

cox_fit <- function(x, y, event, w, shift, ties) {
  tight <- coxph.control(eps = 1e-13, toler.chol = 1e-15, iter.max = 100)
  coxph(Surv(y, event) ~ x + offset(shift), weights = w, ties = ties, control = tight)
}

cox <- function(x, y, event, w, offset, ties) {
  c(0, unname(coef(cox_fit(x, y, event, w, offset, ties))))
}

# A model whose one coefficient is held at 1, so that it stands for any fit with this eta.
given_eta <- function(eta, y, event, w, ties) {
  coxph(Surv(y, event) ~ eta, weights = w, ties = ties, init = 1, iter.max = 0, model = TRUE)
}

log_likelihood <- function(...) given_eta(...)$loglik[1]

# One row for each of `new_eta`, and one column for each time.
curves <- function(new_eta, times, ...) {
  fit <- survfit(given_eta(...), newdata = data.frame(eta = new_eta), se.fit = FALSE)
  unname(t(summary(fit, times = times, extend = TRUE)$surv))
}

kaplan_meier <- function(y, event, w, times) {
  summary(survfit(Surv(y, event) ~ 1, weights = w), times = times, extend = TRUE)$surv
}

c_index <- function(eta, y, event, w) {
  unname(concordance(Surv(y, event) ~ eta, weights = w, reverse = TRUE)$concordance)
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  request <- fromJSON(line)
  answer <- do.call(request$call, as.list(request$arguments))
  cat(toJSON(answer, auto_unbox = TRUE, digits = I(17)), "\n", sep = "")
  flush(stdout())
}
