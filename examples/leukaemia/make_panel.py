"""Simulates a counting panel from the example's arrays: python make_panel.py"""

from pathlib import Path

import numpy as np
import pandas as pd

here, random = Path(__file__).parent, np.random.default_rng(0)
training, outside = (
    pd.read_csv(here / f"{name}.tsv", sep="\t", index_col=0) for name in ("training", "outside")
)
affinities = random.normal(0, 1.5, (len(training), 1))
for name, logs in {"bridge": training.iloc[:, ::8], "outside": outside}.items():
    depths = random.normal(2, 0.7, logs.shape[1])
    means = 2 ** (logs + affinities + depths + random.normal(0, 0.2, logs.shape))
    counts = pd.DataFrame(random.poisson(means), logs.index, logs.columns)
    counts.to_csv(here / f"panel_{name}.tsv", sep="\t")
