"""Writes the cases that are not yet kept, into the folder of the present format version."""

import gzip
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import scorer
import sigfmt
from scorer.container.manifest import FORMAT_VERSION
from sigfmt.export.manifest import assemble, description_of
from tests import instruments
from tests.helpers import made_up, save

FOLDER = Path(__file__).parent / f"format{FORMAT_VERSION}"
FEATURES = 60
GENES = {f"Gene{at:03}": f"Merged{at % 30}" for at in range(FEATURES)}
ORIGIN = {
    "organism": "Homo sapiens",
    "specimen": "blood",
    "accessions": ["X1"],
    "doi": "10.1000/182",
}
DESCRIBED = {
    "about": sigfmt.About(time_unit="years", **ORIGIN),
    "annotation": "made up",
    "value_unit": "TPM",
}
# By case: the scale, and the options of `train`.
TABLES = {
    "zero_sum": ("log2", {"aliases": {"Gene000": "Old0"}, "max_missing": 1}),
    "zero_sum_zones": ("ln", {"target": "level", "cutoffs": [-1, 1], "calls": list("abc")}),
    "zero_sum_classes": ("counts", {"target": "kind"}),
    "zero_sum_cox": ("log2", {"target": "time", "event": "event", "covariates": ["age", "sex"]}),
    "lasso": ("linear", {"method": "lasso", "normalize": "quantile"}),
    "filtered_ols": ("log10", {"method": "filtered-ols", "target": "level"}),
    "pam": ("counts", {"method": "pam", "housekeeping": ["Gene030", "Gene031"]}),
    "svm": ("linear", {"method": "svm", "target": "kind", "normalize": "vsn"}),
    "described": ("linear", DESCRIBED | {"target": "time", "event": "event"}),
    "zero_sum_aims": ("log2", {"sensitivity": 0.9, "specificity": 0.9}),
    "genes_summed": ("counts", {"gene_map": GENES}),
    "genes_averaged": ("log2", {"gene_map": GENES}),
}
ARRAYS = {"rma": "zero-sum", "vsn-rma": "pam", "mas5": "svm"}


RECIPES = {
    "affine": """
        formula.first = { sum = { Gene000 = 1, Gene001 = -1 }, minus = "cohort median" }
        formula.second = { mean = ["Gene002", "Gene003"], divided_by = "cohort sd" }
        output.first = { unit = "log2", calls = "low < 0 <= high" }
        output.second.calls = "few <= 20 < many"
        """,
    "curve": """
        formula.gap = { sum = { Gene000 = 1, Gene001 = -1 }, at_least = -4 }
        formula.chance.logistic = "gap"
        formula.spread.square = "chance"
        output.chance.calls = "well < 0.2 <= ill"
        output.spread = {}
        example = [{ values = { Gene000 = 5, Gene001 = 5 }, expect.chance = 0.5 }]
        """,
    "rank": """
        formula.z = { of = ["Gene000", "Gene001", "Gene002", "Gene003"], minus = "cohort mean" }
        formula.ranks.rank = "z"
        formula.up.sum = ["ranks.Gene000", "ranks.Gene002"]
        output.up.calls = "well <= 5 < ill"
        """,
    "unit_length": """
        formula.z = { of = ["Gene000", "Gene001", "Gene002", "Gene003"], minus = "cohort mean" }
        formula.far.pearson = "z"
        formula.far.with = { ill = ["Gene000", "Gene002"], well = ["Gene001", "Gene003"] }
        formula.far.times = -1
        output.far.calls = "smallest"
        """,
}


def cohort(scale, samples=60, seed=0, features=FEATURES):
    frame, labels = made_up(scale, samples, features, seed)
    random = np.random.default_rng(seed)
    return frame, labels.assign(
        kind=np.array(["low", "middle", "high"])[np.digitize(labels["level"], [-1.5, 1.5])],
        time=np.exp(-labels["level"] / 2) * random.exponential(size=samples),
        event=1 * (random.random(samples) < 0.8),
        age=random.integers(40, 80, samples),
        sex=random.choice(["f", "m"], samples),
    )


def new_samples(scale):
    """Sound ones, and one each with a gap, a wild value, no variety and a foreign profile."""
    frame, labels = cohort(scale, 10, seed=1)
    frame.iloc[6, 0], frame.iloc[7, 1] = np.nan, frame.iloc[7].min()
    frame.iloc[8], frame.iloc[9] = 5, frame.iloc[9].to_numpy()[::-1]
    if not (path := FOLDER / f"{scale}.tsv").exists():
        save(frame.round(4), path)
    if not (FOLDER / "clinical.tsv").exists():
        labels[["age", "sex"]].to_csv(FOLDER / "clinical.tsv", sep="\t")
    return path.name


