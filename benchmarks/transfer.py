"""Transfer.

Thirty random 60/40 splits of each paired task, pooled over the test samples. A signature is
trained on platform 1 with default options, and calibrated on its training samples. Splits in
which cross-validation finds no signal give no signature, and are counted. Agreement is among the
samples that both platforms call, and stands beside the share of platform 2's samples that get no
call. R's zeroSum is fitted to the same log values at `lambda.min`, has the mean difference of the
training pairs added to its offset, and calls every sample. About 4% of the breast pairs are
swapped at the source. No-calls after calibration, and at a centre that was left out, include the
borderline ones.
"""

import logging
from collections import defaultdict

import numpy as np
import pandas as pd

import scorer
import sigfmt
from benchmarks import harness
from benchmarks.cohorts import sheet, split, table
from benchmarks.harness import markdown

SPLITS = 30


def paired_tasks():
    for task, folder, first, second, scales in [
        ("er", "paired_breast_array_rnaseq", "agilent", "rnaseq", ("log2", "ln")),
        ("luminal", "paired_breast_array_rnaseq", "agilent", "rnaseq", ("log2", "ln")),
        ("hgsc", "paired_ovary_nanostring_lots", "lot1", "lot2", ("counts", "counts")),
        ("subtype", "paired_sarcoma_mirna_protocols", "uniform", "routine", ("counts", "counts")),
    ]:
        tables = [table(f"{folder}/{name}").rename(columns=str.strip) for name in (first, second)]
        yield f"{folder.split('_')[1]} {task}", tables, scales, sheet(folder)[task].dropna()


def in_log2(frame, scale, like):
    if scale != "counts":
        return frame / (np.log(2) if scale == "ln" else 1)
    genes = frame.columns[~frame.columns.str.match("POS_|NEG_")]
    return np.log2(
        frame[genes].div(frame[genes].sum(axis=1), axis=0) * like[genes].sum(axis=1).mean() + 1
    )


def r_agreement(scratch, tables, scales, labels, train):
    for name, frame, scale in zip("ab", tables, scales, strict=True):
        in_log2(frame.loc[labels.index], scale, tables[0].loc[train]).to_csv(
            scratch / name, index=False
        )
    pd.DataFrame({"y": labels == labels.max(), "train": labels.index.isin(train)}).astype(
        int
    ).to_csv(scratch / "y")
    code = f"""setwd('{scratch}'); a <- as.matrix(read.csv('a')); b <- as.matrix(read.csv('b'));
        d <- read.csv('y'); t <- d$train == 1; set.seed(1);
        w <- as.vector(coef(zeroSum(a[t, ], d$y[t], family='binomial', threads=1)));
        s <- a %*% w[-1] + w[1]; u <- b %*% w[-1]; u <- u + mean(s[t] - u[t]);
        cat('\\n', 1 * ((s > 0) == (u > 0))[!t], sep=' ')"""
    return list(
        map(int, harness.output_of(harness.r_script(["zeroSum"], code)).split("\n")[-1].split())
    )


def one_split(figures, tables, scales, labels, seed):
    (first, second), (train, test) = tables, split(labels, seed)
    parent = sigfmt.train(first.loc[train], labels, scale=scales[0])
    home = parent.score(first.loc[test])
    away = parent.score(second.loc[test], scale=scales[1])
    figures["home"] += list(home.status != "ok")
    figures["refused"] += list(away.status != "ok")
    figures["silent"] += list((away.status == "ok") & ((away.score > 0) != (home.score > 0)))

    five = np.random.default_rng(seed).choice(train, 5, replace=False)
    for name, bridge in {"all": train, "five": five}.items():
        try:
            child = sigfmt.calibrate(
                parent, second.loc[bridge], bridge=first.loc[bridge], scale=scales[1], platform="2"
            )
        except scorer.InputError:
            figures[f"{name} failed"].append(1)
            continue
        results = child.score(second.loc[test])
        figures[f"{name} no call"] += list(results.status != "ok")
        figures[f"{name} agree"] += list(
            (results.call == home.call)[(results.status == "ok") & (home.status == "ok")]
        )

    if "ESR1" in parent.features and labels.name == "er":
        for error in (-8, 8):
            spoilt = parent.score(first.loc[test].assign(ESR1=first["ESR1"] + error))
            figures["esr1"] += list(
                (spoilt.status == "ok") & (home.status == "ok") & (spoilt.call != home.call)
            )

    try:
        aware = sigfmt.train(
            first.loc[train],
            labels,
            scale=scales[0],
            paired=second.loc[train],
            paired_scale=scales[1],
        )
    except scorer.InputError:
        figures["paired failed"].append(1)
        return
    for name, signature in {"plain": parent, "paired": aware}.items():
        here, there = (
            signature.score(first.loc[test]).score,
            signature.score(second.loc[test], scale=scales[1]).score,
        )
        figures[f"{name} gap"].append(np.log(1 - np.corrcoef(here, there)[0, 1]))
        figures[f"{name} right"] += list(
            (here > 0) == (labels[test] == signature.pipeline.model.classes[1])
        )
        figures[f"{name} size"].append(len(signature.features))


