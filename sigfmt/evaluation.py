"""Judges a signature on labelled samples, by the calls that a lab would get."""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorer.core.errors import InputError, UsageError, blame, some
from scorer.core.identifiers import loose
from scorer.core.samples import Samples
from scorer.readers import FilePath
from scorer.readers.sample_sheet import opened, read_labels
from scorer.results import OK, Result
from scorer.signature import Signature
from sigfmt.data.joining import pair_samples
from sigfmt.data.labels import LabelOptions, label_source, read_facts
from sigfmt.data.options import as_signature, files_or_samples
from sigfmt.stats.agreement import Estimate, proportion
from sigfmt.stats.metrics import metrics
from sigfmt.stats.target import Target, class_positions, is_finite_number, survival

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """How a signature fared on labelled samples."""

    signature: str
    samples: int  # those with a label
    withheld: dict[str, int]  # no-calls and errors, by code
    # All that follows is of the samples with status ok.
    metrics: dict[str, float]
    right_calls: Estimate | None
    calls: dict[str, dict[str, int]]  # by label


def evaluate(
    signature: Signature | FilePath,
    data: Any,
    labels: Any,
    *,
    target: str | None = None,
    event: Any = None,
    id_column: str | None = None,
    scale: str | None = None,
    platform: str | None = None,
) -> Evaluation:
    """Score labelled files or a DataFrame, and judge the calls. Covariates are in `labels`."""
    signature = as_signature(signature)
    model, given = signature.pipeline.model, files_or_samples(data, {})
    if (model.link == "log_hazard") != (event is not None):
        raise UsageError("no_event", "give --event for a Cox signature, and only for one")
    trained_for = (signature.manifest["training"] or {}).get("target")
    if target and trained_for and loose(target) != loose(trained_for):
        log.info("Judging by %r a signature that was trained for %r.", target, trained_for)
    labels = opened(labels)
    facts = read_facts(data, given, labels, LabelOptions(target, id_column, event=event), {})
    covariates = {
        one.name: read_labels(labels, one.name, id_column, None) for one in model.covariates
    }
    options: dict[str, Any] = {
        "scale": scale,
        "platform": platform,
        "covariates": covariates or None,
    }
    if isinstance(given, Samples):
        results = signature.score(
            given.values, features=given.features, samples=given.names, **options
        )
    else:
        results = signature.score_files(given, **options)
        files = set(map(str, given))
        for row in results:
            if row.sample in files:  # a file that could not be read
                raise InputError(*str(row.reason).split(": ", 1))

    paired = pair_samples(list(results.sample), facts, results.sample.tolist())
    withheld = Counter(str(results[at].code) for at in paired if results[at].status != OK)
    called = [(results[at], facts[name]) for at, name in paired.items() if results[at].status == OK]
    with blame(label_source(labels)):
        judged = (
            _judge(signature, *map(list, zip(*called, strict=True))) if called else ({}, None, {})
        )
    return Evaluation(signature.digest, len(paired), dict(withheld), *judged)


def _judge(
    signature: Signature, rows: list[Result], facts: list[dict[str, str]]
) -> tuple[dict[str, float], Estimate | None, dict[str, dict[str, int]]]:
    model, zones = signature.pipeline.model, signature.pipeline.decision.calls
    scores, labels = np.array([row.scores for row in rows]), [fact["target"] for fact in facts]
    if model.link == "log_hazard":
        return metrics(scores, survival(labels, [fact["event"] for fact in facts])), None, {}
    names = model.classes or zones
    positions = class_positions(labels, names)
    if min(positions) < 0:
        if model.classes or not all(map(is_finite_number, labels)) or len(set(labels)) < 2:
            unknown = sorted({label for label, at in zip(labels, positions, strict=True) if at < 0})
            wanted = f"one of {some(names)}" if model.classes else "a number, and they must vary"
            raise InputError(
                "unknown_class", f"the labels hold {some(unknown)}; each must be {wanted}"
            )
        return metrics(scores, Target("gaussian", np.array(labels, float))), None, {}

    calls: dict[str, Counter[str]] = {name: Counter() for name in names}
    for at, row in zip(positions, rows, strict=True):
        calls[names[at]][row.call or "none"] += 1
    whole = model.classes and len(set(positions)) == len(names)
    figures = metrics(scores, Target("", np.array(positions, float), names)) if whole else {}
    right = sum(counts[name] for name, counts in calls.items())
    named = set(names) <= set(zones)
    return (
        figures,
        proportion(right, len(rows)) if named else None,
        {
            name: {zone: own[zone] for zone in (*zones, "none") if own[zone]}
            for name, own in calls.items()
        },
    )
