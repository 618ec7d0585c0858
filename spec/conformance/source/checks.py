"""The spec's checks on one sample, written for plainness and apart from the scorer.

They serve a linear model on log2 input with no steps, whose fingerprint has every input.
"""

import math
from itertools import product

import formulas
import numpy as np

WRONG_SCALES = [-1, math.log(2), math.log10(2), 1 / math.log(2), math.log2(10)]


class Sample:
    def __init__(self, tree, given):
        self.tree, self.own = tree, {key: np.array(one) for key, one in tree["fingerprint"].items()}
        self.x = np.array([math.nan if one == "NA" else one for one in given], float)
        self.present, model = np.isfinite(self.x), tree["model"]
        self.weighted = np.array(model["positions"])[np.any(model["weights"], axis=0)].tolist()
        self.guessed = [at for at in model["positions"] if not self.present[at]]
        # Too few anchors are left in these cases, so all inputs give the shift.
        self.x[self.guessed] = (self.own["means"] + np.nanmedian(self.x - self.own["means"]))[
            self.guessed
        ]

        means, self.m = self.own["means"][self.present], int(self.present.sum())
        r, (H, self.M) = self.x[self.present] - means, self.regression(self.present)
        self.misfit = np.mean(np.abs(r - np.median(r)) / self.own["spreads"][self.present])
        self.signal = means @ self.M @ means + 1e-9
        self.contrast = 1 + means @ self.M @ (r - np.median(r)) / self.signal
        self.surprise = np.zeros(len(self.x))
        self.surprise[self.present] = (r - H @ r) / (1 - np.diag(H))

    def regression(self, present):
        B = np.vstack([np.ones(len(present)), self.own["loadings"]])[:, present]
        W, P = np.diag(self.own["own_spreads"][present] ** -2.0), np.diag([0] + [1] * (len(B) - 1))
        H = B.T @ np.linalg.inv(B @ W @ B.T + P) @ B @ W
        return H, W @ (np.eye(len(H)) - H)

    def outcome(self, x):
        calls, scores, _ = formulas.outcome(list(x), [], self.tree["model"], self.tree["decision"])
        return calls["call"], next(iter(scores.values()))

    def differs(self, other):
        (call, score), (other_call, other_score) = self.outcome(self.x), self.outcome(other)
        return (
            call != other_call if call else abs(score - other_score) > self.own["score_spreads"][0]
        )

    def withstands(self, positions, middle, reach):
        """By trying every corner."""
        for signs in product((-1, 1), repeat=len(positions)):
            other = self.x.copy()
            other[positions] += middle + np.array(signs) * reach
            if self.outcome(other)[0] != self.outcome(self.x)[0]:
                return False
        return True

    def foreign_profile(self):
        (least, most), (low, high) = self.own["misfit"], self.own["contrast"]
        passes = least <= self.misfit <= most and low <= self.contrast <= high
        return self.m >= self.own["min_features"] and not passes

    def wild_feature(self):
        limits = self.own["tolerances"]
        wild = [at for at in self.weighted if abs(self.surprise[at]) > limits[at]]
        alone = all(self.withstands([at], -self.surprise[at], limits[at]) for at in wild)
        together = self.withstands(wild, -self.surprise[wild], 0)
        return bool(wild) and not (self.outcome(self.x)[0] and alone and together)

    def uncertain_gaps(self):
        return not self.withstands(self.guessed, 0, 3 * self.own["spreads"][self.guessed])

    def wrong_scale(self):
        def distance(factor):
            r = (factor * self.x - self.own["means"])[self.present]
            return r @ self.M @ r

        least = max(self.own.get("scale_odds", 0), math.log(2 if self.outcome(self.x)[0] else 20))
        for factor in WRONG_SCALES:
            odds = (self.m + 9) / 2 * math.log((10 + distance(1)) / (10 + distance(factor)))
            odds += (self.m - 1) * math.log(abs(factor))
            other = factor * self.x
            other -= (factor < 0) * np.nanmedian(other - self.own["means"])
            if odds > 15 or (odds > least and self.differs(other)):
                return True
        return False

    def foreign_panel(self):
        def excess(figure, low, high, variance):
            return (figure - (low + high) / 2) / math.hypot((high - low) / 2, 3.5 * variance**0.5)

        if self.m >= self.own["min_features"]:
            return False
        means = self.own["means"]
        signal = means @ self.regression(np.ones(len(means), bool))[1] @ means + 1e-9
        ends, lost = np.log(np.maximum(self.own["misfit"], 1e-9)), 1 / self.m - 1 / len(means)
        misfit = excess(math.log(max(self.misfit, 1e-300)), *ends, 0.755**2 * lost)
        contrast = excess(self.contrast, *self.own["contrast"], 1 / self.signal - 1 / signal)
        return misfit > 1 or abs(contrast) > 1

    def zero_value(self):
        means, spreads = self.own["means"], self.own["spreads"]
        no_floor = means.min() < 0 or means.min() > 3 * np.median(spreads)
        never = self.own.get("never_zero", (means > 3 * spreads) | no_floor)
        gaps, other = [at for at in self.weighted if self.x[at] == 0 and never[at]], self.x.copy()
        other[gaps] -= self.surprise[gaps]
        return self.differs(other) or not self.withstands(
            gaps, -self.surprise[gaps], 3 * spreads[gaps]
        )

    def reason(self, asserted):
        if self.m < self.own["min_features"] and not asserted:
            return "unverified"
        for code, fails in [
            ("foreign_profile", self.foreign_profile),
            ("wild_feature", self.wild_feature),
            ("uncertain_gaps", self.uncertain_gaps),
            ("wrong_scale", self.wrong_scale),
            ("foreign_profile", self.foreign_panel),
            ("zero_value", self.zero_value),
        ]:
            if fails():
                return code
        return "filled" if self.guessed else None


def low_counts(tree, counts):
    """For one score, of three counts that are logged with a pseudocount of 1."""
    counts, (weights,) = np.array(counts[:3]), np.array(tree["model"]["weights"])
    errors = np.log2(counts + np.sqrt(counts + 1) + 1) - np.log2(counts + 1)
    span = np.linalg.norm(5 * errors * weights)
    score = weights @ np.log2(counts + 1) + tree["model"]["offsets"][0]
    sure = all(abs(score - cutoff) > span for cutoff in tree["decision"]["cutoffs"])
    passes = counts.mean() >= 10 and (sure or span < 0.15 * np.linalg.norm(5 * weights))
    return None if passes else "low_counts"
