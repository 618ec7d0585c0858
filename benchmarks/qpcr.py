"""From RNA-seq to qPCR.

A panel of at most 15 genes is learnt from the six tuberculosis studies, among the 254 genes that
have a qPCR assay. For each of ten seeds it is calibrated on 30 of the 189 qPCR samples, and calls
the other 159. Counts are right / wrong / withheld, and a refused calibration withholds them all.

glmnet is the best `cv.glmnet` model of at most 15 genes on log2 counts per million. It gets minus
the Ct, with 35 for a non-detect, less each sample's mean over the 254 genes, since its weights do
not sum to zero. Its intercept is refitted to the 30 labels, or without labels matches the mean
score. It calls every sample. The options were tried with these patients in view. So were, with
other seeds, two rules of calibration: that for an artefact, and the measure of added noise.

glmnet ranks these patients better because it pools the studies and standardises the genes. Doing
the same costs accuracy on the two array studies, so it is not the default. Their AUC is of a panel
learnt among the genes that they have too.

The times are of whole commands on a QuantStudio table of triplicates of 16 targets. R reads it with
`fread`, averages the wells and takes a matrix product, and checks nothing.
"""

import logging

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

import scorer
import sigfmt
from benchmarks import harness
from benchmarks.cohorts import sheet, table
from benchmarks.harness import SIGFMT, SIGSCORE, markdown, time_call, time_command, time_r_command
from benchmarks.new_sites import counted, in_log2, verdicts
from benchmarks.studies import TB, tuberculosis
from sigfmt.stats.metrics import auc

SEEDS = range(10)


def glmnet(scratch, logs, positive, *, standardise):
    np.column_stack([positive, logs]).T.tofile(scratch / "xy")
    code = f"""m <- matrix(readBin('{scratch}/xy', 'double', 1e8), {len(logs)}); set.seed(1);
        fit <- cv.glmnet(m[, -1], m[, 1], family='binomial',
            standardize={str(standardise).upper()});
        small <- which(fit$nzero <= 15);
        cat('\\n', as.vector(coef(fit, s=fit$lambda[small[which.min(fit$cvm[small])]])))"""
    printed = harness.output_of(harness.r_script(["glmnet"], code)).split("\n")[-1]
    offset, *weights = map(float, printed.split())
    return lambda values: values[logs.columns] @ weights + offset


def cells(totals):
    return [
        f"{counted(own)} ({own[0] / own[:2].sum():.1%} right; {own[2] / own.sum():.1%} withheld)"
        for own in totals
    ]


def ours(parent, ct, labels):
    totals = np.zeros((2, 3), int)
    for seed in SEEDS:
        known = ct.sample(30, random_state=seed)
        rest = ct.drop(known.index)
        for total, basis in zip(totals, ({"labels": labels}, {"unlabelled": True}), strict=True):
            try:
                child = sigfmt.calibrate(parent, known, scale="ct", platform="qPCR", **basis)
            except scorer.InputError:
                total[2] += len(rest)
                continue
            results = child.score(rest, platform="qPCR")
            total += verdicts(results.score, results.status == "ok", labels[rest.index] == "yes")
    return cells(totals)


def theirs(scores, home_mean, positive):
    totals = np.zeros((2, 3), int)
    for seed in SEEDS:
        known = scores.sample(30, random_state=seed)
        rest, signs = scores.drop(known.index), np.where(positive[known.index], -1, 1)
        fitted = minimize_scalar(lambda b, s=signs, x=known: np.logaddexp(0, s * (x + b)).sum()).x
        for total, offset in zip(totals, (fitted, home_mean - known.mean()), strict=True):
            total += verdicts(rest + offset, np.ones(len(rest), bool), positive[rest.index])
    return cells(totals)


