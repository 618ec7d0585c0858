# Writes a signature's contents again with rhdf5: Rscript rewrite.R OLD NEW
suppressMessages({ library(rhdf5); library(jsonlite) })
files <- commandArgs(trailingOnly = TRUE)
manifest <- fromJSON(rawToChar(as.raw(h5read(files[1], "manifest"))), simplifyVector = FALSE)
kinds <- c(manifest = "uint8", digest = "uint8", sapply(manifest$arrays, `[[`, "type"))
paths <- c("manifest", "digest", paste0("arrays/", names(manifest$arrays)))
types <- c(uint8 = "H5T_STD_U8LE", int32 = "H5T_STD_I32LE", float64 = "H5T_IEEE_F64LE")
h5createFile(files[2])
h5createGroup(files[2], "arrays")
for (at in seq_along(paths)) {
  values <- h5read(files[1], paths[at])
  shape <- if (is.null(dim(values))) length(values) else dim(values)
  if (is.raw(values)) values <- as.integer(values)
  h5createDataset(files[2], paths[at], shape, H5type = types[[kinds[at]]], chunk = pmin(shape, 1000))
  h5write(values, files[2], paths[at])
}
