"""Tables.

Whole commands, start-up included, on the leukaemia table (12,625 x 128) and on ten times its
samples. R reads with `data.table::fread`. To train, it runs one `cv.glmnet`, where `sigfmt train`
also nests its cross-validation and writes the file. To score, it takes a matrix product and checks
nothing.
"""

import numpy as np
import pandas as pd

import scorer
from benchmarks import harness
from benchmarks.harness import SIGFMT, SIGSCORE, time_call, time_command, time_r_command


def measure(scratch):
    labels = harness.shared("cohorts/leukaemia_all/samples.tsv")
    table = pd.read_csv(labels.with_name("hgu95av2.tsv.gz"), sep="\t", index_col=0)
    noise = np.random.default_rng(0).normal(0, 0.1, (len(table), 10 * table.shape[1]))
    large = pd.DataFrame(np.tile(table, 10) + noise, table.index).round(4).add_prefix("s")
    files = {}
    for frame in (table.iloc[:, :1], table, large):
        files[frame.shape[1]] = scratch / f"{frame.shape[1]}.tsv"
        frame.to_csv(files[frame.shape[1]], sep="\t")

    path = scratch / "a.sig.h5"
    options = ["--labels", labels, "--target", "bcr_abl", "--scale", "log2", "-o", path, "--force"]
    read = "setDTthreads(1); d <- fread('{}', header=TRUE);"
    fit = f"""cv.glmnet(t(as.matrix(d[, -1])), fread('{labels}')$bcr_abl, family='binomial',
        standardize=FALSE)"""
    rows = [
        (
            "Train",
            time_command(*SIGFMT, "train", files[128], *options),
            time_r_command(["data.table", "glmnet"], read.format(files[128]) + fit),
        )
    ]
    signature = scorer.load(path)
    pd.Series(signature.weights, signature.features).to_csv(scratch / "w.csv", header=False)
    product = f"""w <- fread('{scratch}/w.csv', header=FALSE);
        s <- w$V2 %*% as.matrix(d[match(w$V1, d[[1]]), -1]); fwrite(data.table(t(s)))"""
    for size, file in files.items():
        ours = time_command(*SIGSCORE, "score", path, file)
        rows.append(
            (f"Score {size:,}", ours, time_r_command(["data.table"], read.format(file) + product))
        )
    for size, file in files.items():
        rows.append(
            (f"`score_files`, {size:,}", time_call(lambda f=file: signature.score_files(f)), None)
        )
    return harness.comparison("R", rows)
