"""The public cohorts in ../shared/data, each as one task on a log2 scale."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import harness


class Cohort(NamedTuple):
    table: str
    scale: str
    target: str | None  # None where there are no labels, and a made-up score stands in
    other: str | None = None  # a table of another technology, with the same IDs


COHORTS = {
    "PAM50": Cohort("breast_pam50_rnaseq/rnaseq", "log2", "pam50"),
    "Breast vdx": Cohort("breast_three_centres/vdx", "log2", "er"),
    "Breast expo": Cohort("breast_three_centres/expo", "log2", "er"),
    "Breast nki": Cohort("breast_three_centres/nki", "log2", "er"),
    "Breast Agilent": Cohort("paired_breast_array_rnaseq/agilent", "log2", "luminal", "rnaseq"),
    "Breast RNA-seq": Cohort("paired_breast_array_rnaseq/rnaseq", "ln", "luminal", "agilent"),
    "Colorectal nCounter": Cohort("colorectal_rnaseq_nanostring/nanostring", "counts", "cms"),
    "Colorectal RNA-seq": Cohort("colorectal_rnaseq_nanostring/tcga_counts", "counts", "msi"),
    "CSF proteins": Cohort("csf_proteomics_four_centres/intensity", "linear", "status"),
    "Leukaemia": Cohort("leukaemia_all/hgu95av2", "log2", "bcr_abl"),
    "Microbiome, cancer": Cohort("microbiome_crc_five_studies/abundance", "linear", "status"),
    "Microbiome, Crohn's": Cohort("microbiome_crohn_counts/counts", "counts", "status"),
    "NCI-60": Cohort("mispaired_nci60_two_arrays/u133a", "log2", "lineage", "u133plus2"),
    "Ovary survival": Cohort("ovary_survival_three_studies/development", "log2", None, "outside"),
    "Ovary nCounter": Cohort("paired_ovary_nanostring_lots/lot1", "counts", "hgsc"),
    "Glioblastoma": Cohort("paired_gbm_four_platforms/u133a", "log2", None, "rnaseq"),
    "Sarcoma miRNA": Cohort("paired_sarcoma_mirna_protocols/uniform", "counts", "subtype"),
    "Tuberculosis RNA-seq": Cohort("tuberculosis_many_studies/rnaseq_counts", "counts", "tb"),
    "Tuberculosis qPCR": Cohort("tuberculosis_many_studies/qpcr_ct", "ct", "tb"),
    "Tuberculosis array": Cohort("tuberculosis_many_studies/array_GSE19439", "log2", "tb"),
}


def table(name):
    """Samples x features."""
    return pd.read_csv(harness.shared(f"cohorts/{name}.tsv.gz"), sep="\t", index_col=0).T


def sheet(folder):
    path = harness.shared(f"cohorts/{folder}/samples.tsv")
    return pd.read_csv(path, sep="\t", index_col=0, dtype={"sample": str})


def split(labels, seed, share=0.6):
    train = labels.groupby(labels).sample(frac=share, random_state=seed).index
    return train, labels.index.difference(train)


@cache
def logged(name):
    """The complete features as a lab would log them, and the labels."""
    cohort = COHORTS[name]
    values = table(cohort.table).dropna(axis=1).rename(columns=lambda one: str(one).strip())
    values = values.loc[:, ~values.columns.duplicated() & ~values.columns.str.match("POS_|NEG_")]
    if cohort.scale == "counts":
        totals = values.sum(axis=1)
        values = np.log2(values.div(totals / totals.median(), axis=0) + 1)
    elif cohort.scale == "linear":
        floor = values[values > 0].min().median() / 2 if (values == 0).any(axis=None) else 0
        values = np.log2(values + floor)
    elif cohort.scale != "log2":
        values = values / np.log(2) if cohort.scale == "ln" else 40 - values
    if cohort.target is None:
        spread = values.std().nlargest(10).index
        score = values[spread] @ np.resize([1, -1], 10)
        return values, (score > score.median()).astype(str)
    labels = sheet(cohort.table.split("/")[0])[cohort.target].reindex(values.index).dropna()
    labels = labels.replace({"MSIL": "MSS"}).astype(str)
    labels = labels[labels.map(labels.value_counts()) >= 10]
    return values.loc[labels.index], labels
