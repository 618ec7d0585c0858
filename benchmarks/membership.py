"""Membership.

How well someone who holds a signature and a patient's profile can tell that the patient was a
training sample. The attacker also has 40 other patients of the same cohort. One test compares the
profile's distance from the stored means with its distance from those patients' means, as in Homer
et al. (2008). Two others take the size of the score, and its nearness to 1. A cell is the share of
training patients that the best test finds while it accuses 5% of other patients, over 20 draws of
each size, so chance gives 5%. Draws with no signal give no signature.
"""

import logging

import numpy as np

import scorer
import sigfmt
from benchmarks.cohorts import logged
from benchmarks.harness import markdown

SIZES = (10, 20, 40, 80, 160)
DRAWS = 20
KNOWN = 40
TASKS = [
    ("Breast expo", "zero-sum"),
    ("Breast expo", "svm"),
    ("Breast RNA-seq", "zero-sum"),
    ("Breast RNA-seq", "svm"),
]


def statistics(signature, values, known):
    fingerprint = signature.pipeline.fingerprint
    features = [signature.pipeline.features[at] for at in fingerprint.positions]
    own = values[features].to_numpy()
    stored, public = (
        fingerprint.figures(own - means).distance
        for means in (fingerprint.means, known[features].mean().to_numpy())
    )
    size = np.abs(signature.score(values).score)
    nearness = -np.abs(size - 1)
    return np.column_stack([public - stored, size, nearness])


def power(name, method, size):
    values, labels = logged(name)
    found = []
    for seed in range(DRAWS):
        members = labels.groupby(labels).sample(size // 2, random_state=seed).index
        others = values.drop(members).sample(frac=1, random_state=seed)
        try:
            signature = sigfmt.train(values.loc[members], labels, scale="log2", method=method)
        except scorer.InputError:
            continue
        inside, outside = (
            statistics(signature, one, others[:KNOWN])
            for one in (values.loc[members], others[KNOWN:])
        )
        found.append((inside > np.quantile(outside, 0.95, axis=0)).mean(axis=0))
    return f"{np.mean(found, axis=0).max():.0%}" if found else "no signature"


def measure(_scratch):
    logging.disable(logging.WARNING)
    return markdown(
        ["Training samples", *SIZES],
        [
            [f"{name}, {method}", *(power(name, method, size) for size in SIZES)]
            for name, method in TASKS
        ],
    )
