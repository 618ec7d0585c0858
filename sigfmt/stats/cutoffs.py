"""Chooses cut-offs for a sensitivity or a specificity, from scores that no model was fitted to."""

import logging
import math
from typing import NamedTuple

import numpy as np

from scorer.parts import Floats, Indices, InputError, Mask, Message, UsageError
from sigfmt.stats.target import Target

log = logging.getLogger(__name__)

CHOSEN_FOR = ", with the cut-offs for "  # in the method of a file's performance
FOLDS = 10
DOUBT = 0.05  # chosen: a figure that may well be this much lower is announced as unsure


class Aims(NamedTuple):
    sensitivity: float | None
    specificity: float | None

    def __str__(self) -> str:
        return " and ".join(f"a {name} of {aim:g}" for name, aim in self.given.items())

    @property
    def given(self) -> dict[str, float]:
        return {name: aim for name, aim in self._asdict().items() if aim is not None}

    def require_possible(self, target: Target) -> None:
        """With n patients, even the most extreme score is passed by one new patient in n + 1."""
        for name, aim in self.given.items():
            option = Message("{sensitivity}" if name == "sensitivity" else "{specificity}")
            if not 0.5 <= aim < 1 or len(target.classes) != 2:
                detail = "{option} is for two classes, and from 0.5 to below 1, as in 0.95"
                raise UsageError("bad_cutoffs", Message(detail, option=option))
            count, label = _patients(target, name)
            if count < (needed := math.ceil(round(aim / (1 - aim), 9))):
                detail = (
                    "a {name} of {aim:g} needs {needed} patients who are {label}, and there are "
                    "{count}; add some, or lower {option}"
                )
                facts = {"name": name, "aim": aim, "needed": needed, "label": label, "count": count}
                raise InputError("too_few_samples", Message(detail, option=option, **facts))

    def cutoffs(self, scores: Floats, target: Target) -> list[float]:
        """The one that rules out, then the one that rules in; or one that does both."""
        from scipy.special import betaincinv

        for name, aim in self.given.items():
            count, label = _patients(target, name)
            least = betaincinv(aim * (count + 1), (1 - aim) * (count + 1), 0.05)
            doubtful = least < aim - DOUBT
            log.log(
                logging.WARNING if doubtful else logging.INFO,
                "The cut-off for a %s of %.3g rests on %d patients who are %s%s. It gives that on "
                "average, and one time in twenty less than %.2f.",
                *(name, aim, count, label, ", too few to promise it" * int(doubtful), least),
            )
        first = _first_samples(target)
        found = self._quantiles(scores[first], target.values[first] == 1)
        if found[0] >= found[-1] and len(found) > 1:
            log.info("One cut-off gives both figures, so there is no grey zone.")
            found = [float(np.mean(found))]
        # A quantile can be one patient's score.
        places = 2 - math.floor(math.log10(scores.std() or 1))
        return sorted({round(cutoff, places) for cutoff in found})

    def zones(self, scores: Floats, target: Target, count: int) -> Indices:
        """Each sample's zone, by `count` cut-offs that were chosen without it."""
        patients = np.arange(len(scores)) if target.patients is None else target.patients
        folds = np.unique(patients, return_inverse=True)[1] % FOLDS
        first, zones = _first_samples(target), np.empty(len(scores), np.intp)
        for fold in np.unique(folds):
            others = first[folds[first] != fold]
            found = self._quantiles(scores[others], target.values[others] == 1)
            if count == 1 or found[0] >= found[-1]:
                found = [float(np.mean(found))] * count
            zones[folds == fold] = np.searchsorted(found, scores[folds == fold])
        return zones

    def _quantiles(self, scores: Floats, positive: Mask) -> list[float]:
        """By Weibull's rule, which gives new patients the wanted share on average."""
        sides = {"sensitivity": (positive, -1), "specificity": (~positive, 1)}
        return [
            sign * _above(sign * scores[members], sign * scores, self.given[name])
            for name, (members, sign) in sides.items()
            if name in self.given and members.any()
        ] or [0]


def _above(own: Floats, scores: Floats, aim: float) -> float:
    """What that share of `own` lies below. Equal scores, as of points, must all be on one side."""
    cutoff = float(np.quantile(own, aim, method="weibull"))
    if np.count_nonzero(equal := np.isclose(scores, cutoff, 1e-9, 1e-12)) < 2:
        return cutoff
    higher = scores[(scores > cutoff) & ~equal]
    return float(cutoff + (higher.min() if len(higher) else cutoff + (scores.std() or 1))) / 2


def _patients(target: Target, aim: str) -> tuple[int, str]:
    """How many bear on it, and their class."""
    at = int(aim == "sensitivity")
    return round(target.portions @ (target.values == at)), target.classes[at]


def _first_samples(target: Target) -> Indices:
    everyone = np.arange(len(target.values))
    return np.unique(everyone if target.patients is None else target.patients, return_index=True)[1]
