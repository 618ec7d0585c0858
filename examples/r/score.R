# Reproduces a table-level signature's scores: Rscript score.R SIGNATURE TABLE.tsv
# It runs none of the checks, so it gives no calls. Validate a stranger's file first.
suppressMessages({ library(rhdf5); library(jsonlite) })
arguments <- commandArgs(trailingOnly = TRUE)

dataset <- function(path) h5read(arguments[1], path)
text <- function(path) rawToChar(as.raw(dataset(path)))
stored <- function(name) dataset(paste0("/arrays/", name))
positions <- function(name) as.vector(stored(name)) + 1
manifest <- fromJSON(text("/manifest"), simplifyVector = FALSE)
model <- manifest$model
stopifnot(manifest$format_version == 1, manifest$input$kind == "table", !length(model$covariates))

apply_step <- function(x, step) {
  stopifnot(step$version == 1)
  switch(step$kind,
    log = log2(x + step$pseudocount),
    rebase = x * step$factor,
    total = x[positions(step$keep)] * step$target / sum(x),
    housekeeping = x[positions(step$keep)] * step$target / exp(mean(log(x[positions(step$reference)]))),
    quantile = {
      stopifnot(!anyNA(x))
      rank <- rank(x)[positions(step$keep)]
      target <- as.vector(stored(step$target))
      (target[floor(rank)] + target[ceiling(rank)]) / 2
    },
    stop("this example does not know the step ", step$kind)
  )
}

table <- read.delim(arguments[2], row.names = 1, check.names = FALSE)
ids <- strsplit(text(paste0("/arrays/", manifest$input$features)), "\n")[[1]]
weights <- stored(model$weights) # R sees it transposed: features x scores
for (sample in names(table)) {
  x <- Reduce(apply_step, manifest$steps, as.numeric(table[match(ids, rownames(table)), sample]))
  scores <- unlist(model$offsets) + model$slope * drop(x[positions(model$positions)] %*% weights)
  writeLines(paste(c(sample, format(scores, digits = 15)), collapse = "\t"))
}
