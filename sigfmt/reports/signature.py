"""A signature on one page, and with it any samples that it scored."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from scorer import Batch, Signature
from scorer.analysis import formula
from scorer.parts import Chain, Json, Message, Step, as_linear
from scorer.readers import FilePath, TableOptions, blame, refuse_unused
from sigfmt.arguments import as_signature, takes
from sigfmt.data.cohort import Cohort
from sigfmt.data.labels import FigureOptions
from sigfmt.dependencies import require_packages
from sigfmt.evaluation import NOT_HELD_OUT, evaluation_of
from sigfmt.learning.held_out import CHOSEN
from sigfmt.reports.charts import Axis, Plot
from sigfmt.reports.figures import Row, rows_of, stored_record
from sigfmt.reports.page import render, svg
from sigfmt.reports.samples import ScoringOptions, batches_of, scored
from sigfmt.reports.validation import Captioned, Plots, chosen, forest, plots_of

WEIGHTS_SHOWN = 200


class ReportOptions(ScoringOptions, FigureOptions, total=False):
    """
    labels, target, event, id_column, positive : optional
        As for `evaluate`. They add the figures of a validation.
    """

    labels: Any
    target: str | None
    event: Any
    id_column: str | None
    positive: str | None


class Section(NamedTuple):
    """Figures as a page shows them."""

    record: Json
    rows: list[Row]
    calls: tuple[str, ...]
    groups: list[tuple[str, int, list[Row]]]
    plots: dict[str, Captioned]

    @classmethod
    def of(
        cls,
        record: Json,
        classes: tuple[str, ...],
        calls: tuple[str, ...],
        plots: dict[str, Captioned],
    ) -> Self:
        groups = [
            (name, own["patients"], rows_of(own["figures"], classes))
            for name, own in record["groups"].items()
        ]
        return cls(record, rows_of(record["figures"], classes), calls, groups, plots)


@takes(ScoringOptions, ReportOptions, FigureOptions, TableOptions)
def report(
    signature: Signature | FilePath, data: Any = None, **options: Unpack[ReportOptions]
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
    return SignaturePage(signature, *scoring(signature, data, options)).html()


@takes(ScoringOptions, ReportOptions, FigureOptions, TableOptions)
def plots(
    signature: Signature | FilePath, data: Any = None, **options: Unpack[ReportOptions]
) -> dict[str, str]:
    """The plots of `report`'s page as SVG, by the names of their files.

    Parameters
    ----------
    signature, data
        As for `report`.
    **options

    Examples
    --------
    >>> labels = "examples/leukaemia/outside_labels.tsv"
    >>> roc = sigfmt.plots(signature, table, labels=labels, target="bcr_abl")["roc.svg"]
    """
    signature = as_signature(signature)
    return SignaturePage(signature, None, scoring(signature, data, options)[1]).svgs()


def scoring(
    signature: Signature, data: Any, options: ReportOptions
) -> tuple[Iterable[Batch] | None, Cohort | None]:
    """The batches of the data, if there is any; and with labels, the cohort that they add up to."""
    rest: Any = dict(options)
    if data is None:
        refuse_unused("without data", **rest)
        return None, None
    if (labels := rest.pop("labels", None)) is None:
        of_labels = ("target", "event", "id_column", "positive", *FigureOptions.__annotations__)
        refuse_unused(
            Message("without {labels}"), **{name: rest.pop(name, None) for name in of_labels}
        )
        return batches_of(signature, data, rest), None
    refuse_unused(
        Message("with {labels}, whose columns serve"), covariates=rest.pop("covariates", None)
    )
    cohort = Cohort(signature, data, labels, rest)
    return cohort.batches(), cohort


class SignaturePage:
    def __init__(
        self, signature: Signature, batches: Iterable[Batch] | None, cohort: Cohort | None
    ) -> None:
        require_packages()
        self.signature, manifest, pipeline = signature, signature.manifest, signature.pipeline
        with blame(f"the signature {manifest['about']['name']}"):
            signature.self_test.run(pipeline)
        self.results = None if batches is None else scored(signature, batches)
        record = stored_record(manifest, classes := pipeline.model.classes)
        shown = {f"stored_{name}": one for name, one in forest(record)}
        self.stored = Section.of(record, classes, pipeline.decision.calls, shown)
        self.fitting = dict(_curve(signature, manifest["training"]))
        self.fitting |= chosen(manifest["metadata"].get(CHOSEN), set(signature.features))
        self.validation = None
        if cohort:
            record = asdict(evaluation_of(cohort, judged := cohort.judged()))
            shown = plots_of(judged, record)
            self.validation = Section.of(
                record, judged.target.classes, judged.decision.calls, shown
            )

    def svgs(self) -> dict[str, str]:
        shown = (
            (self.validation.plots if self.validation else {}) | self.stored.plots | self.fitting
        )
        return {f"{name}.svg": svg(*one) for name, one in shown.items()}

    def html(self) -> str:
        signature, pipeline = self.signature, self.signature.pipeline
        model, features = pipeline.model, signature.features
        lines = list(formula(model, features)) if isinstance(model, Chain) else []
        weights = np.zeros((1, 0)) if lines else as_linear(model).effects
        largest = np.argsort(-np.abs(weights).max(axis=0), kind="stable")[:WEIGHTS_SHOWN]
        return render(
            "signature",
            digest=signature.digest,
            manifest=signature.manifest,
            facts=defaultdict(str, signature.summary()),
            pipeline=pipeline,
            steps=[(step.kind, _meaning(step)) for step in pipeline.steps],
            weights=[(features[at], weights[:, at].tolist()) for at in largest],
            heaviest=float(np.abs(weights).max(initial=0)),
            formula=lines,
            fitting=self.fitting,
            stored=self.stored,
            validation=self.validation,
            not_held_out=NOT_HELD_OUT,
            results=self.results,
        )


def _meaning(step: Step) -> str:
    return (sys.modules[type(step).__module__].__doc__ or "").partition("\n")[0]


def _curve(signature: Signature, training: Json | None) -> Plots:
    if not training or not training["curve"] or len(signature.arrays[training["curve"]]) < 2:
        return
    settings, losses, errors = signature.arrays[training["curve"]].T
    name, best = next(iter(training["settings"].items()), ("setting", np.nan))
    if name == "lambda" and settings.min() > 0 and best > 0:
        name, settings, best = "log10 of lambda", np.log10(settings), np.log10(best)
    band = np.concatenate([losses + errors, (losses - errors)[::-1]])
    plot = Plot(Axis.around(name, settings), Axis.around("Held-out loss", band))
    plot.line("band", np.concatenate([settings, settings[::-1]]), band)
    plot.line("curve", settings, losses)
    plot.upright(best)
    caption = "The loss on held-out samples, give or take one standard error."
    yield "cross_validation", Captioned(plot, f"{caption} The dashed line is the chosen setting.")
