"""New sites.

Counts are right / wrong / withheld. glmnet is `cv.glmnet` at `lambda.min` on log2 values, with
counts per million, and with each study or site centred on its own mean. It calls every sample.

The first table leaves each tuberculosis study out. The second calibrates on 30 unlabelled samples
that are 10% to 90% positive, or as many as the site allows, and scores the whole site, for three
signatures and two draws of each mix. It gives balanced accuracy by the side of the score, beside
that of the best offset in hindsight. The third has ten 60/40 splits of each paired task, and counts
a call as right if it is the parent's on the home platform. The limits of `--unlabelled` were chosen
on these same cohorts, mostly with other seeds, so the first two tables flatter it somewhat. A
refused calibration is left out of the second table's means, and counts as withheld in the third.
"""

import logging
from collections import Counter, defaultdict

import numpy as np

import scorer
import sigfmt
from benchmarks import harness
from benchmarks.cohorts import sheet, split, table
from benchmarks.harness import markdown
from benchmarks.studies import TB, transfer_tasks, tuberculosis
from benchmarks.transfer import paired_tasks
from sigfmt.stats.metrics import auc, concordance

MIXES = (0.1, 0.3, 0.5, 0.7, 0.9)


def in_log2(frame, scale):
    if scale == "counts":
        return np.log2(1e6 * frame.div(frame.sum(axis=1), axis=0) + 1)
    return frame / {"log2": 1, "ln": np.log(2), "log10": np.log10(2)}[scale]


def glmnet(scratch, centred, positive):
    """A function from centred values to scores, or None without R."""
    if not harness.has_r("glmnet"):
        return None
    np.column_stack([positive, centred]).T.tofile(scratch / "xy")
    code = f"""m <- matrix(readBin('{scratch}/xy', 'double', 1e8), {len(centred)}); set.seed(1);
        fit <- cv.glmnet(m[, -1], m[, 1], family='binomial');
        cat('\\n', as.vector(coef(fit, s='lambda.min')))"""
    printed = harness.output_of(harness.r_script(["glmnet"], code)).split("\n")[-1]
    offset, *weights = map(float, printed.split())
    return lambda values: values.to_numpy() @ weights + offset


def verdicts(scores, called, positive):
    right = (scores > 0) == np.asarray(positive)
    return np.array([(called & right).sum(), (called & ~right).sum(), (~called).sum()])


def counted(counts):
    return " / ".join(map(str, counts)) if np.ndim(counts) else ""


