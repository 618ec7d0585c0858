"""Judges a signature on labelled samples, by the calls that a lab would get."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorer import Result, Signature
from scorer.core import OK, InputError, Message, Samples, UsageError, blame, loose, some
from scorer.readers import FilePath
from sigfmt.arguments import as_signature
from sigfmt.data.labels import read_labels
from sigfmt.data.options import given_data
from sigfmt.data.targets import class_positions, is_finite_number, survival
from sigfmt.stats.agreement import Estimate, proportion
from sigfmt.stats.metrics import metrics
from sigfmt.stats.target import Target

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """How a signature fared on labelled `samples`.

    `withheld` counts those with no call, by reason. Of the others there are the `metrics`, the
    `right_calls` with their interval, and the `calls` by label.
    """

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
    column: str | None = None,
    features: Iterable[object] | None = None,
    samples: Iterable[object] | None = None,
) -> Evaluation:
    """Judge a signature on labelled samples that it was not trained on.

    Parameters
    ----------
    signature : Signature or path
    data : paths, DataFrame, AnnData, or array or sparse matrix of shape (samples, features)
    labels, target, event, id_column
        As for `train`. Any covariates are columns of `labels`.
    scale, platform, column, features, samples : optional
        As for `Signature.score`.

    Examples
    --------
    >>> labels = "examples/leukaemia/outside_labels.tsv"
    >>> result = sigfmt.evaluate(signature, table, labels, target="bcr_abl")
    """
    signature = as_signature(signature)
    model, stored = signature.pipeline.model, signature.pipeline.input.column
    given = given_data(data, {"features": features, "samples": samples, "column": stored or column})
    if (model.link == "log_hazard") != (event is not None):
        raise UsageError("no_event", Message("give {event} for a Cox signature, and only for one"))
    trained_for = (signature.manifest["training"] or {}).get("target")
    if target and trained_for and loose(target) != loose(trained_for):
        log.info("Judging by %r a signature that was trained for %r.", target, trained_for)
    known = read_labels(labels, given, {"target": target, "event": event, "id_column": id_column})

    stream: Any = signature.stream if isinstance(given, Samples) else signature.stream_files
    sheet = known.sheet if model.covariates else None
    rows, files = list[Result](), list[str | None]()
    for batch in stream(given, scale=scale, platform=platform, column=column, covariates=sheet):
        if batch.error:
            raise batch.error
        rows += batch.results.rows
        files += [batch.file] * len(batch.results)

    labelled = known.wanted.among([row.sample for row in rows], files)
    withheld = Counter(str(rows[at].code) for at in labelled if rows[at].status != OK)
    called = {name: rows[at] for at, name in labelled.items() if rows[at].status == OK}
    if not called:
        return Evaluation(signature.digest, len(labelled), dict(withheld), {}, None, {})
    with blame(known.sheet.source):
        ids = list(called)
        judged = _judge(
            signature, list(called.values()), known.targets(ids), known.of(ids, "event")
        )
    return Evaluation(signature.digest, len(labelled), dict(withheld), *judged)


def _judge(
    signature: Signature, rows: list[Result], labels: list[str], events: list[str] | None
) -> tuple[dict[str, float], Estimate | None, dict[str, dict[str, int]]]:
    model, zones = signature.pipeline.model, signature.pipeline.decision.calls
    scores = np.array([row.scores for row in rows])
    if events is not None:
        return metrics(scores, survival(labels, events)), None, {}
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
