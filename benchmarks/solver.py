"""The solver.

A 10-fold path of 100 lambdas down to 0.01 of the largest: `zero_sum_path` against
`cv.glmnet(standardize = FALSE)`, which has no constraint, on the same grid and folds. Both are
timed in a running process, the large problems once. Survival times are simulated, as is all of
the large table, whose features share 20 factors. R's zeroSum runs once, on the same grid and folds
and the 2,000 most variable leukaemia features, with its early stop turned off.
"""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

import sigfmt
from benchmarks.harness import Cost, comparison, shared, time_call, time_r_call
from sigfmt.path import array_target
from sigfmt.solver.losses import LOSSES


def cohort(folder, table):
    values = pd.read_csv(shared(f"cohorts/{folder}/{table}.tsv.gz"), sep="\t", index_col=0).T
    labels = pd.read_csv(shared(f"cohorts/{folder}/samples.tsv"), sep="\t")
    return np.ascontiguousarray(values, float), labels


def targets(X, **real):
    """A target for each family: the real ones, and others made up from twenty features."""
    random = np.random.default_rng(1)
    signal = X[:, random.choice(X.shape[1], 20, replace=False)] @ random.normal(size=(20, 3))
    signal = 1.5 * (signal - signal.mean(axis=0)) / signal.std(axis=0)
    times, ends = random.exponential(np.exp(-signal[:, 0])), random.exponential(3, len(X))
    return {
        "gaussian": signal[:, 0] + random.normal(size=len(X)),
        "binomial": signal[:, 0] + random.logistic(size=len(X)) > 0,
        "multinomial": (signal + random.gumbel(size=signal.shape)).argmax(axis=1),
        "cox": np.column_stack([np.minimum(times, ends), times < ends]),
    } | real


def problems():
    X, labels = cohort("leukaemia_all", "hgu95av2")
    kinds = labels["molecular"].where(labels["molecular"].isin(["BCR/ABL", "NEG"]), "other")
    age = labels["age"].fillna(labels["age"].median())
    yield "Leukaemia", X, targets(X, gaussian=age, binomial=labels["bcr_abl"], multinomial=kinds)
    X, labels = cohort("paired_breast_array_rnaseq", "agilent")
    yield "Breast", X, targets(X, binomial=labels["er"] == "positive", multinomial=labels["pam50"])
    X, labels = cohort("microbiome_crohn_counts", "counts")
    yield "Microbiome", np.log2(X), targets(np.log2(X), binomial=labels["status"])
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 20)) @ random.normal(0, 0.22, (20, 20_000))
    X += random.normal(size=X.shape)
    yield "Large", X, targets(X)


def prepared(scratch, X, family, y):
    """Our call, and the R code that loads the same problem."""
    y, folds = array_target(y, family).values, np.arange(len(X)) % 10 + 1
    loss, shares = LOSSES[family](y), np.full((1, len(X)), 1 / len(X))
    slopes = loss.slopes(loss.null_intercepts(shares)[..., None] + 0 * shares, shares)
    grid = np.ptp(slopes[0] @ X, axis=1).max() / 2 * np.geomspace(1, 0.01, 100)
    for name, array in {"x": X.T, "y": y.T, "grid": grid, "folds": folds}.items():
        array.astype(float).tofile(scratch / name)
    setup = f"""setwd('{scratch}'); get <- function(f) readBin(f, 'double', file.size(f) / 8);
        x <- matrix(get('x'), {len(X)}); y <- drop(matrix(get('y'), {len(X)}));
        if (is.matrix(y)) colnames(y) <- c('time', 'status');
        grid <- get('grid'); folds <- get('folds')"""
    return partial(sigfmt.zero_sum_path, X, y, family=family, lambdas=grid, folds=folds), setup


def against_glmnet(scratch, X, family, y):
    ours, setup = prepared(scratch, X, family, y)
    call = f"cv.glmnet(x, y, family='{family}', lambda=grid, foldid=folds, standardize=FALSE)"
    if X.size < 10**7:
        return time_call(ours), time_r_call(["glmnet"], setup, call)
    tracemalloc.start()
    seconds = time_call(ours, 1).seconds
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(seconds, peak / 2**20), time_r_call(["glmnet"], setup, call, 1)


def against_zerosum(scratch, X, family, y):
    X = np.ascontiguousarray(X[:, np.argsort(-X.var(axis=0))[:2000]])
    ours, setup = prepared(scratch, X, family, y)
    call = f"""f <- zeroSum(x, y, family='{family}', lambda=grid, foldid=folds, threads=1,
        cvStop=0);
        writeBin(unlist(lapply(f$coef, as.vector)), 'coef')"""
    theirs, path = time_r_call(["zeroSum"], setup, call, 1), ours()
    if theirs is None:
        return family, time_call(ours), None
    loss, shares = LOSSES[family](ours.args[1]), np.full((100, len(X)), 1 / len(X))
    fits = (
        np.column_stack([path.intercepts, path.weights]),
        np.fromfile(scratch / "coef").reshape(100, -1),
    )
    own, other = (
        loss.mean((fit[:, :1] + fit[:, 1:] @ X.T)[:, None], shares)
        + path.lambdas * np.abs(fit[:, 1:]).sum(axis=1)
        for fit in fits
    )
    return (
        f"{family}; our objective less theirs is at most {(own - other).max():.0e}",
        time_call(ours),
        theirs,
    )


def measure(scratch):
    rows, small = [], []
    for name, X, by_family in problems():
        for family, y in by_family.items():
            rows.append(
                (
                    f"{name}, {len(X):,} x {X.shape[1]:,}, {family}",
                    *against_glmnet(scratch, X, family, y),
                )
            )
            if name == "Leukaemia" and family in ("gaussian", "binomial"):
                small.append(against_zerosum(scratch, X, family, y))
    note = f"Memory is the peak allocated beyond the large table's own {X.nbytes / 2**20:.0f} MB."
    return "\n\n".join([comparison("glmnet", rows), note, comparison("zeroSum", small)])