def studies_left_out(scratch):
    (counts, labels), rows, stored, sides = tuberculosis(), {}, [], Counter()
    logs = in_log2(counts, "counts")
    centred, positive = (
        logs - logs.groupby(labels["study"]).transform("mean"),
        labels["tb"] == "yes",
    )
    for study in sorted(labels["study"].unique()):
        new = labels["study"] == study
        parent = sigfmt.train(counts[~new], labels, target="tb", scale="counts")
        child = sigfmt.calibrate(
            parent, counts[new], scale="counts", platform=study, unlabelled=True
        )
        stored += [parent.manifest["performance"]["metrics"]["accuracy"]] * new.sum()
        rows[study] = []
        for kind, signature in {"parent": parent, "child": child}.items():
            results = signature.score(counts[new])
            sides[kind] += ((results.score > 0) == positive[new]).sum()
            rows[study].append(verdicts(results.score, results.status == "ok", positive[new]))
        peer = glmnet(scratch, centred[~new], positive[~new])
        rows[study].append(
            verdicts(peer(centred[new]), np.ones(new.sum(), bool), positive[new]) if peer else 0
        )
        if study == "GSE107991":
            by_symbol, ensembl = parent.score(counts[new]), table(f"{TB}/GSE107991_ensembl_counts")
            gene_map = harness.shared(f"cohorts/{TB}/ensembl_to_symbol.tsv.gz")
            same = np.mean(
                parent.score(ensembl.loc[new[new].index], gene_map=gene_map).call == by_symbol.call
            )
    rows["All"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    return [
        markdown(
            ["Left out", "Trained with `--study`", "Then calibrated `--unlabelled`", "glmnet"],
            [[study, *map(counted, own)] for study, own in rows.items()],
        ),
        f"Of {len(counts)} scores, {sides['parent']} are on the right side uncalibrated, which is "
        f"{sides['parent'] / len(counts):.1%} where the files store {np.mean(stored):.1%}. "
        "Calibrated, "
        f"{sides['child']} are. Under Ensembl IDs with `--map`, "
        f"{same:.0%} of GSE107991 keeps its result.",
    ]


def balanced(scores, positive):
    return ((scores[positive] > 0).mean() + (scores[~positive] <= 0).mean()) / 2


def draw(positive, mix, random):
    cases, controls = (random.permutation(np.flatnonzero(one)) for one in (positive, ~positive))
    size = int(min(30, len(cases) / max(mix, 1e-9), len(controls) / max(1 - mix, 1e-9)))
    return np.r_[cases[: round(size * mix)], controls[: size - round(size * mix)]]


def unlabelled_task(figures, scratch, first, second, seed):
    (home, home_scale, labels), (site, scale, truth) = first, second
    target = "tb" if labels.ndim > 1 else None
    parent = sigfmt.train(home, labels, target=target, scale=home_scale, seed=seed)
    high, random = parent.pipeline.model.classes[1], np.random.default_rng(seed)
    positive, logs, site_logs = (
        (truth == high).to_numpy(),
        in_log2(home, home_scale),
        in_log2(site, scale),
    )
    means = logs.groupby(labels["study"]).transform("mean") if target else logs.mean()
    peer = glmnet(scratch, logs - means, (labels[target] if target else labels) == high)
    for mix in 2 * (*MIXES, 0, 1):
        if len(batch := draw(positive, mix, random)) < 20:
            continue
        options = {"scale": scale, "platform": "new"}
        try:
            results = sigfmt.calibrate(parent, site.iloc[batch], unlabelled=True, **options).score(
                site
            )
        except scorer.InputError:
            figures["refused" if mix in MIXES else "one class"].append(0)
            continue
        scores, called = results.score, results.status == "ok"
        best = max(scores, key=lambda cut: balanced(scores - cut, positive))
        if mix not in MIXES:
            figures["one class"].append(np.mean(called & ((scores > 0) != (scores > best))))
            continue
        usual = parent.pipeline.fingerprint.score_means[0]
        versions = {
            "best": scores - best,
            "ours": scores,
            "mix": scores - scores[batch].mean() + usual,
        }
        if peer:
            versions["glmnet"] = peer(site_logs - site_logs.iloc[batch].mean())
        for name, own in versions.items():
            figures[name].append(balanced(own, positive))
        figures["calls"].append(verdicts(scores, called, positive) / len(site))
    return parent


def without_labels(scratch):
    tasks = defaultdict(lambda: defaultdict(list))
    for seed in range(3):
        for name, first, second in transfer_tasks(seed):
            parent = unlabelled_task(tasks[name], scratch, first, second, seed)
    try:
        cells = table(f"{TB}/array_sorted_cells")
        sigfmt.calibrate(parent, cells, scale="log2", platform="cells", unlabelled=True)
        sorted_cells = "accepted"
    except scorer.InputError as error:
        sorted_cells = f"refused as `{error.code}`"
    kinds = ("best", "ours", "mix", "glmnet")
    means = {name: [np.mean(own[kind] or np.nan) for kind in kinds] for name, own in tasks.items()}
    rows = [
        [
            name,
            *(f"{one:.1%}" for one in means[name]),
            counted(np.rint(100 * np.mean(own["calls"], axis=0)).astype(int)),
            f"{len(own['refused'])} of {len(own['refused']) + len(own['ours'])}",
            f"{np.mean(own['one class']):.1%}",
        ]
        for name, own in tasks.items()
    ]
    rows.append(
        ["Mean", *(f"{one:.1%}" for one in np.mean(list(means.values()), axis=0)), "", "", ""]
    )
    header = [
        "Task",
        "Best offset",
        "`--unlabelled`",
        "Case mix assumed",
        "glmnet",
        "Its calls, in %",
    ]
    return [
        markdown([*header, "Refused", "From one class: `ok` and changed"], rows),
        f"The sorted blood cells are {sorted_cells}.",
    ]


def with_a_bridge(scratch):
    rows = []
    for name, (first, second), scales, labels in paired_tasks():
        totals = defaultdict(int)
        for seed in range(10):
            train, test = split(labels, seed)
            five = np.random.default_rng(seed).choice(train, 5, replace=False)
            try:
                parent = sigfmt.train(first.loc[train], labels, scale=scales[0])
            except scorer.InputError:
                continue
            for kind, pairs in {"all": train, "five": five}.items():
                options = {"bridge": first.loc[pairs], "scale": scales[1], "platform": "2"}
                try:
                    results = sigfmt.calibrate(parent, second.loc[pairs], **options).score(
                        second.loc[test]
                    )
                except scorer.InputError:
                    totals[kind] += np.array([0, 0, len(test)])
                    continue
                home = parent.score(first.loc[test]).score > 0
                totals[kind] += verdicts(results.score, results.status == "ok", home)
            here, there = (
                in_log2(one, scale) for one, scale in zip((first, second), scales, strict=True)
            )
            here, there = (one[first.columns] - one.loc[train].mean() for one in (here, there))
            if peer := glmnet(scratch, here.loc[train], labels[train] == labels.max()):
                everyone = np.ones(len(test), bool)
                totals["glmnet"] += verdicts(
                    peer(there.loc[test, here.columns]), everyone, peer(here.loc[test]) > 0
                )
        rows.append([name, *(_with_shares(totals[kind]) for kind in ("all", "five", "glmnet"))])
    return markdown(
        ["Task (changed of those called; called)", "All pairs", "Five pairs", "glmnet, all pairs"],
        rows,
    )


def _with_shares(counts):
    if not np.ndim(counts):
        return ""
    right, wrong, withheld = counts
    return f"{counted(counts)} ({wrong / (right + wrong):.1%}; {1 - withheld / counts.sum():.0%})"


def ovary():
    values, labels = (
        table("ovary_survival_three_studies/development"),
        sheet("ovary_survival_three_studies"),
    )
    early, said = (labels["study"][values.index] == "GSE8842").to_numpy(), []
    outside = table("ovary_survival_three_studies/outside")
    for study in ("none", "study"):
        made = sigfmt.train(values, labels, target="days", event="dead", scale="log2", study=study)
        apart = auc(made.score(values).score, ~early)
        away = concordance(
            made.score(outside).score, labels.loc[outside.index, ["days", "dead"]].to_numpy(float)
        )
        stored = made.manifest["performance"]["metrics"]["concordance"]
        said.append(
            f"stores a concordance of {stored:.2f}, has {away:.2f} outside, "
            f"and tells its two studies apart with an AUC of {apart:.2f}"
        )
    return f"Pooled, the ovarian survival signature {said[0]}. Learnt within studies, it {said[1]}."


def measure(scratch):
    logging.disable(logging.WARNING)
    return "\n\n".join(
        [*studies_left_out(scratch), *without_labels(scratch), with_a_bridge(scratch), ovary()]
    )
