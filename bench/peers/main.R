# Times one R peer on one workload: Rscript main.R PEER TASK.json
# Prints the load and fit seconds, and the scores with their standard errors. Start-up is not timed.
suppressPackageStartupMessages({
  library(data.table)
  library(glmnet)
  library(jsonlite)
  library(leaps)
  library(parallel)
})
# Rscript spells a space in its own path as ~+~.
script <- gsub("~+~", " ", sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)), fixed = TRUE)
for (file in c("models.R", "studies.R", "losses.R", "ensembles.R")) source(file.path(dirname(script), file))

peer <- commandArgs(trailingOnly = TRUE)[1]
task <- fromJSON(commandArgs(trailingOnly = TRUE)[2], simplifyDataFrame = FALSE, simplifyMatrix = FALSE)
if (peer %in% c("grpreg", "pls", "ranger")) suppressPackageStartupMessages(library(peer, character.only = TRUE))
cores <- length(mcaffinity())
if (!is.null(task$glmnet_threshold)) glmnet.control(thresh = task$glmnet_threshold, maxit = 1e7)
now <- function() as.numeric(Sys.time())

# With one token per line, fread can parse it. A token without a value starts a row.
read_libsvm <- function(file) {
  command <- paste("sed 's/ /: /'", shQuote(file), "| tr ' ' '\\n'")
  tokens <- fread(cmd = command, sep = ":", header = FALSE, nThread = cores)
  is_label <- is.na(tokens$V2)
  x <- sparseMatrix(cumsum(is_label)[!is_label], tokens$V1[!is_label], x = tokens$V2[!is_label])
  list(x = x, y = tokens$V1[is_label], folds = blocks(nrow(x), task$folds))
}

read_csv <- function(file) {
  table <- fread(file, nThread = cores)
  data <- list(y = table$y, folds = table$fold, event = table[["event"]], exposure = table[["exposure"]])
  if (task$method == "load") return(data)
  set(table, j = intersect(c("y", "fold", "event", "exposure"), names(table)), value = NULL)
  is_text <- vapply(table, is.character, TRUE)
  if (!any(is_text)) return(c(data, list(x = as.matrix(table))))
  c(data, list(x = as.matrix(table[, !is_text, with = FALSE]), texts = as.list(table)[is_text]))
}

# One-hot, but a single column for two levels, as runexp does.
encode <- function(data) {
  is_sparse <- peer == "glmnet-sparse"
  if (!is_sparse && is.null(data$texts)) return(data)
  indicators <- lapply(data$texts, function(text) {
    codes <- as.integer(factor(text))
    all <- if (is_sparse) sparseMatrix(seq_along(codes), codes, x = 1) else diag(max(codes))[codes, ]
    if (max(codes) == 2) all[, 2, drop = FALSE] else all
  })
  numbers <- if (is_sparse) as(data$x + 0, "CsparseMatrix") else data$x
  data$x <- do.call(cbind, c(list(numbers), unname(indicators)))
  data
}

started <- now()
data <- if (!is.null(task$file)) (if (endsWith(task$file, ".libsvm")) read_libsvm else read_csv)(task$file)
loaded <- now()
study <- switch(task$method,
  load = baseline, nested = nested, sweep = simulate,
  poisson = , cox = , mcp = cross_validate_loss,
  pls = , forest = cross_validate_rival,
  cross_validate
)
losses <- unname(study(task, encode(data)))
fitted <- now()

errors <- apply(losses, 2, sd) / sqrt(nrow(losses))
result <- list(load = loaded - started, fit = fitted - loaded, scores = I(colMeans(losses)), errors = I(errors))
cat(toJSON(result, auto_unbox = TRUE, digits = NA))
