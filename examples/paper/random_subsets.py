"""Lassos on random subsets of features: python random_subsets.py [REPEATS] [FOLDER]"""

import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import spearmanr

import scorer
import sigfmt

HERE = Path(__file__).parent


def read(name):
    return pd.read_csv(HERE.parent / "leukaemia" / f"{name}.tsv", sep="\t", index_col=0).T


def experiment(repeats):
    """For each lasso: how far its weights are from summing to zero, and how well it transfers."""
    training, arrays, panel = read("training"), read("outside"), np.log2(read("panel_outside") + 1)
    labels, random, rows = (
        HERE.parent / "leukaemia" / "training_labels.tsv",
        np.random.default_rng(0),
        [],
    )
    for _ in range(repeats):
        subset = training[random.choice(training.columns, 60, replace=False)]
        try:
            lasso = sigfmt.train(
                subset, labels, target="bcr_abl", scale="log2", method="lasso", penalty=0.05
            )
        except scorer.InputError:  # these features say nothing of the target
            continue
        agreement = np.corrcoef(lasso.score(arrays).score, lasso.score(panel).score)[0, 1]
        rows.append((abs(lasso.weights.sum()) / np.abs(lasso.weights).sum(), agreement))
    return np.array(rows).T


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    imbalance, agreement = experiment(int(sys.argv[1]) if sys.argv[1:] else 1000)
    print(f"Spearman's rho over {len(agreement)} lassos: {spearmanr(imbalance, agreement)[0]:.2f}")
    figure = Figure(figsize=(5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.scatter(imbalance, agreement, s=6, alpha=0.5)
    axes.set(
        xlabel="|sum of weights| / sum of |weights|",
        ylabel="Correlation of scores across platforms",
    )
    figure.savefig(Path(sys.argv[2] if sys.argv[2:] else HERE) / "random_subsets.png")
