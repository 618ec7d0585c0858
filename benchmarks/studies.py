"""The tuberculosis studies and the transfer tasks, as the benchmarks of new sites share them."""

from functools import cache

import pandas as pd

from benchmarks import harness
from benchmarks.cohorts import sheet, split, table

TB = "tuberculosis_many_studies"


@cache
def tuberculosis():
    counts = table(f"{TB}/rnaseq_counts")
    return counts, sheet(TB).loc[counts.index, ["tb", "study"]]


@cache
def breast_by_gene():
    genes = pd.read_csv(harness.shared("cohorts/breast_three_centres/features.tsv"), sep="\t")
    return {
        name: table(f"breast_three_centres/{name}")
        .dropna(axis=1)
        .T.groupby(own.set_index("feature")["symbol"])
        .mean()
        .T
        for name, own in genes.dropna().groupby("cohort")
    }


def transfer_tasks(seed):
    """Each has a name; training data, its scale and labels; and the same of a new site."""
    folder = "paired_breast_array_rnaseq"
    for target in ("er", "luminal"):
        labels = sheet(folder)[target].dropna()
        train, test = split(labels, seed, 0.5)
        first, second = table(f"{folder}/agilent").loc[train], table(f"{folder}/rnaseq").loc[test]
        yield f"Breast {target}", (first, "log2", labels[train]), (second, "ln", labels[test])
    breast, er = (
        breast_by_gene(),
        sheet("breast_three_centres")["er"].dropna().astype(int).astype(str),
    )
    for source in ("vdx", "expo"):
        genes = breast[source].columns.intersection(breast["nki"].columns)
        first, second = (
            breast[one].loc[er.index.intersection(breast[one].index), genes]
            for one in (source, "nki")
        )
        yield (
            f"{source} to nki",
            (first, "log2", er[first.index]),
            (second, "log10", er[second.index]),
        )
    (counts, labels), array = tuberculosis(), table(f"{TB}/array_GSE19439")
    genes = counts.columns.intersection(array.columns)
    yield (
        "Tuberculosis to GSE19439",
        (counts[genes], "counts", labels),
        (array[genes], "log2", sheet(TB)["tb"][array.index]),
    )
