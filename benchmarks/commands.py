"""Every command.

Each command, start-up included, and its Python call in a running process, on simulated log2 tables
with two classes. The small one is 100 samples x 2,000 features, and the large one 1,000 x 20,000, a
hundred times as many values. Large jobs are timed once. `consistency` makes 20 draws with PAM and
quantile normalisation, and `--study` has four studies.
"""

import numpy as np
import pandas as pd

import scorer
import sigfmt
from benchmarks.harness import SIGFMT, markdown, time_call, time_command

SIZES = {"Small": (100, 2000), "Large": (1000, 20_000)}


def write_cohort(folder, samples, features):
    """A table, the same on a second platform, new samples, their labels, and some weights."""
    random, ill = np.random.default_rng(0), np.arange(samples) % 2
    values = random.normal(8, 2, features) + (noise := random.normal(0, 0.7, (samples, features)))
    values[:, :20] += np.outer(ill, random.normal(0, 0.6, 20))
    frame = pd.DataFrame(values).add_prefix("gene").add_prefix("s", axis=0)
    other = frame + random.normal(0, 1, features) + random.normal(0, 0.2, values.shape)
    new = frame - noise + random.normal(0, 0.7, values.shape)
    for name, table in {"a": frame, "b": other, "c": new}.items():
        table.T.round(3).to_csv(folder / f"{name}.tsv", sep="\t", index_label="feature")
    labels = pd.DataFrame({"ill": ill, "batch": np.arange(samples) // 2 % 4}, frame.index)
    labels.to_csv(folder / "labels.csv", index_label="sample")
    (folder / "weights.csv").write_text("feature,weight\ngene0,1\ngene1,-1\n")


def jobs(folder):
    """By command: its arguments, and the Python call that does the same."""
    names = ("a.tsv", "b.tsv", "labels.csv", "weights.csv", "a.h5", "out")
    a, b, labels, weights, sig, out = (folder / name for name in names)
    told, made = ["--labels", labels, "--target", "ill"], ["--scale", "log2", "-o", out, "--force"]
    sigfmt.write(sigfmt.train(a, labels, target="ill", scale="log2"), sig, force=True)
    page, new = folder / "page.html", folder / "c.tsv"
    draws = {"scale": "log2", "normalize": "quantile", "method": "pam", "draws": 20}
    return {
        "train": ([a, *told, *made], lambda: sigfmt.train(a, labels, target="ill", scale="log2")),
        "train --study batch": (
            [a, *told, *made],
            lambda: sigfmt.train(a, labels, target="ill", scale="log2", study="batch"),
        ),
        "import": (
            [weights, "--reference", a, *made],
            lambda: sigfmt.import_weights(weights, reference=a, scale="log2"),
        ),
        "calibrate": (
            [sig, b, "--platform", "B", "--bridge", a, *made],
            lambda: sigfmt.calibrate(sig, b, platform="B", bridge=a, scale="log2"),
        ),
        "calibrate --unlabelled": (
            [sig, b, "--platform", "B", *made],
            lambda: sigfmt.calibrate(sig, b, platform="B", unlabelled=True, scale="log2"),
        ),
        "evaluate": ([sig, a, *told], lambda: sigfmt.evaluate(sig, a, labels, target="ill")),
        "compare": (
            [a, b, "--report", page],
            lambda: sigfmt.comparison_report(sigfmt.compare(a, b)),
        ),
        "consistency": (
            [a, *told, *(f"--{name}={value}" for name, value in draws.items())],
            lambda: sigfmt.consistency(a, labels, target="ill", **draws),
        ),
        "report": ([sig, a], lambda: sigfmt.report(sig, a)),
        "report --target ill": (
            [sig, a, "--labels", labels],
            lambda: sigfmt.report(sig, a, labels=labels, target="ill"),
        ),
        "cutoffs --sensitivity 0.9": (
            [sig, new, *told, *made[2:]],
            lambda: sigfmt.cutoffs(sig, new, labels, target="ill", sensitivity=0.9),
        ),
        "verify --against": (
            [a, sig, a],
            lambda: scorer.load(sig).verify_against(a, a),
        ),
        "score": ([sig, a], lambda: scorer.load(sig).score_files(a)),
        "verify": ([sig, a], lambda: scorer.load(sig).verify(a)),
        "normalize": ([sig, a], lambda: scorer.load(sig).normalize_files(a)),
        "validate": ([sig], lambda: scorer.validate(sig)),
        "inspect": ([sig], lambda: scorer.load(sig).manifest),
    }


def measure(scratch):
    rows = {}
    for size, repeats in zip(SIZES.values(), (3, 1), strict=True):
        write_cohort(scratch, *size)
        for name, (arguments, call) in jobs(scratch).items():
            rows.setdefault(name, [f"`{name}`"]).extend(
                [
                    time_command(*SIGFMT, *name.split(), *arguments, repeats=repeats),
                    time_call(call, repeats),
                ]
            )
    header = [f"{size} {way}" for size in SIZES for way in ("command", "call")]
    return markdown(["", *header], rows.values())
