"""Damaged files.

Seeded single bit flips, and one truncation in ten, of the demo's signature with quantile
normalisation. Each file is loaded and, unless refused, scores outside patients.
"""

import random
from collections import Counter
from pathlib import Path

import pandas as pd

import scorer
import sigfmt

EXAMPLE = Path(__file__).parents[1] / "examples" / "leukaemia"


def outcomes(signature, frame, scratch, count):
    path, chance, counts = scratch / "damaged.sig.h5", random.Random(0), Counter()
    sigfmt.write(signature, path)
    whole, expected = path.read_bytes(), signature.score(frame)
    for trial in range(count):
        content, place = bytearray(whole), chance.randrange(len(whole))
        content[place] ^= 1 << chance.randrange(8)
        path.write_bytes(content if trial % 10 else whole[:place])
        try:
            same = scorer.load(path).score(frame) == expected
        except scorer.SignatureError:
            counts["refused"] += 1
        else:
            counts["same results" if same else "OTHER RESULTS"] += 1
    return counts


def measure(scratch):
    data, labels = EXAMPLE / "training.tsv", EXAMPLE / "training_labels.tsv"
    signature = sigfmt.train(data, labels, target="bcr_abl", scale="log2", normalize="quantile")
    counts = outcomes(
        signature, pd.read_csv(EXAMPLE / "outside.tsv", sep="\t", index_col=0).T, scratch, 10_000
    )
    return (
        "Of 10,000 files: "
        + "; ".join(f"{what}, {count:,}" for what, count in counts.items())
        + "."
    )
