"""Embedding.

The demo's signature, with 24 weights and 508 features for its checks. Start-up is the median of 21
runs of `sigscore score` on one sample, each beside a run of
`python -c "import numpy, h5py, click, jsonschema"`; the array has its own signature, with RMA.
In a running process, a call on one sample includes matching IDs, all checks, and the probabilities.
R's `predict` checks nothing; it is timed on `cv.glmnet` at `lambda.min`, and on a fit with that one
lambda. The 100,000 samples are the outside patients with added noise, timed once. R reads them with
`fread`, and takes a matrix product.
"""

import sys
from statistics import median

import numpy as np
import pandas as pd

import sigfmt
from benchmarks import harness
from benchmarks.harness import SIGSCORE, Cost, time_call, time_command

EXAMPLE = harness.ROOT / "examples" / "leukaemia"
LABELS = EXAMPLE / "training_labels.tsv"
CALLS = 2000


def start_up(scratch, outside):
    whole = pd.read_csv(harness.shared("cohorts/leukaemia_all/hgu95av2.tsv.gz"), sep="\t")
    outside.T.iloc[:, :1].to_csv(scratch / "small.tsv", sep="\t")
    whole.iloc[:, :2].to_csv(scratch / "whole.tsv", sep="\t", index=False)
    sheet = harness.shared("affymetrix/GSE177477/samples.tsv")
    layout = harness.shared("affymetrix/layouts/Clariom_S_Human.layout.tsv.gz")
    arrays = sorted(sheet.with_name("cel").iterdir())
    chip = sigfmt.train(arrays, sheet, target="group", id_column="file", layout=layout)
    sigfmt.write(chip, scratch / "chip.h5")
    jobs = {
        "A table of 800 features": [scratch / "demo.h5", scratch / "small.tsv"],
        "A table of 12,625 features": [scratch / "demo.h5", scratch / "whole.tsv"],
        "A gzipped Clariom S array": [scratch / "chip.h5", arrays[0]],
    }
    imports, rows = [sys.executable, "-c", "import numpy, h5py, click, jsonschema"], []
    for job, files in jobs.items():
        commands = ([*SIGSCORE, "score", *files], imports)
        runs = [[time_command(*one, repeats=1).seconds for one in commands] for _ in range(21)]
        ours, bare = map(median, zip(*runs, strict=True))
        rows.append([job, Cost(ours), Cost(bare), f"{ours / bare:.2f}"])
    return harness.markdown(["One sample", "`sigscore score`", "The imports", "Ratio"], rows)


def in_process(signature, outside):
    def each(cost):
        return cost and Cost(cost.seconds / CALLS)

    def ours(*arguments, **options):
        def calls():
            for _ in range(CALLS):
                assert signature.score(*arguments, **options)[0].probabilities

        return each(time_call(calls, repeats=7))

    setup = f"""x <- t(as.matrix(read.delim('{EXAMPLE}/training.tsv', row.names=1)));
        y <- read.delim('{LABELS}')$bcr_abl; new <- x[1, , drop=FALSE];
        path <- cv.glmnet(x, y, family='binomial');
        one <- glmnet(x, y, family='binomial', lambda=path$lambda.min)"""
    peers = {"`cv.glmnet`": "path, new, s='lambda.min'", "one lambda": "one, new"}
    inputs = {
        "An array": ours(outside.to_numpy()[0].copy(), features=list(outside.columns)),
        "A DataFrame": ours(outside[:1].copy()),
    }
    rows = []
    for peer, arguments in peers.items():
        loop = f"for (i in 1:{CALLS}) predict({arguments}, type='response')"
        theirs = each(harness.time_r_call(["glmnet"], setup, loop, repeats=7))
        rows += [(f"{name}, against {peer}", cost, theirs) for name, cost in inputs.items()]
    return harness.comparison("R", rows)


def many(scratch, signature, outside):
    random, rows = np.random.default_rng(0), []
    values = np.tile(outside, (3125, 1))
    values = (values + random.normal(0, 0.1, values.shape)).round(4)
    names = [f"s{at}" for at in range(len(values))]
    alone = [signature.score(row, features=outside.columns)[0].score for row in values]
    pd.Series(signature.weights, signature.features).to_csv(scratch / "w.csv", header=False)
    for count in (10_000, 100_000):
        for layout, (left, top, table, product) in {
            "in columns": (
                outside.columns,
                names[:count],
                values[:count].T,
                "t(d[match(w$V1, d[[1]]), -1])",
            ),
            "in rows": (
                names[:count],
                outside.columns,
                values[:count],
                "as.matrix(d[, w$V1, with=FALSE])",
            ),
        }.items():
            with (scratch / "many.tsv").open("w") as stream:
                print("id", *top, sep="\t", file=stream)
                template = "%s" + "\t%.4f" * len(top) + "\n"
                stream.writelines(
                    template % (name, *row.tolist()) for name, row in zip(left, table, strict=True)
                )
            files = [scratch / "demo.h5", scratch / "many.tsv", "-o", scratch / "results.tsv"]
            cost = time_command(*SIGSCORE, "score", *files, repeats=1)
            scored = pd.read_csv(scratch / "results.tsv", sep="\t", float_precision="round_trip")
            if scored["score"].tolist() != alone[:count]:
                raise RuntimeError("the scores differ from those of the samples alone")
            code = f"""setDTthreads(1); d <- fread('{scratch}/many.tsv');
                w <- fread('{scratch}/w.csv', header=FALSE);
                fwrite(data.table({product} %*% w$V2))"""
            rows.append(
                (
                    f"{count:,} samples {layout}",
                    cost,
                    harness.time_r_command(["data.table"], code, 1),
                )
            )
    cost = time_call(lambda: signature.score(values, features=outside.columns), repeats=1)
    table = harness.comparison("R", [*rows, ("100,000 samples in memory, `score`", cost, None)])
    return f"{table}\n\nEvery score from the files equals, bit for bit, that of the sample alone."


def measure(scratch):
    signature = sigfmt.train(EXAMPLE / "training.tsv", LABELS, target="bcr_abl", scale="log2")
    sigfmt.write(signature, scratch / "demo.h5")
    outside = pd.read_csv(EXAMPLE / "outside.tsv", sep="\t", index_col=0).T
    parts = (
        start_up(scratch, outside),
        in_process(signature, outside),
        many(scratch, signature, outside),
    )
    return "\n\n".join(parts)
