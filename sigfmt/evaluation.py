"""Judges a signature on labelled samples, by the calls that a lab would get."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from scorer import Result, Signature
from scorer.parts import CONTROL, OK, Floats, InputError, Message, Samples, UsageError, loose, some
from scorer.readers import FilePath, TableOptions, blame, ids_or_sheet, table_options
from sigfmt.arguments import as_signature, takes
from sigfmt.data.labels import LabelOptions, read_labels
from sigfmt.data.options import given_data
from sigfmt.data.targets import class_positions, is_finite_number, survival
from sigfmt.stats.agreement import Estimate, proportion
from sigfmt.stats.metrics import metrics
from sigfmt.stats.target import Target

log = logging.getLogger(__name__)

MAX_NEARNESS = 0.5  # chosen: it is reached when about half of the samples are shared
NOT_HELD_OUT = (
    "These figures are not held out: by their mean profile, these are largely the samples that "
    "the signature was made from. Judge it on new ones."
)


@dataclass(frozen=True)
class Evaluation:
    """How a signature fared on labelled `samples`.

    `withheld` counts those with no call, by reason. Of the others there are the `metrics`, the
    `right_calls` with their interval, and the `calls` by label. The figures are not `held_out` if
    the samples, as a whole, are those that the signature was made from.
    """

    signature: str
    samples: int  # those with a label
    withheld: dict[str, int]  # no-calls and errors, by code
    # All that follows is of the samples with status ok.
    metrics: dict[str, float]
    right_calls: Estimate | None
    calls: dict[str, dict[str, int]]  # by label
    held_out: bool = True


@takes(TableOptions)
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
    gene_map: Any = None,
    features: Iterable[object] | None = None,
    samples: Any = None,
    **reading: Unpack[TableOptions],
) -> Evaluation:
    """Judge a signature on labelled samples that it was not trained on.

    Parameters
    ----------
    signature : Signature or path
    data : paths, DataFrame, AnnData, or array or sparse matrix of shape (samples, features)
    labels, target, event, id_column
        As for `train`. Any covariates are columns of `labels`.
    scale, platform, column, gene_map, features, samples : optional
        As for `Signature.score`.
    **options

    Examples
    --------
    >>> labels = "examples/leukaemia/outside_labels.tsv"
    >>> result = sigfmt.evaluate(signature, table, labels, target="bcr_abl")
    """
    signature = as_signature(signature)
    model, stored = signature.pipeline.model, signature.pipeline.input.column
    ids, run_sheet = ids_or_sheet(samples)
    given = given_data(data, {"features": features, "samples": ids, "column": column or stored})
    if (model.link == "log_hazard") != (event is not None):
        raise UsageError("no_event", Message("give {event} for a Cox signature, and only for one"))
    trained_for = (signature.manifest["training"] or {}).get("target")
    if target and trained_for and loose(target) != loose(trained_for):
        log.info("Judging by %r a signature that was trained for %r.", target, trained_for)
    columns: LabelOptions = {"target": target, "event": event, "id_column": id_column}
    options: Any = {"column": column or stored, **reading}
    known = read_labels(labels, given, columns, options)

    stream: Any = signature.stream if isinstance(given, Samples) else signature.stream_files
    sheet = known.sheet if model.covariates else None
    rows, files, profiles = list[Result](), list[str | None](), list[Floats]()
    stated = {"scale": scale, "platform": platform, "column": column, "gene_map": gene_map}
    for batch in stream(
        given, samples=run_sheet, covariates=sheet, **stated, **table_options(reading)
    ):
        if batch.error:
            raise batch.error
        rows += batch.results.rows
        files += [batch.file] * len(batch.results)
        if batch.trace and (fingerprint := signature.pipeline.fingerprint):
            profiles.append(batch.trace.outputs[:, fingerprint.positions])

    patients = [at for at, row in enumerate(rows) if row.status != CONTROL]
    found = known.wanted.among([rows[at].sample for at in patients], [files[at] for at in patients])
    labelled = {patients[at]: name for at, name in found.items()}
    withheld = Counter(str(rows[at].code) for at in labelled if rows[at].status != OK)
    called = {name: rows[at] for at, name in labelled.items() if rows[at].status == OK}
    if not called:
        return Evaluation(signature.digest, len(labelled), dict(withheld), {}, None, {})
    with blame(known.sheet.source):
        names = list(called)
        judged = _judge(
            signature, list(called.values()), known.targets(names), known.of(names, "event")
        )
    own = [at for at in labelled if rows[at].status == OK]
    if seen := bool(profiles) and _is_own_cohort(signature, np.vstack(profiles)[own]):
        log.warning(NOT_HELD_OUT)
    return Evaluation(signature.digest, len(labelled), dict(withheld), *judged, held_out=not seen)


def _is_own_cohort(signature: Signature, values: Floats) -> bool:
    """Whether their mean profile lies far nearer to the stored one than sampling would leave it."""
    fingerprint, manifest = signature.pipeline.fingerprint, signature.manifest
    present = np.flatnonzero(np.isfinite(values).all(axis=0))
    if fingerprint is None or len(present) < 3 or len(values) < 2:
        return False
    if manifest["calibration"] and not manifest["performance"]:  # it saw no labels and no pairs
        return False
    profile, made_from = fingerprint.on(present), manifest["calibration"] or manifest["training"]
    residuals = values[:, present] - profile.means
    mean = residuals.mean(axis=0, keepdims=True)
    scatter = profile.figures(residuals - mean).distance.sum() / (len(values) - 1)
    expected = scatter * (1 / len(values) + (1 / max(made_from["samples"], 1) if made_from else 0))
    distance = profile.figures(mean).distance[0]
    if np.array_equal(profile.means, profile.means.round(1)):  # as a small cohort's are
        distance -= (0.1**2 / 12 / profile.own_spreads**2).sum()
    # Four standard errors of a sum of so many squares, on the log scale.
    return bool(distance < expected * min(np.exp(-4 * np.sqrt(2 / len(present))), MAX_NEARNESS))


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
    truth = Target("", np.array(positions, float), names)
    figures = metrics(scores, truth, signature.pipeline.decision) if whole else {}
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
