"""PAM50 under cohort centring.

PAM50's usual code centres each gene on the cohort at hand. A recipe freezes the medians of the
authors' example instead. Each row draws 200 cohorts of 30 from the example's 101 complete samples,
of which 80% have one subtype; a rare subtype's samples then repeat. It counts the calls that differ
from the authors' own.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

import sigfmt
from benchmarks.harness import markdown, shared

RECIPE = """
name = "PAM50"
scale = "log2"

[formula.centred]
of = "pam50_centroids.txt"
minus = "cohort median"

[formula.subtype]
spearman = "centred"
with = "pam50_centroids.txt"

[formula.ror]
sum.subtype = { Basal = 0.04210193, Her2 = 0.12466938, LumA = -0.35235561, LumB = 0.14213283 }
minus = -0.35
divided_by = 0.85
times = 100

[output.subtype]
calls = "largest"

[output.ror]
"""
COHORTS, SIZE, ALIKE = 200, 30, 24


def pam50(folder: Path, scratch: Path, **options):
    """The signature, the example as samples x genes, and the authors' results."""
    shutil.copy(folder / "pam50_centroids.txt", scratch)
    (scratch / "pam50.toml").write_text(RECIPE)
    data = folder / "pam50_example_input.txt"
    signature = sigfmt.import_weights(scratch / "pam50.toml", reference=data, **options)
    values, theirs = (
        pd.read_csv(path, sep="\t", index_col=0)
        for path in (data, folder / "pam50_example_scores.txt")
    )
    return signature, values.drop("T").T, theirs


def centred_on_itself(cohort, centroids):
    ranks = rankdata((cohort - cohort.median())[centroids.index], axis=1)
    likeness = np.corrcoef(ranks, rankdata(centroids, axis=0).T)[: len(cohort), len(cohort) :]
    return centroids.columns[likeness.argmax(axis=1)]


def measure(scratch: Path) -> str:
    folder, random = shared("cohorts/signatures"), np.random.default_rng(0)
    signature, values, theirs = pam50(folder, scratch)
    centroids = pd.read_csv(folder / "pam50_centroids.txt", sep="\t", index_col=0)
    calls, rows = theirs["Call"][values.dropna().index], []
    for subtype in ("LumA", "LumB", "Basal", "Her2"):
        counts = np.zeros(3)
        for _ in range(COHORTS):
            own, others = calls.index[calls == subtype], calls.index[calls != subtype]
            names = [
                *random.choice(own, ALIKE, len(own) < ALIKE),
                *random.choice(others, SIZE - ALIKE, False),
            ]
            cohort, truth = values.loc[names].reset_index(drop=True), calls[names].to_numpy()
            ours = signature.score(cohort)
            called = ours.status == "ok"
            usual = centred_on_itself(cohort, centroids) != truth
            counts += usual.sum(), (called & (ours.call != truth)).sum(), (~called).sum()
        rows.append([subtype, *(f"{one / COHORTS / SIZE:.1%}" for one in counts)])
    return markdown(
        [
            "Mostly",
            "Changed by cohort centring",
            "Changed with the recipe",
            "Withheld with the recipe",
        ],
        rows,
    )
