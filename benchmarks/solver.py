"""The solver.

A 10-fold path of 100 lambdas down to 0.01 of the largest: `zero_sum_path` against
`cv.glmnet(standardize = FALSE)`, which has no constraint, on the same grid and folds. Both are
timed in a running process.
"""

import numpy as np
import pandas as pd

import sigfmt
from benchmarks.harness import comparison, shared, time_call, time_r_call


def cohort(folder, table):
    values = pd.read_csv(shared(f"cohorts/{folder}/{table}.tsv.gz"), sep="\t", index_col=0).T
    labels = pd.read_csv(shared(f"cohorts/{folder}/samples.tsv"), sep="\t")
    return values.to_numpy(float), labels


def problems():
    X, labels = cohort("leukaemia_all", "hgu95av2")
    yield "leukaemia", X, "binomial", labels["bcr_abl"] == "positive"
    yield "leukaemia", X, "gaussian", labels["age"].fillna(labels["age"].median())


def race(scratch, X, family, y):
    y, folds = np.asarray(y, float), np.arange(len(X)) % 10 + 1
    gradient = (X - X.mean(axis=0)).T @ y / len(y)
    grid = np.ptp(gradient) / 2 * np.geomspace(1, 0.01, 100)
    for name, array in {"x": X.T, "y": y, "grid": grid, "folds": folds}.items():
        array.astype(float).tofile(scratch / name)
    ours = time_call(lambda: sigfmt.zero_sum_path(X, y, family=family, lambdas=grid, folds=folds))
    theirs = time_r_call(
        ["glmnet"],
        f"""setwd('{scratch}'); get <- function(f) readBin(f, 'double', file.size(f) / 8);
        x <- matrix(get('x'), {len(X)}); y <- get('y');
        grid <- get('grid'); folds <- get('folds')""",
        f"cv.glmnet(x, y, family='{family}', lambda=grid, foldid=folds, standardize=FALSE)",
    )
    return ours, theirs


def measure(scratch):
    rows = [
        (f"{name}, {len(X):,} x {X.shape[1]:,}, {family}", *race(scratch, X, family, y))
        for name, X, family, y in problems()
    ]
    return comparison("glmnet", rows)
