"""The part of a signature's page that shows scored samples."""

from collections.abc import Iterable
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scorer import Batch, Result, Signature
from scorer.core import OK, InputError, Pipeline
from sigfmt.reports.charts import Axis
from sigfmt.reports.drivers import Drivers, Explainer

MAX_SAMPLES = 10_000
# The reasons under which the features still mean something. A failed assay has no drivers.
EXPLAINED = (None, "filled", "wild_feature", "uncertain_gaps", "zero_value", "borderline")


class Card(NamedTuple):
    result: Result
    drivers: Drivers | None


def scored(signature: Signature, batches: Iterable[Batch]) -> dict[str, Any]:
    pipeline, survey = signature.pipeline, signature.survey()
    explainer, cards, inputs = Explainer(pipeline), list[Card](), {}
    for batch in map(survey.note, batches):
        if len(cards) + len(batch.results) > MAX_SAMPLES:
            raise InputError(
                "too_large",
                f"a page shows at most {MAX_SAMPLES} samples; give fewer, or use `sigscore score`",
                batch.file,
            )
        for at, row in enumerate(batch.results):
            trace = batch.trace if row.code in EXPLAINED else None
            cards.append(Card(row, explainer.drivers(row, trace.outputs[at]) if trace else None))
        if batch.file and (digest := batch.results[0].input_digest):
            inputs[batch.file] = digest
        asserted = batch.results.asserted  # the same in all, and there is always one
    axis = _score_axis(pipeline, [card.result for card in cards])
    edges = axis.share([axis.low, *pipeline.decision.cutoffs, axis.high])
    called = (card.drivers for card in cards if card.drivers and card.result.status == OK)
    effects = (abs(driver.effect) for drivers in called for driver in drivers.largest)
    names = pipeline.decision.calls if pipeline.decision.rule == "cutoffs" else [""]
    return {
        "cards": cards,
        "site": None if isinstance(verdict := survey.verdict(), str) else verdict,
        "inputs": inputs,
        "asserted": asserted,
        "date": date.today().isoformat(),
        "longest": max(effects, default=0),
        "axis": axis,
        "rounded": partial(_rounded, pipeline.decision.cutoffs),
        "zones": list(zip(names, np.diff(edges).tolist(), strict=True)),
    }


def _rounded(cutoffs: tuple[float, ...], score: float) -> str:
    """With two decimals, or as many as it takes to show which side of a cut-off the score is on."""
    for digits in range(2, 17):
        shown = round(score, digits)
        if all(np.sign(shown - cutoff) == np.sign(score - cutoff) for cutoff in cutoffs):
            break
    return f"{score:z.{digits}f}"


def _score_axis(pipeline: Pipeline, rows: list[Result]) -> Axis:
    """The same for all samples. A score with no call may be anywhere, and does not stretch it."""
    usual: list[float] = []
    if fingerprint := pipeline.fingerprint:
        for mean, spread in zip(fingerprint.score_means, fingerprint.score_spreads, strict=True):
            usual += [mean - 2 * spread, mean + 2 * spread]
    scores = [score for row in rows if row.status == OK or not usual for score in row.scores]
    return Axis.around("Score", usual, pipeline.decision.cutoffs, scores)
