"""Cuts the example out of the whole cohort: python make_subset.py FOLDER_OF_THE_COHORT"""

import sys
from pathlib import Path

import pandas as pd

cohort, here = Path(sys.argv[1]), Path(__file__).parent
text = pd.read_csv(cohort / "hgu95av2.tsv.gz", sep="\t", index_col=0, dtype=str)
labels = pd.read_csv(cohort / "samples.tsv", sep="\t", dtype=str).set_index("sample")

outside = text.columns[3::4]
training = text.columns.drop(outside)
# Neither the labels nor the outside patients have a say in which features are kept.
most_variable = text[training].astype(float).var(axis=1).nlargest(800).index.sort_values()
for name, samples in {"training": training, "outside": outside}.items():
    text.loc[most_variable, samples].to_csv(here / f"{name}.tsv", sep="\t")
    part = labels.loc[samples].rename_axis("sample")
    part.to_csv(here / f"{name}_labels.tsv", sep="\t", na_rep="NA")
