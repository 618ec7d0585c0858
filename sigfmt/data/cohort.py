"""Scores labelled samples as a lab would, and sets their results beside their labels."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scorer import Batch, Result, Signature
from scorer.parts import (
    CONTROL,
    OK,
    Decision,
    Floats,
    InputError,
    Message,
    Pipeline,
    Samples,
    UsageError,
    loose,
    some,
)
from scorer.readers import TableOptions, blame, ids_or_sheet, refuse_unused, table_options
from sigfmt.data.labels import FigureOptions, LabelOptions, read_labels
from sigfmt.data.options import given_data
from sigfmt.data.targets import class_positions, is_finite_number, survival
from sigfmt.stats.figures.judging import Judged, require_prevalence
from sigfmt.stats.metrics import zones_of
from sigfmt.stats.replicates import merged
from sigfmt.stats.target import Target

log = logging.getLogger(__name__)

MAX_NEARNESS = 0.5  # chosen: it is reached when about half of the samples are shared


class CohortOptions(TableOptions, FigureOptions, total=False):
    """
    target, event, id_column
        As for `train`. Any covariates are columns of `labels`.
    positive : str
        For a signature with no classes of its own: the label that a high score means.
    scale, platform, column, gene_map, features, samples : optional
        As for `Signature.score`.
    """

    target: str | None
    event: Any
    id_column: str | None
    positive: str | None
    scale: str | None
    platform: str | None
    column: str | None
    gene_map: Any
    features: Iterable[object] | None
    samples: Any


class Cohort:
    """Once its `batches` have been gone through, it can be `judged`."""

    def __init__(
        self, signature: Signature, data: Any, labels: Any, options: CohortOptions
    ) -> None:
        self.signature, self.options = signature, options
        model, target = signature.pipeline.model, options.get("target")
        ids, self.run_sheet = ids_or_sheet(options.get("samples"))
        reading: Any = {"column": options.get("column") or signature.pipeline.input.column}
        self.data = given_data(
            data, reading | {"features": options.get("features"), "samples": ids}
        )
        has_events = options.get("event") is not None
        if (model.link == "log_hazard" and not has_events) or (
            len(model.classes) > 2 and has_events
        ):
            detail = Message("give {event} for a Cox signature, and not for one of several classes")
            raise UsageError("no_event", detail)
        trained_for = (signature.manifest["training"] or {}).get("target")
        if target and trained_for and loose(target) != loose(trained_for):
            log.info("Judging by %r a signature that was trained for %r.", target, trained_for)
        columns: LabelOptions = {
            "target": target,
            "event": options.get("event"),
            "id_column": options.get("id_column"),
        }
        self.labels = read_labels(labels, self.data, columns, reading | table_options(options))
        self.rows, self.files = list[Result](), list[str | None]()
        self.profiles: list[Floats] = []
        self.withheld: dict[str, int] = {}  # by code
        self.is_own = False  # whether these are the samples that the signature was made from

    def batches(self) -> Iterator[Batch]:
        signature, pipeline = self.signature, self.signature.pipeline
        stream: Any = signature.stream if isinstance(self.data, Samples) else signature.stream_files
        stated = {key: self.options.get(key) for key in ("scale", "platform", "column", "gene_map")}
        stated["covariates"] = self.labels.sheet if pipeline.model.covariates else None
        if isinstance(self.data, Samples):
            refuse_unused("on data in memory", **table_options(self.options))
        for batch in stream(
            self.data, samples=self.run_sheet, **stated, **table_options(self.options)
        ):
            if batch.error:
                raise batch.error
            self.rows += batch.results.rows
            self.files += [batch.file] * len(batch.results)
            if batch.trace and pipeline.fingerprint:
                self.profiles.append(batch.trace.outputs[:, pipeline.fingerprint.positions])
            yield batch

    def judged(self, *, whatever_the_call: bool = False) -> Judged:
        """With `whatever_the_call`, a score that is withheld only as borderline counts too."""
        for _ in () if self.rows else self.batches():
            pass
        pipeline, known = self.signature.pipeline, self.labels
        places = [at for at, row in enumerate(self.rows) if row.status != CONTROL]
        found = known.wanted.among(
            [self.rows[at].sample for at in places], [self.files[at] for at in places]
        )
        places, ids = [places[at] for at in found], list(found.values())
        rows = [self.rows[at] for at in places]
        called = np.array(
            [row.status == OK or (whatever_the_call and row.code == "borderline") for row in rows]
        )
        self.withheld = dict(Counter(str(row.code) for row in rows if row.status != OK))
        if self.profiles:
            self.is_own = _is_own_cohort(self.signature, np.vstack(self.profiles)[places][called])
        with blame(known.sheet.source):
            target, decision = _truth(
                self.signature, known.targets(ids), known.of(ids, "event"), self.options
            )
        require_prevalence(prevalence := self.options.get("prevalence"), target)
        if patients := known.patients(ids, self.options.get("target")):
            target = replace(target, patients=merged(np.arange(len(ids)), patients))
        scores = np.full((len(rows), len(pipeline.model.score_names)), np.nan)
        for at in np.flatnonzero(called).tolist():
            scores[at] = rows[at].scores
        own = target.classes == pipeline.model.classes and (target.classes or pipeline.model.times)
        with np.errstate(all="ignore"):
            probabilities = pipeline.model.probabilities(scores)[:, slice(None if own else 0)]
        by, groups = known.grouping(ids, self.options.get("by"))
        return Judged(
            target,
            decision.own(scores),
            replace(decision, scores=(), further=()),
            zones_of(np.nan_to_num(scores), decision),
            probabilities,
            1.0 * ~called,
            pipeline.model.times,
            by,
            groups,
            prevalence,
            np.unique(studies, return_inverse=True)[1]
            if (studies := known.grouping(ids, None)[1])
            else None,
        )


def single_output(pipeline: Pipeline, name: str | None = None) -> Decision | None:
    """The decision on the one score that is no class's, or on that `name`. It may give no calls."""
    main, names = pipeline.decision, list(map(loose, pipeline.model.names))
    count = len(pipeline.model.score_names)
    if count == 1:
        return main
    rivals = (main.scores or range(count)) if main.rule in ("largest", "smallest") else ()
    free = [at for at in range(count) if at not in rivals]
    if name and loose(name) in names:
        free = [names.index(loose(name))]
    elif main.rule == "cutoffs":
        free = list(main.scores)
    if len(free) != 1:
        return None
    zoned = (one for one in (main, *main.further) if one.scores == tuple(free))
    return next(zoned, Decision("none", (), (), scores=tuple(free)))