def accuracy(scratch):
    (counts, labels), ct, truth = tuberculosis(), table(f"{TB}/qpcr_ct"), sheet(TB)["tb"]
    arrays = [table(f"{TB}/array_{name}") for name in ("GSE19439", "GSE42825")]
    genes = ct.columns.intersection(counts.columns)
    common, logs, rows = genes.intersection(arrays[0].columns), in_log2(counts, "counts"), []
    net = logs[genes].sub((logs[genes] - logs[genes].mean()).median(axis=1), axis=0)
    factors = (net.std() / net.std().median()).to_dict()

    def on_arrays(score):
        return ", ".join(
            f"{auc(score(one).to_numpy(), (truth[one.index] == 'yes').to_numpy()):.2f}"
            for one in arrays
        )

    for name, options in {
        "sigfmt, by default": {},
        "`--alpha 0.5`": {"alpha": 0.5},
        "`--study none`": {"study": "none"},
        "That, with each gene's spread as its penalty factor": {
            "study": "none",
            "penalty_factors": factors,
        },
    }.items():
        parent, other = (
            sigfmt.train(
                counts,
                labels,
                target="tb",
                scale="counts",
                panel=list(panel),
                max_features=15,
                **options,
            )
            for panel in (genes, common)
        )
        elsewhere = on_arrays(lambda values, own=other: values[list(own.features)] @ own.weights)
        rows.append([name, *ours(parent, ct, truth), elsewhere])
        if not options:
            rows.append(
                [
                    "The same, with only the panel measured",
                    *ours(parent, ct[list(parent.features)], truth),
                    "",
                ]
            )
    minus, positive = -ct[genes].fillna(35), labels["tb"] == "yes"
    within = logs - logs.groupby(labels["study"]).transform("mean")
    for name, values, standardise in (
        ("glmnet", logs, True),
        ("glmnet, not standardised", logs, False),
        ("glmnet, each study centred", within, True),
    ) * bool(harness.has_r("glmnet")):
        score, other = (
            glmnet(scratch, values[one], positive, standardise=standardise)
            for one in (genes, common)
        )
        scores = score(minus.sub(minus.mean(axis=1), axis=0))
        rows.append([name, *theirs(scores, score(values).mean(), truth == "yes"), on_arrays(other)])
    return markdown(["Panel", "30 labels", "No labels", "AUC on the arrays"], rows)


def speed(scratch):
    random, genes, rows = np.random.default_rng(0), [f"G{at}" for at in range(16)], []
    weights = pd.Series(np.resize([1.0, -1.0], 16), genes)
    weights.to_csv(scratch / "w.csv", header=False)
    signature = sigfmt.import_weights(weights.to_dict(), scale="ct", cutoffs=[0])
    sigfmt.write(signature, path := scratch / "ct.sig.h5")
    for count in (8, 800, 8000):
        index = pd.MultiIndex.from_product([[f"P{at}" for at in range(count)], genes, range(3)])
        cycles = random.uniform(20, 30, 16 * count).repeat(3) + random.normal(0, 0.1, len(index))
        wells = index.to_frame(False, ["Sample Name", "Target Name", "Well"])
        wells.assign(Omit="false", Task="UNKNOWN", CT=cycles.round(3), Reporter="FAM").to_csv(
            plate := scratch / "plate.csv", index=False
        )
        peer = f"""setDTthreads(1); d <- fread('{plate}'); w <- fread('{scratch}/w.csv');
            m <- dcast(d[, .(ct=mean(CT)), by=.(s=`Sample Name`, t=`Target Name`)], s ~ t,
                value.var='ct');
            fwrite(data.table(m$s, as.matrix(m[, w$V1, with=FALSE]) %*% w$V2))"""
        data = [path, plate, "--platform", "qPCR"]
        rows.append(
            (
                f"Score {count} patients",
                time_command(*SIGSCORE, "score", *data),
                time_r_command(["data.table"], peer),
            )
        )
        if count == 800:
            rows += [
                (
                    "The same, in a running Python",
                    time_call(
                        lambda: signature.score_files(scratch / "plate.csv", platform="qPCR")
                    ),
                    None,
                ),
                (
                    "Their 800 pages",
                    time_command(*SIGFMT, "report", *data, "--each", scratch / "pages"),
                    None,
                ),
                (
                    "`verify --against` themselves",
                    time_command(*SIGSCORE, "verify", path, plate, "--against", plate),
                    None,
                ),
            ]
    return harness.comparison("R", rows)


def measure(scratch):
    logging.disable(logging.WARNING)
    return f"{accuracy(scratch)}\n\n{speed(scratch)}"
