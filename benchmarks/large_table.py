"""Large tables.

Whole commands on simulated tables, timed once. To score, R reads with `data.table::fread`, scales
by `colSums` or uses preprocessCore's stored quantile target, and takes a matrix product; it checks
nothing. The clock is Horvath's, among 850,000 probes. `train` has two classes, and a table that
takes 800 MB as numbers.
"""

import numpy as np
import pandas as pd

import sigfmt
from benchmarks.harness import ROOT, SIGFMT, SIGSCORE, comparison, time_command, time_r_command

DEPTH = "log2(t(t(d[at, -1]) * (1e7 / vapply(d[, -1], sum, 0))) + 1)"
R_VALUES = {
    "none": "as.matrix(d[at, -1])",
    "median-ratio": DEPTH,
    "total": DEPTH,
    "quantile": "normalize.quantiles.use.target(as.matrix(d[, -1]), as.numeric(1:nrow(d)))[at, ]",
}


def write_table(path, features, values, form):
    with path.open("w") as stream:
        print("gene", *(f"s{at}" for at in range(values.shape[1])), sep="\t", file=stream)
        template = "%s" + f"\t{form}" * values.shape[1] + "\n"
        rows = zip(features, values, strict=True)
        stream.writelines(template % (name, *row.tolist()) for name, row in rows)


def expression(path, genes, samples, scale):
    """Writes it, and gives its first 60 samples to train on."""
    random = np.random.default_rng(0)
    logs = random.normal(5, 2.5, (genes, 1)) + random.normal(0, 0.7, (genes, samples))
    logs[:50] += 2 * (np.arange(samples) % 2)
    values = logs.round(4) if scale == "log2" else np.round(2**logs).astype(int)
    names = [f"ENSG{at:011}" for at in range(genes)]
    write_table(path, names, values, "%.4f" if scale == "log2" else "%d")
    return pd.DataFrame(values[:, :60].T, columns=names)


def scoring(scratch, signature, weights, normalize, *options):
    sigfmt.write(signature, scratch / "a.h5", force=True)
    weights.to_csv(scratch / "w.csv", header=False)
    code = f"""setDTthreads(1); d <- fread('{scratch}/a.tsv');
        w <- fread('{scratch}/w.csv', header=FALSE); at <- match(w$V1, d[[1]]);
        fwrite(data.table(t(w$V2 %*% {R_VALUES[normalize]})))"""
    packages = ["data.table", *["preprocessCore"] * (normalize == "quantile")]
    ours = time_command(
        *SIGSCORE, "score", scratch / "a.h5", scratch / "a.tsv", *options, repeats=1
    )
    return ours, time_r_command(packages, code, 1)


def clock(scratch):
    signature = sigfmt.import_weights(ROOT / "examples" / "published" / "horvath.toml")
    random, own = np.random.default_rng(0), set(signature.features)
    others = [name for at in range(851_000) if (name := f"cg{31 * at:08}") not in own]
    probes = sorted([*own, *others[: 850_000 - len(own)]])
    write_table(scratch / "a.tsv", probes, random.beta(0.5, 0.5, (850_000, 100)), "%.5f")
    return scoring(scratch, signature, pd.Series(1.0, list(own)), "none", "--platform", "any")


def training(scratch):
    expression(scratch / "a.tsv", 20_000, 5000, "log2")
    labels = pd.Series(np.arange(5000) % 2, name="ill").add_prefix("s")
    labels.to_csv(scratch / "labels.csv", index_label="sample")
    given = scratch / "a.tsv", "--scale", "log2", "--labels", scratch / "labels.csv"
    return time_command(
        *SIGFMT, "train", *given, "--target", "ill", "-o", scratch / "b.h5", repeats=1
    )


def measure(scratch):
    rows = []
    for genes, samples, scale, protocols in [
        (22_000, 2000, "counts", ["median-ratio"]),
        (60_000, 1000, "counts", ["median-ratio", "total"]),
        (60_000, 1000, "log2", ["none", "quantile"]),
    ]:
        first = expression(scratch / "a.tsv", genes, samples, scale)
        for normalize in protocols:
            signature = sigfmt.train(first, np.arange(60) % 2, scale=scale, normalize=normalize)
            weights = pd.Series(signature.weights, signature.features)
            job = f"Score {genes:,} x {samples:,} {scale}, `--normalize {normalize}`"
            rows.append((job, *scoring(scratch, signature, weights, normalize)))
    rows.append(("Score a methylation clock, 850,000 x 100", *clock(scratch)))
    rows.append(("Train on 20,000 x 5,000", training(scratch), None))
    return comparison("R", rows)
