"""Verifying a site.

The share of batches of 15 that `verify` fails, over five signatures a task and 20 batches of each
kind. A signature is trained on 60% of the first table. Home batches come from the other 40%, at
random or from one class, and the panel is the weighted features alone. The limit was chosen on
other splits. For tuberculosis, home is the lab of GSE107991 and GSE107992.
"""

import logging
from collections import defaultdict

import numpy as np

import scorer
import sigfmt
from benchmarks.cohorts import split
from benchmarks.harness import markdown
from benchmarks.studies import tuberculosis
from benchmarks.transfer import paired_tasks

SEEDS = range(5)
BATCHES, SIZE = 20, 15


def tasks():
    """Each has the table and labels of home, its scale, and tables of other sites with theirs."""
    for name, (first, second), scales, labels in paired_tasks():
        yield name, first, labels, scales[0], [(second, scales[1])]
    counts, sheet = tuberculosis()
    home = sheet["study"].isin(["GSE107991", "GSE107992"])
    others = [(counts.loc[own.index], "counts") for _, own in sheet[~home].groupby("study")]
    yield "tuberculosis", counts[home], sheet["tb"][home], "counts", others


def batches(signature, test, labels, scale, others):
    panel = test[list(signature.features)]
    yield "Home", test, scale
    yield "Home, the panel", panel, scale
    for _, own in labels[test.index].groupby(labels):
        yield "Home, one class", test.loc[own.index], scale
    for other, its_scale in others:
        yield "Another lot, protocol or lab", other.reindex(columns=test.columns), its_scale
    if scale == "log2":
        yield "ln for log2", test * np.log(2), scale
        yield "A centred panel", panel - panel.mean(), scale


def measure(_scratch):
    logging.disable(logging.WARNING)
    failed = defaultdict(lambda: defaultdict(list))
    for name, values, labels, scale, others in tasks():
        for seed in SEEDS:
            (train, test), random = split(labels, seed), np.random.default_rng(seed)
            try:
                signature = sigfmt.train(values.loc[train], labels, scale=scale)
            except scorer.InputError:
                continue
            own = values.loc[test, list(signature.pipeline.input.features)]
            for kind, frame, its_scale in batches(signature, own, labels, scale, others):
                for _ in range(BATCHES * (len(frame) >= SIZE and frame.shape[1] > 3)):
                    batch = frame.iloc[random.permutation(len(frame))[:SIZE]]
                    failed[kind][name].append(not signature.verify(batch, scale=its_scale).passed)
    names = list(failed["Home"])
    return markdown(
        ["Batches that fail", *names],
        [
            [kind, *(f"{np.mean(own[name]):.0%}" if own[name] else "" for name in names)]
            for kind, own in failed.items()
        ],
    )
