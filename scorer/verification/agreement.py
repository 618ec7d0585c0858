"""Compares two lots, instruments or sites on the same samples, through the signature."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scorer.core.arrays import Floats
from scorer.core.errors import CONTROL, OK, InputError, Message, some
from scorer.core.pipeline import Pipeline
from scorer.readers.sample_sheet import sample_key
from scorer.results import Result
from scorer.session import Batch

MIN_PAIRS = 5
# These limits are chosen. The first two are in standard deviations of the patients' scores.
MAX_BIAS = 0.2  # a small effect, by Cohen's convention
MAX_DIFFERENCE = 0.8  # for either limit of agreement; a large one
MAX_CHANGED = 0.1  # of the pairs that have a call on both sides
MAX_LOST = 0.2  # of the calls that the former measurements got
# A score that these withhold is still what the assay gave.
_MEASURED = ("borderline", "foreign_profile", "wild_feature", "wrong_scale", "unverified")

Readings = dict[str, list[Result]]  # each patient's replicates


@dataclass(frozen=True)
class Precision:
    """The pooled standard deviation of each score, within the `replicates` of so many `samples`."""

    samples: int
    replicates: int
    deviations: tuple[float, ...]

    def __str__(self) -> str:
        counts = f"{self.replicates} replicates of {self.samples} samples"
        return f"{_listed(self.deviations)}, the standard deviation within {counts}"


@dataclass(frozen=True)
class Agreement:
    """How new measurements of so many `pairs` of samples compare with former ones.

    Each score has a `bias`, new less former, with its standard error and its 95% `limits` of
    agreement. They are judged against the `spread` of the patients' scores. Of the pairs `called`
    on both sides, some `changed` their call. The `lost` had a result and now have none. It has
    `passed` if there are no `failures`. Replicates give the `precision` of either side.
    """

    passed: bool
    pairs: int
    bias: tuple[float, ...]
    bias_error: tuple[float, ...]
    limits: tuple[tuple[float, float], ...]
    spread: tuple[float, ...]
    called: int
    changed: tuple[str, ...]
    lost: tuple[str, ...]
    unpaired: tuple[str, ...]
    precision: Precision | None
    precision_against: Precision | None
    failures: tuple[str, ...]
    scores: tuple[str, ...] = ("score",)  # their columns, in the order of the figures

    def summary(self) -> dict[str, str]:
        """In words, by title."""
        ranges = "; ".join(f"{low:.3g} to {high:.3g}" for low, high in self.limits)
        bias, widest = (np.multiply(self.spread, one) for one in (MAX_BIAS, MAX_DIFFERENCE))
        facts = {
            "Pairs": f"{self.pairs}",
            "Scores": ", ".join(self.scores) * (len(self.scores) > 1),
            "Unpaired": some(self.unpaired),
            "Bias": f"{_listed(self.bias)}, with a standard error of {_listed(self.bias_error)}; "
            f"{_listed(bias)} is allowed either way",
            "Agreement": f"95% limits {ranges}; {_listed(widest)} is allowed either way",
            "Changed calls": f"{len(self.changed)} of {self.called} {some(self.changed)}".strip()
            * (self.called > 0),
            "Lost results": f"{len(self.lost)} {some(self.lost)}".strip(),
            "Precision": self.precision and str(self.precision),
            "Former ones": self.precision_against and str(self.precision_against),
        }
        return {title: text for title, text in facts.items() if text}


def readings(batches: Iterable[Batch]) -> Readings:
    found: Readings = {}
    for batch in batches:
        if batch.error:
            raise batch.error
        for row in batch.results:
            if row.status != CONTROL:
                found.setdefault(sample_key(row.sample), []).append(row)
    return found


def precision(found: Readings) -> Precision | None:
    sets = [scores for scores in map(_scores, found.values()) if len(scores) > 1]
    if not sets:
        return None
    count = sum(map(len, sets))
    squares = sum(len(scores) * scores.var(axis=0) for scores in sets)
    return Precision(len(sets), count, tuple(np.sqrt(squares / (count - len(sets))).tolist()))


def agreement(new: Readings, old: Readings, pipeline: Pipeline) -> Agreement:
    both = [key for key in old if key in new]
    paired = [key for key in both if len(_scores(new[key])) and len(_scores(old[key]))]
    if len(paired) < MIN_PAIRS:
        codes = sorted({row.code or "" for key in both for row in (*new[key], *old[key])} - {""})
        detail = Message(
            "{both} IDs are on both sides, {paired} with sound scores{codes}, and this needs "
            "{least}; add some, or pair them in {samples}",
            both=len(both),
            paired=len(paired),
            codes=f" (others have {some(codes)})" * bool(codes),
            least=MIN_PAIRS,
        )
        raise InputError("cannot_verify", detail)
    after, before = (
        np.array([_scores(side[key]).mean(axis=0) for key in paired]) for side in (new, old)
    )
    bias, deviation = (after - before).mean(axis=0), (after - before).std(axis=0, ddof=1)
    spread = before.std(axis=0, ddof=1)
    if pipeline.fingerprint:
        spread = np.array(pipeline.fingerprint.score_spreads)
    had = [key for key in both if _calls(old[key])]
    called = [key for key in had if _calls(new[key]) and pipeline.decision.calls]
    changed = [key for key in called if _calls(new[key]) != _calls(old[key])]
    # Which scores fall just outside the borderline zone is chance.
    lost = [
        key
        for key in had
        if not _calls(new[key]) and all(row.code != "borderline" for row in new[key])
    ]
    tests = {
        "the bias is too large": (np.abs(bias) > MAX_BIAS * spread).any(),
        "single scores differ too much": (
            np.abs(bias) + 1.96 * deviation > MAX_DIFFERENCE * spread
        ).any(),
        f"over {MAX_CHANGED:.0%} of the calls changed": len(changed) > MAX_CHANGED * len(called),
        f"over {MAX_LOST:.0%} of the results were lost": len(lost) > MAX_LOST * len(had),
        "a control failed": any(row.code == "failed_run" for rows in new.values() for row in rows),
    }
    failures, rows = tuple(text for text, failed in tests.items() if failed), old | new

    def names(keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(rows[key][0].sample for key in keys)

    return Agreement(
        passed=not failures,
        pairs=len(paired),
        bias=tuple(bias.tolist()),
        bias_error=tuple((deviation / np.sqrt(len(paired))).tolist()),
        limits=tuple(
            zip((bias - 1.96 * deviation).tolist(), (bias + 1.96 * deviation).tolist(), strict=True)
        ),
        spread=tuple(spread.tolist()),
        called=len(called),
        changed=names(changed),
        lost=names(lost),
        unpaired=names(key for key in rows if key not in new or key not in old),
        precision=precision(new),
        precision_against=precision(old),
        failures=failures,
        scores=pipeline.model.score_names,
    )


def _scores(rows: list[Result]) -> Floats:
    """Replicates x scores. A score that rests on a non-detect is only a bound."""
    sound = (row for row in rows if row.code in (None, "filled", *_MEASURED))
    return np.array([row.scores for row in sound if row.scores])


def _calls(rows: list[Result]) -> set[str | None]:
    return {row.call for row in rows if row.status == OK}


def _listed(numbers: Iterable[float]) -> str:
    return ", ".join(f"{number:z.3g}" for number in numbers)
