"""No signal.

How often `train`, with default options, writes a signature for a random subset of a cohort: 50
subsets with their true labels, and 100 with shuffled ones.
"""

import numpy as np
import pandas as pd

import scorer
import sigfmt
from benchmarks import harness

TASKS = {
    "Sarcoma subtype": ("paired_sarcoma_mirna_protocols/uniform", "counts", "subtype", [32]),
    "Breast luminal": ("paired_breast_array_rnaseq/agilent", "log2", "luminal", [40, 100]),
    "Crohn's disease": ("microbiome_crohn_counts/counts", "counts", "status", [100, 400]),
}


def written(table, labels, scale, size, seed, *, shuffled):
    random = np.random.default_rng(seed)
    chosen = labels.iloc[random.permutation(len(labels))[:size]]
    given = list(random.permutation(chosen) if shuffled else chosen)
    try:
        return bool(sigfmt.train(table.loc[chosen.index], given, scale=scale))
    except scorer.InputError:
        return False


def measure(_scratch):
    rows = []
    for task, (name, scale, target, sizes) in TASKS.items():
        path = harness.shared(f"cohorts/{name}.tsv.gz")
        table = pd.read_csv(path, sep="\t", index_col=0).T
        labels = pd.read_csv(path.with_name("samples.tsv"), sep="\t", index_col=0)[target].dropna()
        for size in sizes:
            shares = [
                np.mean(
                    [
                        written(table, labels, scale, size, at, shuffled=shuffled)
                        for at in range(count)
                    ]
                )
                for shuffled, count in ((False, 50), (True, 100))
            ]
            rows.append([task, size, *(f"{share:.0%}" for share in shares)])
    return harness.markdown(["Task", "Samples", "True labels", "Shuffled labels"], rows)
