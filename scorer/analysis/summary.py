"""A signature in words."""

import re

from scorer.analysis.figures import headline, stored_figures
from scorer.analysis.invariance import is_shift_invariant
from scorer.analysis.words import zones
from scorer.core.decision import Decision, Uncertainty
from scorer.core.fingerprint import Fingerprint
from scorer.core.inputs import Input
from scorer.core.limits import Limit
from scorer.core.models import LinearModel, Model
from scorer.core.pipeline import Pipeline
from scorer.core.store import Json


def facts(manifest: Json, pipeline: Pipeline, digest: str) -> dict[str, str | None]:
    about, model, gaps = manifest["about"], pipeline.model, pipeline.imputation
    decision, limits, input_ = pipeline.decision, pipeline.limits, pipeline.input
    record, platform = stored_figures(manifest), manifest["platform"]
    span = f" from {limits.lowest:.15g} to {limits.highest:.15g}" * input_.scale.absolute
    return {
        "Name": about["name"],
        "Digest": digest,
        "Parent": manifest["parent"],
        "Intended use": about["intended_use"],
        "Authors": "; ".join(about["authors"]),
        "Citation": about["citation"],
        "Licence": about["licence"],
        "DOI": about["doi"],
        "Organism": about["organism"],
        "Specimen": about["specimen"],
        "Trained on": ", ".join(about["accessions"]),
        "Platform": platform["name"],
        "Feature IDs": ", ".join(filter(None, [platform["id_namespace"], platform["annotation"]])),
        "Value unit": platform["value_unit"],
        "Input": f"{input_}{span}; needs {len(pipeline.required)} values, and checks up to "
        f"{len(pipeline.input)}",
        "Steps": ", ".join(step.kind for step in pipeline.steps) or "none",
        "Model": _model(model),
        "Outputs": ", ".join(
            f"{name} ({unit})" if unit else name
            for name, unit in zip(model.names, model.units, strict=True)
        ),
        "High score": model.classes[-1] if len(model.classes) == 2 else None,
        "Covariates": "; ".join(f"{one.name}: {one.allowed}" for one in model.covariates),
        "Survival to": ", ".join(f"{time:g}" for time in model.times),
        "Time unit": about["time_unit"],
        "Origin": manifest["origin"] and "; ".join(filter(None, manifest["origin"].values())),
        "Calls": "; ".join(_calls(one, model) for one in (decision, *decision.further)),
        "Training": manifest["training"] and _training(manifest["training"]),
        "Limits": "; ".join(_limit(one, pipeline.input) for one in pipeline.limits.declared),
        "CodeSets": ", ".join(pipeline.limits.lane.codesets),
        "Gaps": gaps and f"up to {gaps.max_missing} missing values are filled",
        "Fingerprint": _fingerprint(pipeline.fingerprint),
        "Calibration": manifest["calibration"] and _calibration(manifest["calibration"], model),
        "Error": pipeline.uncertainty and _error(pipeline.uncertainty, decision, model),
        "Performance": manifest["performance"] and _performance(manifest["performance"], record),
        "By study": manifest["performance"] and _by_study(manifest["performance"]["metrics"]),
    }


def _model(model: Model) -> str:
    count, invariant = f"{len(model.positions)} features", is_shift_invariant(model)
    if isinstance(model, LinearModel):
        level = "zero-sum" if invariant else "not zero-sum, so not shift-invariant"
        return f"{count}, {model.link} link, {level}"
    return f"{count}, a {model.kind} of operations, {'not ' * (not invariant)}shift-invariant"


def _calls(decision: Decision, model: Model) -> str:
    if decision.rule == "none":
        return "none: scores only"
    if decision.rule != "cutoffs":
        return f"the {decision.rule} score of {', '.join(decision.calls)}"
    by = f"by {model.names[decision.scores[0]]}, " if decision.scores and model.names else ""
    return by + zones(decision.calls, decision.cutoffs, decision.ties)


def _limit(limit: Limit, input_: Input) -> str:
    """As its author wrote it."""
    of, low, high = limit.of, limit.lowest, limit.highest
    if limit.inputs is not None and input_.features:
        of += f"({','.join(input_.features[at] for at in limit.inputs)})"
    of = re.sub("^score_(.*)", r"score(\1)", of)
    if high is None:
        return f"{of} >= {limit.range[0]:.15g}"
    return f"{of} <= {high:.15g}" if low is None else f"{low:.15g} <= {of} <= {high:.15g}"


def _training(training: Json) -> str:
    classes = ", ".join(f"{count} {name}" for name, count in training["class_sizes"].items())
    settings = "".join(f", {name} {value:.4g}" for name, value in training["settings"].items())
    return (
        f"{training['method']} ({training['family']}) for {training['target']}, on "
        f"{training['samples']} samples{f' ({classes})' if classes else ''} and "
        f"{training['features']} features{settings}"
    )


def _fingerprint(fingerprint: Fingerprint | None) -> str:
    if fingerprint is None or len(fingerprint.positions) < fingerprint.min_features:
        return "too small to check a sample by, so the user must assert the platform"
    return (
        f"{len(fingerprint.positions)} features, of which a sample needs {fingerprint.min_features}"
    )


def _calibration(calibration: Json, model: Model) -> str:
    basis = (
        f"by {calibration['basis']}, on {calibration['samples']} samples "
        f"({calibration['dropped']} dropped)"
    )
    if not isinstance(model, LinearModel):
        return f"{basis}; the cohort's constants were frozen again"
    offsets = zip(model.offsets, calibration["offset_errors"], strict=False)
    return f"{basis}; slope {model.slope:.3g}; offset " + ", ".join(
        f"{offset:.4g} (standard error {error:.2g})" for offset, error in offsets
    )


def _by_study(metrics: Json) -> str:
    studies: dict[str, list[str]] = {}
    for key, value in metrics.items():
        name, _, study = key.partition(" in ")
        studies.setdefault(study, []).append(f"{name} {value:.2f}")
    return "; ".join(f"{study}: {', '.join(own)}" for study, own in studies.items() if study)


def _error(uncertainty: Uncertainty, decision: Decision, model: Model) -> str:
    pairs = zip(uncertainty.errors, model.score_names, strict=True)
    errors = ", ".join(
        f"{error:.2g}{name.replace('score', '', 1).replace('_', ' for ', 1)}"
        for error, name in pairs
    )
    rule = f"; a call under {uncertainty.level:.0%} sure is withheld" * bool(decision.calls)
    return f"{errors}, from {uncertainty.basis}{rule}"


def _performance(performance: Json, record: Json | None) -> str:
    if record:
        return f"{headline(record)} ({performance['method']})"
    pooled = {name: value for name, value in performance["metrics"].items() if " in " not in name}
    figures = ", ".join(f"{name} {value:.3g}" for name, value in pooled.items())
    return f"{figures} ({performance['method']})"
