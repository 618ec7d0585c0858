"""Mistakes in scoring.

Every cohort is put on a log2 scale and split 60/40, five times. A signature with default options
scores the other 40% as whole tables, and as panels of its weighted features with the platform
asserted. A cell is the share of samples that are `ok` with another call than the sound data gives.
The checks' limits were chosen on other splits of the same cohorts. Two cohorts have no classes,
and take the sign of a made-up score. The 0 goes into the most influential feature that never has
one. Another technology is scored uncalibrated, and against the same patient's call at home where
there is one; otherwise every `ok` counts. Centring, shifted IDs and another technology often
cannot be seen in one sample, least of all in a small panel or in log ratios.
"""

import logging
from collections import defaultdict

import numpy as np
import pandas as pd

import scorer
import sigfmt
from benchmarks.cohorts import COHORTS, logged, split, table
from benchmarks.harness import markdown

SPLITS = 5
SCALE_MISTAKES = {
    "ln for log2": np.log(2),
    "Converted twice": 1 / np.log(2),
    "log10": np.log10(2),
    "Reversed": -1,
}


def spoilt(signature, values, train):
    """The test samples with each mistake."""
    test, weighted = values.drop(train), list(signature.features)
    for name, factor in SCALE_MISTAKES.items():
        yield name, test * factor + 40 * (factor < 0)
    influence = np.abs(np.atleast_2d(signature.weights)).max(axis=0) * values[weighted].std()
    never = influence[(values[weighted] != 0).all()]
    if len(never):
        yield "0 for missing", test.assign(**{never.idxmax(): 0.0})
    yield "Centred", test - test.mean()
    yield "IDs shifted", test.set_axis(np.roll(test.columns, 1), axis=1)


def other_technology(name, values, train):
    cohort = COHORTS[name]
    other = table(f"{cohort.table.split('/')[0]}/{cohort.other}").drop(train, errors="ignore")
    return other.reindex(columns=values.columns) / (np.log(2) if name == "Breast Agilent" else 1)


def one_split(figures, name, seed):
    values, labels = logged(name)
    train, test = split(labels, seed)
    signature = sigfmt.train(values.loc[train], labels, scale="log2", platform="home")
    values = values[values.columns.intersection(signature.pipeline.input.features, sort=False)]
    pipeline = signature.pipeline
    scores = signature.score(values.drop(train)).score.reshape(len(test), -1)
    sound = pd.Series(pipeline.decision.decide(scores), values.drop(train).index)
    versions = dict(spoilt(signature, values, train))
    if COHORTS[name].other:
        versions["Another technology"] = other_technology(name, values, train)
    for form, columns in {"whole": values.columns, "panel": list(signature.features)}.items():
        options = {"platform": "home"} if form == "panel" else {}
        home = signature.score(values.loc[test, columns], **options)
        verdicts = np.where(home.call == labels[test].to_numpy(), "right", "wrong")
        figures[form, "home"][name] += list(np.where(home.status == "ok", verdicts, "withheld"))
        for mistake, frame in versions.items():
            results = signature.score(frame[columns], **options)
            changed = results.call != sound.reindex(frame.index).to_numpy()
            figures[form, mistake][name] += list((results.status == "ok") & changed)


def summary(by_cohort):
    shares = pd.Series({name: np.mean(own) for name, own in by_cohort.items()})
    worst = f"{shares.max():.1%} ({shares.idxmax()})" if shares.max() else "0.0%"
    return [f"{shares.median():.1%}", worst]


def measure(_scratch):
    logging.disable(logging.WARNING)
    figures, refused = defaultdict(lambda: defaultdict(list)), 0
    for name in COHORTS:
        for seed in range(SPLITS):
            try:
                one_split(figures, name, seed)
            except scorer.InputError:
                refused += 1
    mistakes = [mistake for form, mistake in figures if form == "whole" and mistake != "home"]
    homes = [figures[form, "home"] for form in ("whole", "panel")]
    rows = [
        [one, *summary(figures["whole", one]), *summary(figures["panel", one])] for one in mistakes
    ]
    lost = [{name: np.array(own) == "withheld" for name, own in home.items()} for home in homes]
    rows.append(["None: the share that gets no call", *summary(lost[0]), *summary(lost[1])])

    def calls(verdicts):
        kinds = ("right", "wrong", "withheld")
        return " / ".join(f"{100 * verdicts.count(kind) / len(verdicts):.1f}" for kind in kinds)

    return "\n\n".join(
        [
            markdown(["Mistake", "Whole tables: median", "Worst", "Panels: median", "Worst"], rows),
            markdown(
                ["Sound data: % right / wrong / withheld", "Whole tables", "Panels"],
                [[name, *(calls(home[name]) for home in homes)] for name in homes[0]],
            ),
            f"Training refused {refused} of the {SPLITS * len(COHORTS)} splits.",
        ]
    )
