"""From labelled data to a signature."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from scorer import Signature, __version__
from scorer.analysis import FIGURES
from scorer.parts import ChipInput, Floats, Message, carried
from scorer.readers import TableOptions, refuse_unused
from sigfmt.arguments import known_as, takes
from sigfmt.comparison import counterpart
from sigfmt.data.dataset import Dataset
from sigfmt.data.labels import FigureOptions, LabelOptions, Labels, Outcomes
from sigfmt.data.loading import load_labelled
from sigfmt.data.options import DataOptions, tables_of
from sigfmt.data.patients import by_patient
from sigfmt.data.tables import Purpose
from sigfmt.dependencies import one_blas_thread
from sigfmt.export.build import AuthorOptions, ErrorOptions, PlatformOptions, build_signature
from sigfmt.export.manifest import About, Description, Performance, Platform, Training
from sigfmt.learning.eligibility import eligible_features
from sigfmt.learning.fitting import Fit, Task, learn
from sigfmt.learning.held_out import CHOSEN
from sigfmt.learning.options import LearningOptions
from sigfmt.learning.procedure import Residuals
from sigfmt.preprocessing.protocols import Normalised, normalise
from sigfmt.stats.errors import require_confidence
from sigfmt.stats.figures.judging import Judged, require_prevalence
from sigfmt.stats.metrics import metrics
from sigfmt.stats.mixture import CLASS_SCORES
from sigfmt.stats.profiles import strays
from sigfmt.stats.target import Target
from sigfmt.transfer import pairs

log = logging.getLogger(__name__)

_BY_STUDY = ("auc", "accuracy", "rmse", "concordance")


class PairedOptions(TypedDict, total=False):
    """
    paired : paths, DataFrame or AnnData
        Some of the samples on a second platform. Features that agree there are preferred.
    paired_scale, paired_normalize : str
        As `scale` and `normalize`, for those.
    """

    paired: Any
    paired_scale: str | None
    paired_normalize: str | None


class TrainOptions(
    LabelOptions,
    FigureOptions,
    DataOptions,
    LearningOptions,
    PairedOptions,
    AuthorOptions,
    ErrorOptions,
    total=False,
):
    pass


class Trained(Signature):
    """A signature fresh from `train`, with what its training samples scored when `held_out`.

    That is a table by column, which `pandas.DataFrame` takes. It goes into no file or pickle.
    """

    def __init__(self, signature: Signature, held_out: dict[str, list[Any]]) -> None:
        vars(self).update(vars(signature))
        self.held_out = held_out


@takes(
    LabelOptions,
    FigureOptions,
    DataOptions,
    TableOptions,
    LearningOptions,
    PairedOptions,
    AuthorOptions,
    PlatformOptions,
    ErrorOptions,
)
def train(data: Any, labels: Any, **options: Unpack[TrainOptions]) -> Trained:
    """Learn a signature from labelled samples.

    Parameters
    ----------
    data : paths, DataFrames, AnnData, or array or sparse matrix of shape (samples, features)
    labels : path, DataFrame, mapping by sample, or list of shape (samples,)
    **options

    Examples
    --------
    >>> trained = sigfmt.train(X, y, features=genes, scale="log2")
    >>> scores = trained.held_out["score"]
    """
    purpose = Purpose(prefer_complete=not options.get("max_missing"))
    require_confidence(confidence := options.get("confidence"))
    _require_describable(options)
    with one_blas_thread():
        dataset, known = load_labelled(data, labels, options, options, purpose)
        normalised, tables = normalise(dataset), tables_of(data)

        def outcomes_of(own: Dataset) -> Outcomes:
            listed = [tables[name] for name in own.raw.names if name in tables]
            return known.outcomes(own.ids, options, listed if len(listed) == len(own) else ())

        outcomes = outcomes_of(dataset)
        if odd := strays(normalised.values, outcomes.target.groups):
            normalised = normalised.without(odd)
            outcomes = outcomes_of(normalised.dataset)
        if outcomes.target.studies is None:
            refuse_unused(Message("without {study}"), confidence=confidence)
        outcomes = by_patient(outcomes, normalised.values, normalised.dataset.raw.names)
        task = _task(normalised, outcomes, options)
        by, groups = _grouping(known, normalised.dataset.ids, outcomes.target, options.get("by"))
        require_prevalence(prevalence := options.get("prevalence"), outcomes.target)
        fit = learn(task, options, options.get("cutoffs"), options.get("calls"))
        rows, uncertainty = (
            fit.trial.held_out.samples,
            fit.trial.error and fit.trial.error.at(confidence),
        )
        judged = replace(
            fit.judged, by=by, groups=groups and [groups[at] for at in rows], prevalence=prevalence
        )

        def described(withheld: Floats) -> Description:
            checked = replace(judged, withheld=withheld[rows]).with_borderline(uncertainty)
            return _description(normalised, task, replace(fit, judged=checked), options)

        signature = build_signature(
            normalised,
            fit.model,
            fit.decision,
            described,
            max_missing=options.get("max_missing"),
            preferred=task.eligible if len(task.eligible) < len(task.features) else None,
            uncertainty=uncertainty,
        )
    return Trained(signature, fit.trial.held_out.table(normalised.dataset.ids, judged, fit.model))


def _require_describable(options: TrainOptions) -> None:
    """A slip in the description should show before the training, and not after it."""
    Platform.of(options.get("platform"), options)
    about = (options.get("about") or About()).stored()
    if options.get("event") is None:
        refuse_unused(Message("without {event}"), time_unit=about["time_unit"])


def _grouping(
    known: Labels, ids: Sequence[str], target: Target, by: str | None
) -> tuple[str | None, list[str]]:
    if by is None and target.studies is not None:
        return "study", [target.study_names[at] for at in target.studies]
    return known.grouping(ids, by)


def _task(normalised: Normalised, outcomes: Outcomes, options: TrainOptions) -> Task:
    values, features, scale = normalised.values, normalised.features, normalised.dataset.input.scale
    answers = options.get("target"), options.get("event")
    if (censored := normalised.dataset.censored) is not None:
        censored = np.array([carried(normalised.steps, sample) for sample in censored])
    eligible = eligible_features(
        values, features, scale, outcomes.target, options.get("panel"), answers, censored
    )
    task = Task(values, features, eligible, outcomes)
    second = options.get("paired_scale"), options.get("paired_normalize")
    if options.get("paired") is None:
        refuse_unused(
            Message("without {paired}"), paired_scale=second[0], paired_normalize=second[1]
        )
        return task
    return _paired(
        task, normalised, options["paired"], {"scale": second[0], "normalize": second[1]}
    )


def _paired(task: Task, normalised: Normalised, data: Any, options: DataOptions) -> Task:
    """Only features that the second platform has too, with what differs between the two."""
    with known_as(scale="paired_scale", normalize="paired_normalize"):
        rows, columns, second = counterpart(normalised, data, options)
    first, names = normalised.values[np.ix_(rows, columns)], normalised.dataset.raw.names
    sound = pairs.sound_pairs(first, second, [names[at] for at in rows])
    eligible = np.isin(columns, task.eligible)
    values = pairs.differences(first[sound], second[sound]).residuals[:, eligible]
    log.info("Preferring weights that transfer, from %d pairs and %d features.", *values.shape)
    residuals = Residuals(rows[sound], values - values.mean(axis=0))
    return replace(task, eligible=columns[eligible], residuals=residuals)


def _description(
    normalised: Normalised, task: Task, fit: Fit, options: TrainOptions
) -> Description:
    name, about = str(options.get("target") or "signature"), options.get("about") or About()
    target, platform = task.outcomes.target, options.get("platform")
    if isinstance(input_ := normalised.dataset.input, ChipInput):
        platform = platform or input_.chip_type or None
    validation = fit.trial.validation
    if options.get("panel") is not None:
        validation += "; the choice of the listed features was not cross-validated"
    # Covariates are part of the held-out scores, and a batch with no labels has none.
    classes = None if fit.model.covariates else fit.trial.class_scores(target)
    eligible, final = (
        [task.features[at] for at in own] for own in (task.eligible, fit.model.positions)
    )
    training = Training(
        method=fit.method,
        family=target.family,
        target=name,
        samples=len(task.values),
        features=len(task.eligible),
        class_sizes=target.class_sizes,
        class_shares=target.class_fractions,
        settings=fit.settings,
        curve=fit.trial.selection.curve,
        seed=fit.seed,
        software=f"sigfmt {__version__}",
    )
    return Description(
        about._replace(name=about.name or name),
        Platform.of(platform, options),
        training,
        Performance(validation[:200], _bare_figures(fit.judged)),
        metadata={
            **({CLASS_SCORES: classes.to_json()} if classes else {}),
            FIGURES: fit.judged.stored(),
            CHOSEN: fit.trial.held_out.chosen(eligible, final),
        },
    )


def _bare_figures(own: Judged) -> dict[str, float]:
    """Pooled, and then the main ones for each study."""
    figures = metrics(own.scores, own.target, own.decision, own.zones)
    for at, study in enumerate(own.target.study_names):
        if len(rows := np.flatnonzero(own.target.studies == at)):
            part = own.subset(rows)
            found = metrics(part.scores, part.target, part.decision, part.zones)
            figures |= {f"{name} in {study}": found[name] for name in _BY_STUDY if name in found}
    return figures
