"""A large table.

`sigscore score` on 60,000 simulated features x 1,000 samples, as whole commands timed once. R
reads with `data.table::fread`, scales by `colSums` or uses preprocessCore's stored quantile
target, and takes a matrix product; it checks nothing.
"""

import numpy as np
import pandas as pd

import sigfmt
from benchmarks.harness import SIGSCORE, comparison, time_command, time_r_command

GENES = [f"gene{at}" for at in range(60_000)]
R_VALUES = {
    "none": "as.matrix(d[at, -1])",
    "total": "log2(t(t(d[at, -1]) * (1e7 / vapply(d[, -1], sum, 0))) + 1)",
    "quantile": "normalize.quantiles.use.target(as.matrix(d[, -1]), as.numeric(1:nrow(d)))[at, ]",
}


def write_tables(scratch):
    """Both tables, and the first 60 samples of each to train on."""
    random = np.random.default_rng(0)
    logs = random.normal(5, 2.5, (60_000, 1)) + random.normal(0, 0.7, (60_000, 1000))
    logs[:50] += 2 * (np.arange(1000) % 2)
    tables = {"log2": logs.round(4), "counts": np.round(2**logs).astype(int)}
    for scale, values in tables.items():
        with (scratch / scale).open("w") as stream:
            print("gene", *(f"s{at}" for at in range(1000)), sep="\t", file=stream)
            template = "%s" + ("\t%.4f" if scale == "log2" else "\t%d") * 1000 + "\n"
            stream.writelines(
                template % (gene, *row.tolist()) for gene, row in zip(GENES, values, strict=True)
            )
    return {scale: values[:, :60].T for scale, values in tables.items()}


def measure(scratch):
    training, rows = write_tables(scratch), []
    for scale, normalize in [("log2", "none"), ("counts", "total"), ("log2", "quantile")]:
        signature = sigfmt.train(
            training[scale], np.arange(60) % 2, features=GENES, scale=scale, normalize=normalize
        )
        sigfmt.write(signature, scratch / f"{normalize}.h5", force=True)
        pd.Series(signature.weights, signature.features).to_csv(scratch / "w.csv", header=False)
        code = f"""setDTthreads(1); d <- fread('{scratch / scale}');
            w <- fread('{scratch}/w.csv', header=FALSE); at <- match(w$V1, d[[1]]);
            fwrite(data.table(t(w$V2 %*% {R_VALUES[normalize]})))"""
        packages = ["data.table", *["preprocessCore"] * (normalize == "quantile")]
        ours = time_command(
            *SIGSCORE, "score", scratch / f"{normalize}.h5", scratch / scale, repeats=1
        )
        rows.append(
            (f"{scale}, `--normalize {normalize}`", ours, time_r_command(packages, code, 1))
        )
    return comparison("R", rows)
