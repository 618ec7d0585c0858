"""The parts of a signature, for the program that builds one. They are no promise to others."""

from scorer.analysis.weights import as_linear
from scorer.container.decoding import describe
from scorer.container.manifest import FORMAT, FORMAT_VERSION, validated
from scorer.container.selftest import SelfTest, misses
from scorer.core.arrays import Floats, Indices, Mask, median, runs
from scorer.core.chain import Affine, Chain, Curve, Operation, Rank, UnitLength
from scorer.core.covariates import MISSING_CODES, Covariate, joint_effect
from scorer.core.decision import Decision, Uncertainty
from scorer.core.errors import (
    CONTROL,
    ERROR,
    NO_CALL,
    OK,
    InputError,
    Message,
    OutputError,
    Reason,
    SigError,
    SignatureError,
    UsageError,
    some,
)
from scorer.core.fingerprint import Fingerprint, Profile
from scorer.core.identifiers import as_number, label_key, loose, match_features
from scorer.core.imputation import Imputation
from scorer.core.input_checks import INPUT_CHECKS
from scorer.core.inputs import ChipInput, FeatureMatch, Input, TableInput
from scorer.core.limits import Figure, InputLimits, LaneLimits, Limit, depth, variety
from scorer.core.models import LinearModel, Model, ScoredSample, sums_to_zero
from scorer.core.pipeline import Pipeline
from scorer.core.samples import Chip, Samples
from scorer.core.scale_mistakes import Likeness
from scorer.core.scales import LINEAR, LOG2, SCALES, Scale
from scorer.core.steps import vsn_likelihood
from scorer.core.steps.aggregate import Aggregate
from scorer.core.steps.base import (
    ReferenceStep,
    Step,
    WholeSampleStep,
    apply_steps,
    carried,
    required_inputs,
)
from scorer.core.steps.combine import Combine
from scorer.core.steps.groups import GroupStep, places_of
from scorer.core.steps.housekeeping import Housekeeping
from scorer.core.steps.log import Log
from scorer.core.steps.mas5 import Mas5
from scorer.core.steps.median_ratio import MedianRatio
from scorer.core.steps.probe_summary import ProbeSummary
from scorer.core.steps.quantile import Quantile
from scorer.core.steps.rebase import Rebase
from scorer.core.steps.total import Total
from scorer.core.steps.vsn import Vsn
from scorer.core.store import Json
from scorer.core.trace import InputTrace, Trace
from scorer.core.wells import LATEST_CT, WELL_SPREAD

__all__ = [
    "CONTROL", "ERROR", "FORMAT", "FORMAT_VERSION", "INPUT_CHECKS", "LATEST_CT", "LINEAR", "LOG2",
    "MISSING_CODES", "NO_CALL", "OK", "SCALES", "WELL_SPREAD", "Affine", "Aggregate", "Chain",
    "Chip", "ChipInput", "Combine", "Covariate", "Curve", "Decision", "FeatureMatch", "Figure",
    "Fingerprint", "Floats", "GroupStep", "Housekeeping", "Imputation", "Indices", "Input",
    "InputError", "InputLimits", "InputTrace", "Json", "LaneLimits", "Likeness", "Limit",
    "LinearModel", "Log", "Mas5", "Mask", "MedianRatio", "Message", "Model", "Operation",
    "OutputError", "Pipeline", "ProbeSummary", "Profile", "Quantile", "Rank", "Reason", "Rebase",
    "ReferenceStep", "Samples", "Scale", "ScoredSample", "SelfTest", "SigError", "SignatureError",
    "Step", "TableInput", "Total", "Trace", "Uncertainty", "UnitLength", "UsageError", "Vsn",
    "WholeSampleStep", "apply_steps", "as_linear", "as_number", "carried", "depth", "describe",
    "joint_effect", "label_key", "loose", "match_features", "median", "misses", "places_of",
    "required_inputs", "runs", "some", "sums_to_zero", "validated", "variety", "vsn_likelihood",
]  # fmt: skip
