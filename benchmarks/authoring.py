"""Mistakes in making a signature.

Each mistake is made once in every cohort that allows it, on at most 120 samples and two classes,
and so is the same step without the mistake. The stray is one training sample in log10. The bridge
has eight pairs, and the second platform is the first with a bias in each feature. The covariate is
made up, with a long upper tail. Replicates have noise of a third of the median feature's deviation.
They count as caught if 18 of the 20 are found, and over two among 40 other samples are an alarm.
A stray that is not left out is still kept from widening the limits.
"""

import logging
import re
from collections import defaultdict
from logging.handlers import BufferingHandler

import numpy as np
import pandas as pd

import scorer
import sigfmt
from benchmarks.cohorts import COHORTS, logged, split
from benchmarks.harness import markdown


def refused(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except scorer.InputError:
        return True
    return False


def said(values, labels):
    handler = BufferingHandler(10**6)
    logging.getLogger("sigfmt").addHandler(handler)
    refused(sigfmt.train, values, labels, scale="log2")
    logging.getLogger("sigfmt").removeHandler(handler)
    return "\n".join(record.getMessage() for record in handler.buffer)


def replicates(values):
    found = re.search(r"(\d+) replicate", said(values, list(np.resize(["a", "b"], len(values)))))
    return int(found[1]) if found else 0


def trials(name):
    """For each mistake, whether it was caught, and whether the sound version was too."""
    values, labels = logged(name)
    random = np.random.default_rng(0)
    labels = (labels == labels.mode()[0]).astype(str).sample(min(len(labels), 120), random_state=0)
    train, test = split(labels, 0)
    own, new, first = values.loc[train], values.loc[test], train[0]

    stray = own.mul(np.where(train == first, np.log10(2), 1), axis=0)
    yield "A stray sample", [f"Left out {first}:" in said(one, labels) for one in (stray, own)]
    noise = random.normal(0, values.std().median() / 3, (20, values.shape[1]))
    forty = values.loc[labels.index[:40]]
    twice = pd.concat([forty[:20], forty[:20] + noise]).set_axis(range(40))
    yield "Twenty patients twice", [replicates(twice) >= 18, replicates(forty) > 2]

    parent = sigfmt.train(own, labels, scale="log2")
    bias = random.normal(0, 0.5, values.shape[1])
    second = {"scale": "log2", "platform": "2"}
    bridges = (new[:8] * np.log(2), new[:8])
    yield (
        "A bridge in ln",
        [
            refused(sigfmt.calibrate, parent, new[:8] + bias, bridge=one, **second)
            for one in bridges
        ],
    )
    mix = values.loc[labels.index] + bias
    yield (
        "Ct values as a case mix",
        [
            refused(sigfmt.calibrate, parent, one, assume_same_case_mix=True, **second)
            for one in (28 - mix + mix.mean(axis=None), mix)
        ],
    )
    weights = pd.Series([*parent.weights, parent.offset], [*parent.features, "(Intercept)"])
    yield (
        "Odds ratios as weights",
        [
            refused(sigfmt.import_weights, one, reference=own, scale="log2", classes=["no", "yes"])
            for one in (np.exp(weights), weights)
        ],
    )
    yield (
        "Evaluating on the training set",
        [not sigfmt.evaluate(parent, one, labels).held_out for one in (own, new)],
    )
    sheet = pd.DataFrame({"y": labels, "tau": random.lognormal(6 + (labels == "True") / 2, 0.5)})
    aware = sigfmt.train(own, sheet, target="y", covariates=["tau"], scale="log2")
    for mistake, tau in {"another unit": sheet["tau"] / 1000, "-99": -99}.items():
        sheets = (sheet.assign(tau=tau), sheet)
        codes = [[row.code for row in aware.score(new, covariates=one)] for one in sheets]
        yield (
            f"A covariate as {mistake}",
            [set(codes[0]) == {"bad_covariate"}, "bad_covariate" in codes[1]],
        )


def measure(_scratch):
    logging.disable(logging.NOTSET)
    logging.getLogger("sigfmt").addHandler(logging.NullHandler())
    outcomes = defaultdict(dict)
    for name in COHORTS:
        try:
            for mistake, outcome in trials(name):
                outcomes[mistake][name] = outcome
        except scorer.InputError:  # there is no signal to make a signature of
            continue
    return markdown(
        ["Mistake", "Cohorts", "Caught", "Missed in", "Alarms without the mistake"],
        [
            [
                mistake,
                len(own),
                sum(caught for caught, _ in own.values()),
                "; ".join(name for name, (caught, _) in own.items() if not caught),
                "; ".join(name for name, (_, alarm) in own.items() if alarm) or "none",
            ]
            for mistake, own in outcomes.items()
        ],
    )
