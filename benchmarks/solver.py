"""The solver.

A 10-fold path of 100 lambdas down to 0.01 of the largest: `zero_sum_path` against
`cv.glmnet(standardize = FALSE)`, which has no constraint, on the same grid and folds. Both are
timed in a running process, and all but the narrow problems once. The first three tables are real,
with some simulated outcomes. The others are simulated, and their features share 20 factors. Memory
is the peak allocated beyond the table's own. R's zeroSum runs once, on the same grid and folds and
the 2,000 most variable leukaemia features, with its early stop turned off.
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


def simulated(samples, features):
    random = np.random.default_rng(0)
    X = random.normal(size=(samples, 20)) @ random.normal(0, 0.22, (20, features))
    return X + random.normal(size=X.shape)


def with_classes(samples, features, classes):
    """Each class has twenty markers, which lie one standard deviation off."""
    X, y, random = (
        simulated(samples, features),
        np.arange(samples) // 10 % classes,
        np.random.default_rng(2),
    )
    for one in range(classes):
        X[np.ix_(y == one, random.choice(features, 20, replace=False))] += random.choice(
            [-1.4, 1.4], 20
        )
    return X, y


def problems():
    """Each one's name, values, family, target and alpha."""
    X, labels = cohort("leukaemia_all", "hgu95av2")
    kinds = labels["molecular"].where(labels["molecular"].isin(["BCR/ABL", "NEG"]), "other")
    age = labels["age"].fillna(labels["age"].median())
    real = {
        "Leukaemia": (X, targets(X, gaussian=age, binomial=labels["bcr_abl"], multinomial=kinds))
    }
    X, labels = cohort("paired_breast_array_rnaseq", "agilent")
    real["Breast"] = X, targets(X, binomial=labels["er"] == "positive", multinomial=labels["pam50"])
    X, labels = cohort("microbiome_crohn_counts", "counts")
    real["Microbiome"] = np.log2(X), targets(np.log2(X), binomial=labels["status"])
    for name, (X, by_family) in real.items():
        yield from ((name, X, family, y, 1) for family, y in by_family.items())
    for samples, features, classes in (
        (300, 2000, 10),
        (400, 2000, 20),
        (600, 5000, 20),
        (1000, 5000, 50),
    ):
        X, y = with_classes(samples, features, classes)
        yield f"{classes} classes", X, "multinomial", y, 1
    for name, samples, features, alpha, families in (
        ("Ridge", 300, 2000, 0, ("gaussian", "binomial")),
        ("Ridge", 500, 20_000, 0, ("gaussian", "binomial")),
        ("Alpha 0.1", 300, 5000, 0.1, ("gaussian", "binomial")),
        ("Large", 1000, 20_000, 1, LOSSES),
    ):
        by_family = targets(X := simulated(samples, features))
        yield from ((name, X, family, by_family[family], alpha) for family in families)


def prepared(scratch, X, family, y, alpha=1):
    """Our call, and the R code that loads the same problem."""
    y, folds = array_target(y, family).values, np.arange(len(X)) % 10 + 1
    loss, shares = LOSSES[family](y), np.full((1, len(X)), 1 / len(X))
    slopes = loss.slopes(loss.null_intercepts(shares)[..., None] + 0 * shares, shares)
    grid = np.ptp(slopes[0] @ X, axis=1).max() / 2 * np.geomspace(1, 0.01, 100) / max(alpha, 1e-3)
    for name, array in {"x": X.T, "y": y.T, "grid": grid, "folds": folds}.items():
        array.astype(float).tofile(scratch / name)
    setup = f"""setwd('{scratch}'); get <- function(f) readBin(f, 'double', file.size(f) / 8);
        x <- matrix(get('x'), {len(X)}); y <- drop(matrix(get('y'), {len(X)}));
        if (is.matrix(y)) colnames(y) <- c('time', 'status');
        grid <- get('grid'); folds <- get('folds')"""
    options = {"family": family, "lambdas": grid, "folds": folds, "alpha": alpha}
    return partial(sigfmt.zero_sum_path, X, y, **options), setup


def against_glmnet(scratch, X, family, y, alpha):
    ours, setup = prepared(scratch, X, family, y, alpha)
    call = f"""cv.glmnet(x, y, family='{family}', alpha={alpha}, lambda=grid, foldid=folds,
        standardize=FALSE)"""
    repeats = 3 if X.size < 10**5 else 1
    cost = time_call(ours, repeats)
    if X.size >= 500_000 and (family == "multinomial" or alpha == 0):
        tracemalloc.start()
        ours()
        cost = Cost(cost.seconds, tracemalloc.get_traced_memory()[1] / 2**20)
        tracemalloc.stop()
    return cost, time_r_call(["glmnet"], setup, call, repeats)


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
    for name, X, family, y, alpha in problems():
        job = f"{name}, {len(X):,} x {X.shape[1]:,}, {family}"
        rows.append((job, *against_glmnet(scratch, X, family, y, alpha)))
        if name == "Leukaemia" and family in ("gaussian", "binomial"):
            small.append(against_zerosum(scratch, X, family, y))
    return "\n\n".join([comparison("glmnet", rows), comparison("zeroSum", small)])
