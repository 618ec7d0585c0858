"""Holds a signature against the samples that it was made from, before it can be written."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorer.parts import (
    Chain,
    Fingerprint,
    Floats,
    Indices,
    InputError,
    Likeness,
    LinearModel,
    Message,
    Model,
    Pipeline,
    Reason,
    Samples,
    Trace,
    some,
)
from sigfmt.preprocessing.freezing import Frozen
from sigfmt.stats.correlation import unit_rows
from sigfmt.stats.robust import evenly_spaced
from sigfmt.stats.target import MIN_GROUP_SIZE

log = logging.getLogger(__name__)

# These limits are chosen. A shorter list of numbers resembles some patient by chance.
MIN_PROFILE = 30
MAX_LIKENESS = 0.8  # a correlation
MARGIN_TOLERANCE = 2e-3  # twice that of scikit-learn's SVC
# So many values go through the finished pipeline: a whole table, or a few scans.
MAX_VALUES = 2_000_000
MAX_RESCALED = 0.03  # chosen: the share of its own samples that a file may take for another scale
MAX_SCALE_ODDS = 4.5  # in logs; beyond a hundred to one, a sample may really be on another scale
MAX_WITHHELD = 0.1  # of the samples; the limits aim at a few per cent


def require_private(values: Floats, model: Model, fingerprint: Fingerprint) -> None:
    """`values` is patients x all normalised features."""
    fitted = [("weights", model.positions, model.weights)] if isinstance(model, LinearModel) else []
    for what, positions, stored in (
        *fitted,
        ("fingerprint", fingerprint.positions, fingerprint.loadings),
    ):
        if len(positions) >= MIN_PROFILE and (likeness := _likeness(values[:, positions], stored)):
            detail = (
                "the {what} would give one patient's profile away, with a correlation of {r:.2f}. "
                "Add patients, leave out one with an extreme label, or make the panel smaller "
                "with {alpha} or {max_features}"
            )
            raise InputError("discloses_patient", Message(detail, what=what, r=likeness))
    on_margin = np.abs(np.abs(model.scores(values)) - 1) < MARGIN_TOLERANCE
    if model.classes and (count := on_margin.any(axis=1).sum()) >= max(3, len(values) / 20):
        log.warning(
            "%d of these samples score exactly 1 or -1, as an SVM's own training samples do. "
            "Anyone with the file and such a sample can prove that it was used, and its class.",
            count,
        )


def _likeness(values: Floats, stored: Floats) -> float:
    """The highest correlation of a stored row with one patient, unless a group shares it."""
    ranked = np.sort(np.abs(unit_rows(stored) @ unit_rows(values - values.mean(axis=0)).T))
    best, shared = ranked[:, -1], ranked[:, -MIN_GROUP_SIZE]
    return float(best.max(where=(best > MAX_LIKENESS) & (shared < best / 2), initial=0))


def _tried(frozen: Frozen) -> Indices:
    return evenly_spaced(
        np.arange(len(frozen.inputs)), MAX_VALUES // len(frozen.pipeline.input) + 1
    )


def _own_trace(frozen: Frozen) -> Trace:
    pipeline, tried = frozen.pipeline, _tried(frozen)
    inputs = frozen.inputs.subset(tried.tolist())
    values = inputs.values()
    if frozen.imputed is not None:
        values = np.where(frozen.imputed[tried], np.nan, values)
    samples, wells = (
        Samples(inputs.names, pipeline.input.features, values, scale=pipeline.input.scale),
        None,
    )
    if pipeline.input.scale.cycles:
        values, wells = pipeline.line_up(
            samples, pipeline.input.match(samples, pipeline.required, None)
        )
    return pipeline.run(samples, values, wells, platform_asserted=True)


def tried_on_its_own(frozen: Frozen) -> tuple[Pipeline, Floats]:
    """The finished pipeline; and for each sample 1 if it is withheld, or NaN if untried."""
    trace, withheld = _own_trace(frozen), np.full(len(frozen.inputs), np.nan)
    if (fingerprint := frozen.pipeline.fingerprint) and (odds := _scale_odds(trace)):
        pipeline = replace(frozen.pipeline, fingerprint=replace(fingerprint, scale_odds=odds))
        trace = _own_trace(replace(frozen, pipeline=pipeline))
    refused = {row: reason for row, reason in sorted(trace.reasons.items()) if reason.withholds}
    withheld[_tried(frozen)] = [row in refused for row in range(len(trace.scores))]
    if refused:
        _report(refused, trace.samples.names)
    return trace.pipeline, withheld


def _scale_odds(trace: Trace) -> float:
    """Sound samples can look like another scale where the features' means are alike.

    A published rule must give all of its authors' samples their answers. Others may lose a few.
    """
    pipeline, likenesses = trace.pipeline, Likeness.each(trace.profile) if trace.profile else ()
    odds = sorted(
        max(fit.log_odds(one.factor) for one in pipeline.mistakes)
        for row, fit in enumerate(likenesses)
        if row in trace.reasons and trace.reasons[row].code == "wrong_scale"
    )
    spare = 0 if isinstance(pipeline.model, Chain) else math.ceil(MAX_RESCALED * len(trace.scores))
    needed = [one for one in odds[::-1][spare:] if one < MAX_SCALE_ODDS]
    return math.ceil(2 * max(needed, default=0)) / 2


def _report(refused: dict[int, Reason], tried: Sequence[str]) -> None:
    """An author must hear it here, and not from the first lab, if the file refuses much."""
    counts = Counter(reason.code for reason in refused.values()).most_common()
    many = len(refused) > MAX_WITHHELD * len(tried)
    log.log(
        logging.WARNING if many else logging.INFO,
        "The signature gives %d of %d of its own samples no call (%s): %s.%s",
        len(refused),
        len(tried),
        ", ".join(f"{count} {code}" for code, count in counts),
        some([tried[row] for row in refused]),
        f" New samples will fare no better. The first has {next(iter(refused.values()))}." * many,
    )
