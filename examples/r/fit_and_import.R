# Hands a glmnet fit to sigfmt: Rscript fit_and_import.R EXAMPLE_FOLDER OUT.sig.h5
# For zeroSum, only the line that fits differs. The script prints R's own scores.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
training <- file.path(arguments[1], "training.tsv")
x <- t(read.delim(training, row.names = 1, check.names = FALSE))
labels <- read.delim(file.path(arguments[1], "training_labels.tsv"), colClasses = "character")
y <- factor(labels$bcr_abl[match(rownames(x), labels$sample)])

set.seed(1)
fit <- cv.glmnet(x, y, family = "binomial")

weights <- tempfile(fileext = ".csv")
write.csv(as.matrix(coef(fit)), weights)
options <- c("--scale", "log2", "--classes", paste(levels(y), collapse = ","), "--reference", training)
stopifnot(system2("sigfmt", shQuote(c("import", weights, options, "-o", arguments[2]))) == 0)
writeLines(paste(rownames(x), format(predict(fit, x), digits = 15), sep = "\t"))