def keep(name, signature, data, **options):
    if (path := FOLDER / f"{name}.sig.h5").exists():
        return
    sigfmt.write(signature, path)
    clinical = {"covariates": FOLDER / options["covariates"]} if "covariates" in options else {}
    results = signature.score_files(FOLDER / data, **options | clinical)
    rows = [
        [row.sample, row.status, row.call, row.code, row.scores, row.probabilities]
        + [row.further_calls] * bool(results.call_columns)
        for row in results
    ]
    head = json.dumps({"digest": signature.digest, "data": data, "options": options})[:-1]
    body = ",\n".join(map(json.dumps, rows))
    (FOLDER / f"{name}.json").write_text(f'{head}, "results": [\n{body}\n]}}\n')


def keep_tables():
    for name, (scale, options) in TABLES.items():
        signature = sigfmt.train(*cohort(scale), **{"target": "state", "scale": scale} | options)
        clinical = {"covariates": "clinical.tsv"} if "covariates" in options else {}
        keep(name, signature, new_samples(scale), **clinical)
    logs, labels = cohort("log2")
    parent = sigfmt.train(logs, labels, target="state", scale="log2")
    counts = cohort("counts")[0][:12]
    child = sigfmt.calibrate(parent, counts, scale="counts", platform="panel", bridge=logs)
    keep("calibrated", child, new_samples("counts"))
    keep(
        "median_ratio",
        sigfmt.train(*cohort("counts"), target="state", scale="counts"),
        "counts.tsv",
    )
    lacking = counts.drop(columns="Gene004")
    child = sigfmt.calibrate(parent, lacking, scale="counts", platform="panel", bridge=logs)
    keep("predicted", child, "counts.tsv")
    weights = {"Gene000": 0.5, "Gene001": -0.75, "Gene002": 0.25}
    keep("imported", sigfmt.import_weights(weights, scale="log2"), "log2.tsv", platform="any")
    limits = ["ct <= 36", "mean(Gene010,Gene011) <= 30", "-20 <= score <= 20"]
    child = sigfmt.calibrate(
        parent, cohort("ct")[0], scale="ct", platform="qPCR", bridge=logs, limits=limits
    )
    keep("qpcr", child, new_samples("ct"))


def keep_recipes(scratch):
    for name, formula in RECIPES.items():
        (recipe := scratch / "a.toml").write_text(f'scale = "log2"\n{formula}')
        keep(name, sigfmt.import_weights(recipe, reference=cohort("log2")[0]), "log2.tsv")
    (logs, labels), limits = cohort("log2"), ["0 <= value <= 20"]
    plain = sigfmt.train(logs, labels, target="level", scale="value", limits=limits)
    keep("value", plain, "log2.tsv")


def keep_arrays(scratch):
    if not (FOLDER / "scan.CEL.gz").exists():
        scan = instruments.binary_cel(instruments.scan(100, 1))
        (FOLDER / "scan.CEL.gz").write_bytes(gzip.compress(scan, mtime=0))
    files = [scratch / f"p{at}.CEL" for at in range(18)]
    for at, file in enumerate(files):
        file.write_bytes(instruments.binary_cel(instruments.scan(at, at % 2)))
    (scratch / "toy.cdf").write_bytes(instruments.text_cdf())
    labels = {f"p{at}": "ab"[at % 2] for at in range(18)}
    for normalize, method in ARRAYS.items():
        options = {"layout": scratch / "toy.cdf", "normalize": normalize, "method": method}
        keep(normalize, sigfmt.train(files, labels, **options), "scan.CEL.gz")


def keep_rare_fields():
    """Those that a writer omits for most data."""

    def changed(signature, **parts):
        own = {key: replace(getattr(signature.pipeline, key), **one) for key, one in parts.items()}
        pipeline = replace(signature.pipeline, **own)
        return assemble(pipeline, signature.self_test, description_of(signature))

    options = {"target": "level", "scale": "log2", "covariates": ["age"]}
    signature = sigfmt.train(*cohort("log2"), **options)
    marks = np.arange(len(signature.pipeline.fingerprint.positions), dtype=np.uint8) % 2
    signature = changed(
        signature,
        model={"names": ("level",), "units": ("points",)},
        fingerprint={"never_zero": marks, "scale_odds": 2.5},
        limits={"lane": replace(signature.pipeline.limits.lane, codesets=("Toy",))},
    )
    keep("rare_fields", signature, "log2.tsv", covariates="clinical.tsv")
    signature = scorer.load(FOLDER / "rma.sig.h5")
    renamed = {"chip_type": "Other", "chip_synonyms": (signature.pipeline.input.chip_type,)}
    keep("chip_synonyms", changed(signature, input=renamed), "scan.CEL.gz")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    keep_tables()
    with tempfile.TemporaryDirectory() as scratch:
        keep_recipes(Path(scratch))
        keep_arrays(Path(scratch))
    keep_rare_fields()
