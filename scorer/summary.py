"""A signature in words."""

from scorer.core.decision import Decision
from scorer.core.fingerprint import Fingerprint
from scorer.core.inputs import Input
from scorer.core.limits import Limit
from scorer.core.models import LinearModel, as_linear
from scorer.core.pipeline import Pipeline
from scorer.core.store import Json
from scorer.core.uncertainty import Uncertainty


def facts(manifest: Json, pipeline: Pipeline, digest: str) -> dict[str, str | None]:
    about, model, gaps = manifest["about"], as_linear(pipeline.model), pipeline.imputation
    return {
        "Name": about["name"],
        "Digest": digest,
        "Parent": manifest["parent"],
        "Intended use": about["intended_use"],
        "Authors": "; ".join(about["authors"]),
        "Citation": about["citation"],
        "Licence": about["licence"],
        "Platform": manifest["platform"]["name"],
        "Feature IDs": manifest["platform"]["id_namespace"],
        "Input": f"{pipeline.input}; needs {len(pipeline.required)} values, and checks up to "
        f"{len(pipeline.input)}",
        "Steps": ", ".join(step.kind for step in pipeline.steps) or "none",
        "Model": f"{len(model.positions)} features, {model.link} link, "
        + ("zero-sum" if model.zero_sum else "not zero-sum, so not shift-invariant"),
        "High score": model.classes[-1] if len(model.classes) == 2 else None,
        "Covariates": "; ".join(f"{one.name}: {one.allowed}" for one in model.covariates),
        "Survival to": ", ".join(f"{time:g}" for time in model.times),
        "Origin": manifest["origin"] and "; ".join(filter(None, manifest["origin"].values())),
        "Calls": _zones(pipeline.decision),
        "Training": manifest["training"] and _training(manifest["training"]),
        "Limits": "; ".join(_limit(one, pipeline.input) for one in pipeline.limits.declared),
        "CodeSets": ", ".join(pipeline.limits.lane.codesets),
        "Gaps": gaps and f"up to {gaps.max_missing} missing values are filled",
        "Fingerprint": _fingerprint(pipeline.fingerprint),
        "Calibration": manifest["calibration"] and _calibration(manifest["calibration"], model),
        "Error": pipeline.uncertainty and _error(pipeline.uncertainty, pipeline.decision),
        "Performance": manifest["performance"] and _performance(manifest["performance"]),
        "By study": manifest["performance"] and _by_study(manifest["performance"]["metrics"]),
    }


def _zones(decision: Decision) -> str:
    if decision.rule == "none":
        return "none: scores only"
    if decision.rule == "largest":
        return f"the largest score of {', '.join(decision.calls)}"
    bounds = zip(decision.calls, decision.cutoffs, strict=False)
    return "".join(f"{call} <= {cutoff:.15g} < " for call, cutoff in bounds) + decision.calls[-1]


def _limit(limit: Limit, input_: Input) -> str:
    """As its author wrote it."""
    of, low, high = limit.of, limit.lowest, limit.highest
    if limit.inputs is not None and input_.features:
        of += f"({','.join(input_.features[at] for at in limit.inputs)})"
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


def _calibration(calibration: Json, model: LinearModel) -> str:
    offsets = zip(model.offsets, calibration["offset_errors"], strict=False)
    return (
        f"by {calibration['basis']}, on {calibration['samples']} samples "
        f"({calibration['dropped']} dropped); slope {model.slope:.3g}; offset "
        + ", ".join(f"{offset:.4g} (standard error {error:.2g})" for offset, error in offsets)
    )


def _by_study(metrics: Json) -> str:
    studies: dict[str, list[str]] = {}
    for key, value in metrics.items():
        name, _, study = key.partition(" in ")
        studies.setdefault(study, []).append(f"{name} {value:.2f}")
    return "; ".join(f"{study}: {', '.join(own)}" for study, own in studies.items() if study)


def _error(uncertainty: Uncertainty, decision: Decision) -> str:
    errors = ", ".join(f"{error:.2g}" for error in uncertainty.errors)
    rule = f"; a call under {uncertainty.level:.0%} sure is withheld" * bool(decision.calls)
    return f"{errors}, from {uncertainty.basis}{rule}"


def _performance(performance: Json) -> str:
    pooled = {name: value for name, value in performance["metrics"].items() if " in " not in name}
    figures = ", ".join(f"{name} {value:.3g}" for name, value in pooled.items())
    return f"{figures} ({performance['method']})"
