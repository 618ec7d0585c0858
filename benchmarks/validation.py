"""Cut-offs and intervals.

The first table has 30 random 60/40 splits of each cohort. A signature is trained with
`--sensitivity 0.95` or `--specificity 0.95`, and the cell is its mean figure on the other patients
who get a call. Beside it stands a cut-off that is taken from the training samples' fitted scores.

The second table has 2,000 simulated cohorts of each size. It gives the share in which the 95%
interval of `evaluate` holds the figure of a cohort of 400,000. The classes have an AUC of 0.83, and
three in ten survival times are censored.
"""

import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import expit

import sigfmt
from benchmarks.cohorts import logged, split
from benchmarks.harness import markdown
from scorer.core.decision import Decision
from sigfmt.stats.figures.judging import judged
from sigfmt.stats.target import Target

SPLITS, RUNS, SIZES = 30, 2000, (60, 200, 1000)
COHORTS = {"Microbiome, Crohn's": "crohn", "Breast Agilent": None, "CSF proteins": "AD"}
KINDS = ("classes", "numbers", "survival")


def simulated(kind, patients, random):
    scores, zones = random.normal(0, 1.6, (patients, 1)), Decision("cutoffs", (0,), ("low", "high"))
    if kind == "classes":
        target = Target("", 1.0 * (random.random(patients) < expit(scores[:, 0])), zones.calls)
        own = replace(judged(target, scores, zones, expit(scores * [-1, 1])), prevalence=0.1)
    elif kind == "numbers":
        target = Target("gaussian", scores[:, 0] + random.normal(0.2, 1, patients))
        own = judged(target, scores, zones, scores[:, :0])
    else:
        hazards = np.exp(scores / 3)
        times, ends = random.exponential(1 / hazards[:, 0]), random.exponential(2.5, patients)
        target = Target("cox", np.column_stack([np.minimum(times, ends), times < ends]))
        own = replace(judged(target, scores, zones, np.exp(-hazards / 2)), times=(0.5,))
    return own.performance().figures


def coverage(kind, patients, runs):
    random, covered = np.random.default_rng(patients), defaultdict(list)
    truth = simulated(kind, 200 * runs, random)
    for _ in range(runs):
        for name, one in simulated(kind, patients, random).items():
            if one.low is not None:
                covered[name].append(one.low <= truth[name].value <= one.high)
    return {name: np.mean(own) for name, own in covered.items()}


def on_new_patients(name, positive):
    values, labels = logged(name)
    positive, found = positive or labels.max(), defaultdict(list)
    for seed in range(SPLITS):
        train, test = split(labels, seed)
        for aim, members, sign in (
            ("sensitivity", labels == positive, -1),
            ("specificity", labels != positive, 1),
        ):
            options = {"scale": "log2", "positive": positive, aim: 0.95}
            signature = sigfmt.train(values.loc[train], labels, **options)
            figures = sigfmt.evaluate(signature, values.loc[test], labels).figures
            fitted, new = (
                sign * signature.score(values.loc[own[members[own]]]).score for own in (train, test)
            )
            found[aim].append(figures[aim].value)
            found[f"fitted {aim}"].append(np.mean(new <= np.quantile(fitted, 0.95)))
            found["withheld"].append(figures["no_call_rate"].value)
    columns = "sensitivity", "fitted sensitivity", "specificity", "fitted specificity", "withheld"
    return [name, *(f"{np.mean(found[key]):.1%}" for key in columns)]


def measure(scratch):
    logging.getLogger("sigfmt").setLevel(logging.ERROR)
    header = [
        "Cohort",
        "Sensitivity",
        "From fitted scores",
        "Specificity",
        "From fitted scores",
        "No call",
    ]
    first = markdown(header, [on_new_patients(*one) for one in COHORTS.items()])
    rows = []
    for kind in KINDS:
        shares = [coverage(kind, size, RUNS) for size in SIZES]
        rows += [[name, *(f"{own[name]:.1%}" for own in shares)] for name in shares[-1]]
    return first + "\n\n" + markdown(["Figure", *(f"{size} patients" for size in SIZES)], rows)