def _truth(
    signature: Signature,
    labels: Sequence[str],
    events: Sequence[str] | None,
    options: CohortOptions,
) -> tuple[Target, Decision]:
    """What the labels are, and the decision whose scores they judge."""
    pipeline, positive = signature.pipeline, options.get("positive")
    classes, main = pipeline.model.classes, pipeline.decision
    single = single_output(pipeline, options.get("target"))
    if classes or events is not None:
        refuse_unused(
            "where the signature or the events say what a high score means", positive=positive
        )
    if events is not None and single:
        return survival(labels, events), single
    if positive is not None and single:
        high = np.array(class_positions(labels, [str(positive)])) == 0
        others = [label for label, is_high in zip(labels, high, strict=True) if not is_high]
        if high.any() and others and min(class_positions(others, others[:1])) == 0:
            return Target("binomial", 1.0 * high, (others[0], str(positive))), single
        detail = "{positive} needs two labels, and is one of them; there are {found}"
        raise InputError("unknown_class", Message(detail, found=some(sorted(set(labels)))))
    for decision in (main, *main.further):
        # Labels of the outer zones alone are two classes, with grey zones between them.
        ends = decision.calls[:: max(len(decision.calls) - 1, 1)] * (decision.rule == "cutoffs")
        for names in [classes] if classes else [ends, decision.calls]:
            if min(positions := class_positions(labels, names)) >= 0:
                return Target("", np.array(positions, float), names), decision
    if single and not classes and all(map(is_finite_number, labels)) and len(set(labels)) > 1:
        return Target("gaussian", np.array(labels, float)), single
    names = classes or main.calls
    odd = {
        label for label, at in zip(labels, class_positions(labels, names), strict=True) if at < 0
    }
    detail = "the labels hold {odd}; each must be one of {names}"
    if not classes:
        detail = detail.removesuffix(" one of {names}") + " one of {names}, or" * bool(names)
        detail += (
            " a number. For two other labels, give {positive}"
            if single
            else " the value of an output, in a column of its name"
        )
    raise InputError("unknown_class", Message(detail, odd=some(sorted(odd)), names=some(names, 12)))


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
