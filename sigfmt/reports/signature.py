"""A signature on one page, and with it any samples that it scored."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, Unpack

import numpy as np

from scorer import Batch, Signature
from scorer.analysis import formula
from scorer.parts import Chain, Json, Step, as_linear
from scorer.readers import FilePath, TableOptions, blame, refuse_unused
from sigfmt.arguments import as_signature, takes
from sigfmt.dependencies import require_packages
from sigfmt.reports.charts import Axis, Plot
from sigfmt.reports.page import render
from sigfmt.reports.samples import ScoringOptions, batches_of, scored
from sigfmt.stats.intervals import intervals

WEIGHTS_SHOWN = 200

METRICS = {
    "auc": "Area under the ROC curve. Chance gives 0.5.",
    "accuracy": "Share of samples that were called rightly.",
    "balanced_accuracy": "Share called rightly, averaged over the classes.",
    "sensitivity": "Share called rightly, of the samples that are {high}.",
    "specificity": "Share called rightly, of the samples that are {low}.",
    "unclassified": "Share of samples whose call names neither class.",
    "concordance": "Share of pairs whose earlier event has the higher score. Chance gives 0.5.",
    "rmse": "Typical error of a score: the root of the mean squared error.",
    "r_squared": "Share of the variance that the scores explain. Guessing the mean gives 0.",
    "correlation": "Between this platform's scores and those that it was calibrated to.",
    "agreement": "Share of samples with the same call as in what it was calibrated to.",
}


class Figure(NamedTuple):
    name: str
    value: float
    interval: str
    meaning: str


@takes(ScoringOptions, TableOptions)
def report(
    signature: Signature | FilePath, data: Any = None, **options: Unpack[ScoringOptions]
) -> str:
    """The HTML of a page on a signature and, with `data`, on each sample's result.

    Parameters
    ----------
    signature : Signature or path
    data : paths, DataFrame, AnnData, or matrix of shape (samples, features), optional
    **options

    Examples
    --------
    >>> html = sigfmt.report(signature, table)
    """
    signature = as_signature(signature)
    if data is None:
        refuse_unused("without data", **options)
        return signature_page(signature, None)
    return signature_page(signature, batches_of(signature, data, options))


def signature_page(signature: Signature, batches: Iterable[Batch] | None) -> str:
    require_packages()
    manifest, pipeline = signature.manifest, signature.pipeline
    with blame(f"the signature {manifest['about']['name']}"):
        signature.self_test.run(pipeline)
    model, features = pipeline.model, signature.features
    lines = list(formula(model, features)) if isinstance(model, Chain) else []
    weights = np.zeros((1, 0)) if lines else as_linear(model).effects
    largest = np.argsort(-np.abs(weights).max(axis=0), kind="stable")[:WEIGHTS_SHOWN]
    return render(
        "signature",
        digest=signature.digest,
        manifest=manifest,
        facts=defaultdict(str, signature.summary()),
        pipeline=pipeline,
        steps=[(step.kind, _meaning(step)) for step in pipeline.steps],
        weights=[(features[at], weights[:, at].tolist()) for at in largest],
        heaviest=float(np.abs(weights).max(initial=0)),
        formula=lines,
        curve=_curve(signature, manifest["training"]),
        figures=_figures(manifest, pipeline.model.classes),
        results=None if batches is None else scored(signature, batches),
    )


def _meaning(step: Step) -> str:
    return (sys.modules[type(step).__module__].__doc__ or "").partition("\n")[0]


def _curve(signature: Signature, training: Json | None) -> Plot | None:
    if not training or not training["curve"] or len(signature.arrays[training["curve"]]) < 2:
        return None
    settings, losses, errors = signature.arrays[training["curve"]].T
    name, chosen = next(iter(training["settings"].items()), ("setting", np.nan))
    if name == "lambda" and settings.min() > 0 and chosen > 0:
        name, settings, chosen = "log10 of lambda", np.log10(settings), np.log10(chosen)
    band = np.concatenate([losses + errors, (losses - errors)[::-1]])
    plot = Plot(Axis.around(name, settings), Axis.around("Held-out loss", band))
    plot.line("band", np.concatenate([settings, settings[::-1]]), band)
    plot.line("curve", settings, losses)
    plot.upright(chosen)
    return plot


def _figures(manifest: Json, classes: tuple[str, ...]) -> list[Figure]:
    """The stored performance, with an interval wherever the numbers of patients give one."""
    training, calibration = manifest["training"], manifest["calibration"]
    samples, sizes = (calibration or training or {}).get("samples", 0), []
    if training and not calibration:
        patients = min(training["settings"].get("patients", samples) / max(samples, 1), 1)
        sizes = [round(patients * training["class_sizes"].get(name, 0)) for name in classes]
        samples = round(patients * samples)
    stored = (manifest["performance"] or {}).get("metrics", {})
    known = intervals({name: one for name, one in stored.items() if 0 <= one <= 1}, samples, sizes)
    figures, (low, high) = [], classes if len(classes) == 2 else ("negative", "positive")
    for name, value in stored.items():
        interval = "{:.2f} to {:.2f}".format(*known[name]) if name in known else ""
        title = name.upper() if name in ("auc", "rmse") else name.replace("_", " ").capitalize()
        meaning = METRICS.get(name, "").format(low=low, high=high)
        figures.append(Figure(title, value, interval, meaning))
    return figures
