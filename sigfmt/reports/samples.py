"""The part of a signature's page that shows scored samples."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scorer import Batch, Result, Signature
from scorer.parts import OK, InputError, LinearModel, Pipeline, Samples
from scorer.readers import (
    Request,
    TableOptions,
    as_data,
    ids_or_sheet,
    refuse_unused,
    table_options,
)
from sigfmt.reports.charts import Axis
from sigfmt.reports.drivers import Drivers, Explainer
from sigfmt.reports.rounding import outputs_of, percentages_of, scores_of

MAX_SAMPLES = 10_000
# The reasons under which the features still mean something. A failed assay has no drivers.
EXPLAINED = (
    None,
    "filled",
    "censored",
    "wild_feature",
    "uncertain_gaps",
    "zero_value",
    "borderline",
)


class ScoringOptions(TableOptions, total=False):
    """
    features, samples, scale, platform, covariates, column, gene_map : optional
        As for `Signature.score`.
    """

    features: Iterable[object] | None
    samples: Any
    scale: str | None
    platform: str | None
    covariates: Any
    column: str | None
    gene_map: Any


def batches_of(signature: Signature, data: Any, options: ScoringOptions) -> Iterator[Batch]:
    stated: dict[str, Any] = dict(options)
    ids, stated["samples"] = ids_or_sheet(options.get("samples"))
    request = Request(column=options.get("column"), stored=signature.pipeline.input.column)
    given = as_data(data, stated.pop("features", None), ids, request)
    if isinstance(given, Samples):
        refuse_unused("on data in memory", **table_options(options))
        return signature.stream(given, **stated)
    return signature.stream_files(given, **stated)


class Card(NamedTuple):
    result: Result
    drivers: Drivers | None
    scores: list[str]
    percentages: dict[str, str]
    outputs: list[tuple[str, str, str, str]]


def scored(signature: Signature, batches: Iterable[Batch]) -> dict[str, Any]:
    pipeline, survey = signature.pipeline, signature.survey()
    explainer = Explainer(pipeline) if isinstance(pipeline.model, LinearModel) else None
    cards, inputs = list[Card](), {}
    for batch in map(survey.note, batches):
        require_room(len(cards), batch)
        for at, row in enumerate(batch.results):
            trace = batch.trace if row.code in EXPLAINED else None
            drivers = explainer.drivers(row, trace.outputs[at]) if trace and explainer else None
            cards.append(
                Card(
                    row,
                    drivers,
                    scores_of(row, pipeline),
                    percentages_of(row, pipeline),
                    outputs_of(row, pipeline),
                )
            )
        if batch.file and (digest := batch.results[0].input_digest):
            inputs[batch.file] = digest
        asserted = batch.results.asserted  # the same in all, and there is always one
    axis = score_axis(pipeline, [card.result for card in cards])
    called = (card.drivers for card in cards if card.drivers and card.result.status == OK)
    effects = (abs(driver.effect) for drivers in called for driver in drivers.largest)
    return {
        "cards": cards,
        "site": None if isinstance(verdict := survey.verdict(), str) else verdict,
        "inputs": inputs,
        "asserted": asserted,
        "date": date.today().isoformat(),
        "longest": max(effects, default=0),
        "axis": axis,
        "zones": zones(pipeline, axis),
    }


def require_room(shown: int, batch: Batch) -> None:
    if shown + len(batch.results) > MAX_SAMPLES:
        detail = f"a report has at most {MAX_SAMPLES} samples; give fewer, or use `sigscore score`"
        raise InputError("too_large", detail, batch.file)


def zones(pipeline: Pipeline, axis: Axis) -> list[tuple[str, float]]:
    """Each one's name, and its share of the axis."""
    edges = axis.share([axis.low, *pipeline.decision.cutoffs, axis.high])
    names = pipeline.decision.calls if pipeline.decision.rule == "cutoffs" else [""]
    return list(zip(names, np.diff(edges).tolist(), strict=True))


def score_axis(pipeline: Pipeline, rows: list[Result], *more: ArrayLike) -> Axis:
    """The same for all samples. A score with no call may be anywhere, and does not stretch it."""
    usual: list[float] = []
    if fingerprint := pipeline.fingerprint:
        for mean, spread in zip(fingerprint.score_means, fingerprint.score_spreads, strict=True):
            usual += [mean - 2 * spread, mean + 2 * spread]
    scores = [score for row in rows if row.status == OK or not usual for score in row.scores]
    return Axis.around("Score", usual, pipeline.decision.cutoffs, scores, *more)