def paired_tables(scratch):
    checks, calibrations, trainings, gaps, notes = [], [], [], [], []
    for name, tables, scales, labels in paired_tasks():
        figures, made = defaultdict(list), 0
        for seed in range(SPLITS):
            try:
                one_split(figures, tables, scales, labels, seed)
            except scorer.InputError:
                continue
            made += 1
            if harness.has_r("zeroSum"):
                figures["r"] += r_agreement(scratch, tables, scales, labels, split(labels, seed)[0])

        def share(key, figures=figures):
            return f"{np.mean(figures[key]):.1%}" if figures[key] else ""

        checks.append([name, made, share("home"), share("refused"), share("silent")])
        cells = [
            f"{share(f'{n} agree')} ({share(f'{n} no call')}; {len(figures[f'{n} failed'])})"
            for n in ("all", "five")
        ]
        calibrations.append([name, *cells, share("r")])
        gaps.append(np.mean(figures["paired gap"]) - np.mean(figures["plain gap"]))
        sizes = " / ".join(f"{np.median(figures[f'{n} size']):.0f}" for n in ("plain", "paired"))
        trainings.append(
            [
                name,
                f"{np.exp(gaps[-1]):.2f}",
                f"{share('plain right')} / {share('paired right')}",
                sizes,
                len(figures["paired failed"]),
            ]
        )
        if figures["esr1"]:
            notes.append(
                f"Of {len(figures['esr1'])} errors of 8 log2 units in ESR1, "
                f"{sum(figures['esr1'])} changed an ER call."
            )
    trainings.append(["Geometric mean", f"{np.exp(np.mean(gaps)):.2f}", "", "", ""])
    return [
        markdown(
            [
                "Task",
                "Signatures",
                "No call at home",
                "No call on platform 2, uncalibrated",
                "`ok` with a changed call there",
            ],
            checks,
        ),
        *notes,
        markdown(
            [
                "Agreement (no call; calibrations refused)",
                "All bridge samples",
                "Five",
                "R's zeroSum",
            ],
            calibrations,
        ),
        markdown(
            [
                "`--paired`",
                "1 - r, against plain",
                "Accuracy: plain / paired",
                "Median panel",
                "Refused",
            ],
            trainings,
        ),
    ]


def left_out_centres():
    rows = []
    for folder, name in [
        ("csf_proteomics_four_centres", "intensity"),
        ("microbiome_crc_five_studies", "abundance"),
    ]:
        values, labels, codes = table(f"{folder}/{name}"), sheet(folder), []
        for centre in labels["cohort"].dropna().unique():
            inside = labels["cohort"] != centre
            signature = sigfmt.train(values[inside], labels, target="status", scale="linear")
            codes.append([row.code for row in signature.score(values[~inside])])
        judged = [[code is not None for code in own if code != "missing_feature"] for own in codes]
        missing = 1 - sum(map(len, judged)) / sum(map(len, codes))
        each = ", ".join(f"{np.mean(own):.0%}" for own in judged if own)
        rows.append(
            [folder.split("_")[0], f"{np.concatenate(judged).mean():.1%}", each, f"{missing:.1%}"]
        )
    return markdown(
        ["A centre left out", "No call", "By centre", "Set aside for a missing feature"], rows
    )


def vdx_to_nki():
    genes = pd.read_csv(
        harness.shared("cohorts/breast_three_centres/features.tsv"), sep="\t"
    ).dropna()
    labels = sheet("breast_three_centres")["er"].dropna().astype(int)
    vdx, nki = (
        table(f"breast_three_centres/{name}")
        .dropna(axis=1)
        .T.groupby(own.set_index("feature")["symbol"])
        .mean()
        .T
        for name, own in genes.query("cohort != 'expo'").groupby("cohort", sort=False)
    )
    parent = sigfmt.train(vdx[vdx.columns.intersection(nki.columns)], labels, scale="log2")
    right, withheld = [], []
    for seed in range(SPLITS):
        known, test = split(labels[nki.index], seed, 0.4)
        results = sigfmt.calibrate(
            parent, nki.loc[known], labels=labels, scale="log2", platform="nki"
        ).score(nki.loc[test])
        withheld += list(results.status != "ok")
        right += list((results.call == labels[test].astype(str))[results.status == "ok"])
    return (
        f"The vdx ER signature refuses {np.mean(parent.score(nki).status != 'ok'):.0%} of nki. "
        "Calibrated on the labels of "
        f"40% of nki, it is {np.mean(right):.1%} right on the rest, "
        f"with {np.mean(withheld):.1%} no-calls."
    )


def measure(scratch):
    logging.disable(logging.WARNING)
    return "\n\n".join([*paired_tables(scratch), left_out_centres(), vdx_to_nki()])
