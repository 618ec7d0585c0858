"""Numbers to a call. This imports numpy and the standard library, and opens no file."""

from typing import TYPE_CHECKING

from scorer.core.exports import on_demand

if TYPE_CHECKING:
    # isort: off
    from scorer.core.arrays import Floats, Indices, Mask, median
    from scorer.core.chain import Affine, Chain, Curve, Operation, Rank, UnitLength
    from scorer.core.covariates import MISSING_CODES, Covariate, joint_effect
    from scorer.core.decision import Decision, Uncertainty
    from scorer.core.errors import CONTROL, ERROR, NO_CALL, OK, Message, Reason, some
    from scorer.core.errors import InputError, OutputError, SigError, SignatureError, UsageError
    from scorer.core.fingerprint import Fingerprint, Profile
    from scorer.core.identifiers import as_number, explain_mismatch, label_key, loose
    from scorer.core.identifiers import match_features
    from scorer.core.imputation import Imputation
    from scorer.core.input_checks import INPUT_CHECKS
    from scorer.core.inputs import ChipInput, FeatureMatch, Input, TableInput
    from scorer.core.limits import Figure, InputLimits, LaneLimits, Limit, depth, variety
    from scorer.core.models import LinearModel, Model, as_linear, sums_to_zero
    from scorer.core.pipeline import Pipeline
    from scorer.core.progress import report_progress
    from scorer.core.samples import Chip, Samples
    from scorer.core.scale_mistakes import Likeness
    from scorer.core.scales import COUNTS, CT, LINEAR, LOG2, SCALES, VALUE, Scale
    from scorer.core.scored import ScoredSample
    from scorer.core.store import Json
    from scorer.core.trace import InputTrace, Trace
    from scorer.core.wells import LATEST_CT, WELL_SPREAD
else:
    __getattr__ = on_demand(
        __name__, "errors", "progress", "arrays", "scales", "samples", "identifiers", "limits",
        "covariates", "models", "inputs", "fingerprint", "scale_mistakes", "scored", "trace",
        "input_checks", "decision", "chain", "pipeline",
    )  # fmt: skip

__all__ = [
    "CONTROL", "COUNTS", "CT", "ERROR", "INPUT_CHECKS", "LATEST_CT", "LINEAR", "LOG2",
    "MISSING_CODES", "NO_CALL", "OK", "SCALES", "VALUE", "WELL_SPREAD", "Affine", "Chain", "Chip",
    "ChipInput", "Covariate", "Curve", "Decision", "FeatureMatch", "Figure", "Fingerprint",
    "Floats", "Imputation", "Indices", "Input", "InputError", "InputLimits", "InputTrace", "Json",
    "LaneLimits", "Likeness", "Limit", "LinearModel", "Mask", "Message", "Model", "Operation",
    "OutputError", "Pipeline", "Profile", "Rank", "Reason", "Samples", "Scale", "ScoredSample",
    "SigError", "SignatureError", "TableInput", "Trace", "Uncertainty", "UnitLength", "UsageError",
    "as_linear", "as_number", "depth", "explain_mismatch", "joint_effect", "label_key", "loose",
    "match_features", "median", "on_demand", "report_progress", "some", "sums_to_zero", "variety",
]  # fmt: skip
