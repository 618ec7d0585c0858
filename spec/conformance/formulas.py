"""The spec's arithmetic for one sample, written for plainness and apart from the scorer."""

import math
from statistics import fmean, geometric_mean, median, stdev

import numpy as np
from scipy.optimize import minimize, root
from scipy.stats import rankdata


def groups(items, sizes):
    ends = np.cumsum(sizes)
    return [list(items[end - size : end]) for end, size in zip(ends, sizes, strict=True)]


def log(x, pseudocount):
    return [math.log2(value + pseudocount) for value in x]


def rebase(x, factor):
    return [value * factor for value in x]


def total(x, keep, target):
    return [x[at] * target / sum(x) for at in keep]


def housekeeping(x, keep, reference, target):
    return [x[at] * target / geometric_mean(x[one] for one in reference) for at in keep]


def median_ratio(x, keep, reference, typical, min_depth, min_genes):
    def ratios(positions):
        return [x[at] / typical[at] for at in positions if x[at] > 0 and typical[at] > 0]

    own = ratios(reference)
    return [x[at] / median(own if len(own) >= 10 else ratios(range(len(x)))) for at in keep]


def combine(x, members, sizes, factors, constants):
    terms = [x[at] * factor for at, factor in zip(members, factors, strict=True)]
    return [sum(own) + one for own, one in zip(groups(terms, sizes), constants, strict=True)]


def quantile(x, keep, target):
    ranks = rankdata(x) - 1
    return [(target[math.floor(ranks[at])] + target[math.ceil(ranks[at])]) / 2 for at in keep]


def aggregate(x, members, sizes, rule):
    return [
        (sum if rule == "sum" else fmean)(x[at] for at in own) for own in groups(members, sizes)
    ]


def probe_summary(x, members, sizes, effects):
    net = [x[at] - effect for at, effect in zip(members, effects, strict=True)]
    return list(map(median, groups(net, sizes)))


def biweight(values):
    middle = median(values)
    spread = 5 * median(abs(value - middle) for value in values) + 1e-4
    return fmean(values, [max(1 - ((value - middle) / spread) ** 2, 0) ** 2 for value in values])


def mas5(x, keep, columns, rows, cells, matches, mismatches, sizes, target):
    places = [(cell % columns + 1, cell // columns + 1) for cell in cells]
    zones = []
    for i, j in np.ndindex(4, 4):
        inside = sorted(
            value
            for value, (across, down) in zip(x, places, strict=True)
            if i * columns // 4 < across <= (i + 1) * columns // 4
            and j * rows // 4 < down <= (j + 1) * rows // 4
        )
        lowest = inside[: int(0.02 * len(inside))]
        centre = ((i + 0.5) * columns / 4 + 0.5, (j + 0.5) * rows / 4 + 0.5)
        zones.append((centre, fmean(lowest), stdev(lowest)))
    centres, backgrounds, noises = zip(*zones, strict=True)

    def corrected(at):
        weights = [1 / (math.dist(places[at], centre) ** 2 + 100) for centre in centres]
        return max(x[at] - fmean(backgrounds, weights), fmean(noises, weights) / 2)

    signals = []
    for pairs in groups(
        [(corrected(p), corrected(m)) for p, m in zip(matches, mismatches, strict=True)], sizes
    ):
        s = biweight([math.log2(p / m) for p, m in pairs])
        c = s if s > 0.03 else 0.03 / (1 + (0.03 - s) / 10)
        signals.append(
            2
            ** biweight([math.log2(max(p - (m if m < p else p / 2**c), 2**-20)) for p, m in pairs])
        )
    dropped = int(0.02 * len(signals))
    return [
        signals[at] * target / fmean(sorted(signals)[dropped : len(signals) - dropped])
        for at in keep
    ]


def vsn(x, keep, stable, means, variance, offset):
    y, means = np.array(x)[stable], np.array(means)
    ranks = rankdata(means)
    slices, kept = np.ceil(5 * (ranks - ranks.min()) / np.ptp(ranks)), np.ones(len(y), bool)
    best = np.array([0, math.log(np.abs(np.sinh(means)).mean() / np.abs(y).mean())])

    def loss(p):
        z = np.exp(p[1]) * (y + p[0])
        return ((np.arcsinh(z) - means) ** 2 / (2 * variance) + np.log(1 + z * z) / 2 - p[1])[
            kept
        ].mean()

    def gradient(p):
        # A tiny imaginary step gives a derivative to full precision.
        return [loss(p + 1e-30j * unit).imag / 1e-30 for unit in np.eye(2)]

    for _ in range(7):
        best = root(gradient, minimize(loss, best, jac=gradient).x, tol=1e-14).x
        squares = (np.arcsinh(np.exp(best[1]) * (y + best[0])) - means) ** 2
        for number in range(2, 6):
            own = slices == number
            kept[own] = squares[own] <= np.sort(squares[own])[9 * (own.sum() - 1) // 10]
    return [math.asinh(math.exp(best[1]) * (x[at] + best[0])) / math.log(2) - offset for at in keep]


def outcome(x, steps, model, decision, added=0):
    """The call, the scores and the probabilities, the last two by column. `added` is covariates."""
    for step in steps:
        x = globals()[step["kind"]](
            x, **{key: step[key] for key in step.keys() - {"kind", "version"}}
        )
    scores = [
        float(
            offset
            + added
            + model["slope"] * sum(w * x[at] for w, at in zip(row, model["positions"], strict=True))
        )
        for offset, row in zip(model["offsets"], model["weights"], strict=True)
    ]
    odds = {"logistic": [1, math.exp(scores[0])], "softmax": list(map(math.exp, scores))}.get(
        model["link"], []
    )
    chances = {
        f"prob_{name}": one / sum(odds) for name, one in zip(model["classes"], odds, strict=False)
    }
    for time, survival in zip(model["times"], model["baseline"], strict=True):
        chances[f"surv_{time}"] = survival ** math.exp(scores[0])
    call = None
    if decision["rule"] == "largest":
        call = decision["calls"][scores.index(max(scores))]
    elif decision["rule"] == "cutoffs":
        call = decision["calls"][sum(cutoff < scores[0] for cutoff in decision["cutoffs"])]
    names = ["score"] if len(scores) == 1 else [f"score_{name}" for name in model["classes"]]
    return call, dict(zip(names, scores, strict=True)), chances
