"""A score with three zones, moved to a small panel: python three_zones.py [FOLDER]"""

import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import sigfmt

HERE = Path(__file__).parent
ZONES = {"cutoffs": [-1.5, 1.5], "calls": ["negative", "unclassified", "positive"]}


def read(name):
    return pd.read_csv(HERE.parent / "leukaemia" / f"{name}.tsv", sep="\t", index_col=0).T


def experiment():
    """The gold standard of the outside patients, and their leave-one-out scores on the panel."""
    training, labels = read("training"), HERE.parent / "leukaemia" / "training_labels.tsv"
    gold = sigfmt.train(training, labels, target="bcr_abl", scale="log2")
    small = sigfmt.train(training, gold.score(training).score, scale="log2", threshold=0.5, **ZONES)
    panel = read("panel_outside")[list(small.features)]
    truth = pd.Series(gold.score(read("outside")).score, panel.index)

    scores = {"Weights kept": [], "All weights retrained": []}
    for patient in panel.index:
        others = panel.drop(patient)
        child = sigfmt.calibrate(small, others, labels=truth, scale="counts", platform="panel")
        again = sigfmt.train(others, truth, scale="counts", **ZONES)
        for series, signature in zip(scores.values(), (child, again), strict=True):
            series.append(signature.score(panel.loc[patient]).score[0])
    return truth, scores, len(small.features)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    truth, scores, size = experiment()
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    for axes, (title, own) in zip(figure.subplots(1, 2, sharey=True), scores.items(), strict=True):
        same = np.mean(np.digitize(own, ZONES["cutoffs"]) == np.digitize(truth, ZONES["cutoffs"]))
        error = np.sqrt(np.mean((own - truth) ** 2))
        print(f"{title}, {size} features: RMSE {error:.2f}, same zone {same:.0%}")
        axes.scatter(truth, own, s=14)
        for cutoff in ZONES["cutoffs"]:
            axes.axhline(cutoff, color="grey", linewidth=0.5)
            axes.axvline(cutoff, color="grey", linewidth=0.5)
        axes.set(title=title, xlabel="Gold-standard score, on the arrays")
    figure.axes[0].set_ylabel("Leave-one-out score, on the panel")
    figure.savefig(Path(sys.argv[1] if sys.argv[1:] else HERE) / "three_zones.png")
