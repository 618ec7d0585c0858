"""What is to be predicted."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from scorer.parts import Floats, Indices, InputError, Mask, Message, UsageError

FAMILIES = ("gaussian", "binomial", "multinomial", "cox")
# No mean in a signature comes from fewer samples, since it would say too much of each. Five is
# the usual threshold of statistical disclosure control.
MIN_GROUP_SIZE = 5


@dataclass(frozen=True)
class Target:
    family: str
    values: Floats  # the number; the position in `classes`; or for Cox, samples x (time, event)
    classes: tuple[str, ...] = ()
    weights: Floats | None = None
    patients: Indices | None = None  # a number for each sample's patient, if some have several
    studies: Indices | None = None  # each sample's position in `study_names`, if there are several
    study_names: tuple[str, ...] = ()

    @property
    def portions(self) -> Floats:
        """What each sample is of its patient's, so that every patient counts once."""
        if self.patients is None:
            return np.ones(len(self.values))
        portions: Floats = 1 / np.bincount(self.patients)[self.patients]
        return portions

    @property
    def class_sizes(self) -> dict[str, int]:
        return {name: int((self.values == at).sum()) for at, name in enumerate(self.classes)}

    @property
    def class_fractions(self) -> dict[str, float]:
        """As the fit weighted them."""
        weights = np.ones(len(self.values)) if self.weights is None else self.weights
        return dict(
            zip(self.classes, (self.indicators @ weights / weights.sum()).tolist(), strict=True)
        )

    @property
    def indicators(self) -> Mask:
        """Classes x samples."""
        members = [self.values == at for at in range(len(self.classes))]
        return np.array(members, bool).reshape(len(members), len(self.values))

    @property
    def groups(self) -> list[Mask]:
        """The samples of each class, and of each study."""
        return [
            *self.indicators,
            *(np.asarray(self.studies == at) for at in range(len(self.study_names))),
        ]

    @property
    def varies_by_study(self) -> list[bool]:
        """Whether each study has labels to compare: several values, or for survival an event."""
        parts = (self.values[self.studies == at] for at in range(len(self.study_names)))
        return [bool(own[:, 1].any() if self.family == "cox" else np.ptp(own)) for own in parts]

    def subset(self, samples: Indices) -> "Target":
        weights = None if self.weights is None else self.weights[samples]
        patients = None if self.patients is None else self.patients[samples]
        studies = None if self.studies is None else self.studies[samples]
        values = self.values[samples]
        return replace(self, values=values, weights=weights, patients=patients, studies=studies)


def weighted(target: Target, weights: ArrayLike | None, *, balance: bool) -> Target:
    """With `balance`, every class ends with the same total weight."""
    if weights is None and not balance:
        return target
    sizes = np.ones(len(target.values)) if weights is None else np.array(weights, dtype=float)
    if (
        sizes.shape != target.values.shape[:1]
        or not (np.isfinite(sizes) & (sizes >= 0)).all()
        or not sizes.any()
    ):
        raise InputError(
            "bad_weights", "give each sample a finite weight of at least 0, not all zero"
        )
    if balance:
        if not target.classes:
            raise UsageError("no_classes", Message("only classes can be balanced; omit {balance}"))
        sizes /= np.maximum(target.indicators @ sizes, 1e-300) @ target.indicators
    return replace(target, weights=sizes)
