"""Cuts the example out of the whole data: python make_subset.py FOLDER_OF_THE_COHORT"""

import sys
from pathlib import Path

import pandas as pd

cohort, here = Path(sys.argv[1]), Path(__file__).parent
counts, ct = (
    pd.read_csv(cohort / f"{name}.tsv.gz", sep="\t", index_col=0, dtype=str)
    for name in ("rnaseq_counts", "qpcr_ct")
)
labels = pd.read_csv(cohort / "samples.tsv", sep="\t", dtype=str, index_col="sample")


def save(table, name):
    table.to_csv(here / name, sep="\t", na_rep="NA")


# No label has a say in which genes or patients are kept.
genes = ct.index.intersection(counts.index)
save(counts.loc[genes.union(counts.index[::60])], "rnaseq_counts.tsv")
save(labels.loc[counts.columns, ["study", "tb"]].rename_axis("sample"), "rnaseq_labels.tsv")
(here / "qpcr_genes.txt").write_text("".join(f"{gene}\n" for gene in genes))

calibration = ct.columns[::6][:30]
patients = ct.columns.drop(calibration)
save(ct.loc[genes, calibration], "qpcr_calibration.tsv")
save(ct.loc[genes, patients], "qpcr_patients.tsv")
save(labels.loc[ct.columns, ["tb"]].rename_axis("sample"), "qpcr_labels.tsv")

# One run, as a lab would have it. Its tubes, its blank and its roles are made up.
chosen = patients[::25]
tubes = [f"tube{at}" for at in range(1, len(chosen) + 1)]
run = ct.loc[genes, chosen].set_axis(tubes, axis=1).assign(water=None)
save(run.fillna("Undetermined"), "run.tsv")
sheet = pd.DataFrame({"sample": [*chosen, "water"], "run": "R1", "role": "patient"}, run.columns)
sheet.loc["water", "role"] = "blank"
sheet.loc[tubes[-1], ["role", "expected"]] = "positive", labels.loc[chosen[-1], "tb"]
sheet.rename_axis("column").to_csv(here / "run_sheet.csv")
