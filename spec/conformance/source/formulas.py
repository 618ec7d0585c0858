"""The spec's arithmetic for one sample, written for plainness and apart from the scorer."""

import math
from itertools import zip_longest
from operator import mul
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


def zone(number, cutoffs, ties=()):
    return sum(
        tie == "above"
        if tie and abs(number - cutoff) <= 1e-10 * (1 + abs(cutoff))
        else number > cutoff
        for cutoff, tie in zip_longest(cutoffs, ties)
    )


affine = combine


def curve(x, members, breaks, ties, pieces):
    functions = {"identity": float, "exp": math.exp, "ln": math.log, "square": lambda v: v * v}
    own = [(x[at], pieces[zone(x[at], breaks, ties)]) for at in members]
    return [
        (one["factor"] and one["factor"] * functions[one["function"]](value)) + one["constant"]
        for value, one in own
    ]


def rank(x, members):
    return list(rankdata([x[at] for at in members]))


def unit_length(x, members, centred):
    own = [x[at] - centred * fmean(x[one] for one in members) for at in members]
    return [value / math.hypot(*own) for value in own]


def applied(step, x):
    return globals()[step["kind"]](
        x, **{key: step[key] for key in step.keys() - {"kind", "version"}}
    )


def scores_of(x, model, added):
    x = [x[at] for at in model["positions"]]
    if model.get("kind") == "chain":
        for operation in model["operations"]:
            x = x + applied(operation, x)
        return [float(x[at]) for at in model["results"]]
    return [
        float(offset + added + model["slope"] * sum(map(mul, row, x)))
        for offset, row in zip(model["offsets"], model["weights"], strict=True)
    ]


def call_of(scores, decision):
    own = [scores[at] for at in decision.get("scores") or range(len(scores))]
    if decision["rule"] == "cutoffs":
        return decision["calls"][zone(own[0], decision["cutoffs"], decision.get("ties", ()))]
    best = {"largest": max, "smallest": min}.get(decision["rule"])
    return best and decision["calls"][own.index(best(own))]


def outcome(x, steps, model, decision, added=0):
    """The calls, the scores and the probabilities, by column. `added` is the covariates' part."""
    for step in steps:
        x = applied(step, x)
    scores, classes = scores_of(x, model, added), model.get("classes", [])
    exponents = {"logistic": [0, *scores], "softmax": scores}.get(model.get("link"), [])
    odds = list(map(math.exp, exponents))
    shares = {f"prob_{name}": one / sum(odds) for name, one in zip(classes, odds, strict=False)}
    for time, survival in zip(model.get("times", ()), model.get("baseline", ()), strict=True):
        shares[f"surv_{time:.15g}"] = survival ** math.exp(scores[0])
    names = [f"_{name}" for name in model.get("names") or classes] if len(scores) > 1 else [""]
    calls = {"call": call_of(scores, decision)}
    for one in decision.get("further", ()):
        calls[f"call{names[one['scores'][0]]}"] = call_of(scores, one)
    return calls, {f"score{name}": one for name, one in zip(names, scores, strict=True)}, shares


def noise(position, seed):
    prime = 67108859
    state = (48271 * (position + 1) + seed) % prime
    for _ in range(3):
        state = (state * state + seed) % prime
    return 2 * state / prime - 1
