"""Two platforms on one page, with the figures of Altenbuchinger et al. (2017)."""

from dataclasses import replace
from typing import Any

import numpy as np

from scorer import Signature
from scorer.parts import Floats, Indices, InputError, Message, some
from scorer.readers import FilePath, first_places
from sigfmt.arguments import as_signature
from sigfmt.comparison import Comparison
from sigfmt.data.weights import moved
from sigfmt.reports.charts import Axis, Plot, agreement_plot, heatmap
from sigfmt.reports.page import render
from sigfmt.stats.blocks import by_rows
from sigfmt.stats.correlation import correlation
from sigfmt.stats.robust import evenly_spaced

SIDE = 150  # samples and features in a heatmap
WORST_FEATURES = 10


def comparison_report(comparison: Comparison, signature: Signature | FilePath | None = None) -> str:
    """The HTML of a page on what `compare` found.

    Parameters
    ----------
    comparison : Comparison
    signature : Signature or path, optional
        Adds its scores on both tables.

    Examples
    --------
    >>> html = sigfmt.comparison_report(sigfmt.compare(table, table + 1), signature)
    """
    features, matches = comparison.feature_table(), comparison.matches
    worst = np.argsort(features["correlation"], kind="stable")[:WORST_FEATURES]
    tables = comparison.first, comparison.second, comparison.differences.residuals
    squares = by_rows(_mean_squares, *tables).mean(axis=0)
    rows = evenly_spaced(np.arange(len(comparison.samples)), SIDE)
    before, after = tables[1][rows] - tables[0][rows], tables[2][rows]
    own = Axis.around("Correlation with its namesake", matches.own, matches.best)
    best = replace(own, title="Correlation with its best match")
    return render(
        "comparison",
        comparison=comparison,
        maps=_heatmaps(comparison.first, rows, before, after),
        spread=_histograms(before, after),
        errors=np.sqrt(squares).tolist(),
        pairing=agreement_plot(own, best, matches.own, matches.best, matches.mismatched, ()),
        worst=[[column[at] for column in features.values()] for at in worst],
        scores=None if signature is None else _scores(comparison, as_signature(signature)),
    )


def _mean_squares(first: Floats, second: Floats, residuals: Floats) -> Floats:
    return np.column_stack([(part**2).mean(axis=1) for part in (second - first, residuals)])


def _heatmaps(table: Floats, rows: Indices, before: Floats, after: Floats) -> dict[str, Any]:
    """`before` and `after` hold only those rows."""
    columns = np.argsort(-by_rows(lambda own: own.std(axis=1), table.T), kind="stable")[:SIDE]
    part = table[np.ix_(rows, columns)] - table[:, columns].mean(axis=0)
    # In the order of A's first principal component, so that its main pattern shows as blocks.
    by_sample, _, by_feature = np.linalg.svd(part - part.mean(axis=1)[:, None], full_matrices=False)
    shown = np.ix_(by_sample[:, 0].argsort(), by_feature[0].argsort())
    first, before, after = (one[shown].T for one in (part, before[:, columns], after[:, columns]))
    before = before - np.median(before)  # else one colour would fill the map
    reach, gap = (float(f"{np.quantile(np.abs(one), 0.95):.2g}") or 1.0 for one in (first, before))
    return {
        "samples": len(rows),
        "features": len(columns),
        "reach": reach,
        "values": [heatmap(first + added, reach) for added in (0, before, after)],
        "gap": gap,
        "differences": [heatmap(one, gap) for one in (before, after)],
    }


def _histograms(before: Floats, after: Floats) -> Plot:
    ends = [np.quantile(part, [0.005, 0.995]) for part in (before, after)]
    x = Axis.around("B - A, in log2", *ends)
    edges = np.linspace(x.low, x.high, 61)
    percents = [100 * np.histogram(part, edges)[0] / part.size for part in (before, after)]
    plot = Plot(x, Axis("% of values", 0, 1.05 * max(map(np.max, percents))))
    for style, percent in zip(("before", "after"), percents, strict=True):
        plot.line(style, edges.repeat(2), np.pad(percent.repeat(2), 1))
    return plot


def _scores(comparison: Comparison, signature: Signature) -> dict[str, Any]:
    found = first_places(signature.features, comparison.features)
    if absent := [name for name, at in zip(signature.features, found, strict=True) if at < 0]:
        raise InputError(
            "missing_feature",
            Message(
                "the signature weights {absent}, which the tables do not both have; "
                "give one that was trained with the features of both as {panel}",
                absent=some(absent),
            ),
        )
    model, decision = moved(signature.pipeline.model, np.array(found)), signature.pipeline.decision
    cutoffs = {one.scores or (0,): one.cutoffs for one in (decision, *decision.further)}
    first, second = model.scores(comparison.first), model.scores(comparison.second)
    shift = (first - second).mean(axis=0)
    changed = [
        np.array(decision.decide(first)) != np.array(decision.decide(scores))
        for scores in (second, second + shift)
    ]
    panels = []
    for at, name in enumerate(model.score_names):
        a, b, own = first[:, at], second[:, at], cutoffs.get((at,), ())
        x = Axis.around("Score on A", a, b, b + shift[at], own)
        y = replace(x, title="Score on B")
        plots = [
            agreement_plot(x, y, a, b + added, differ, own)
            for added, differ in zip((0, shift[at]), changed, strict=True)
        ]
        panels.append((name, float(correlation(a, b)), float(shift[at]), plots))
    return {
        "name": signature.manifest["about"]["name"],
        "digest": signature.digest,
        "changed": [int(differ.sum()) for differ in changed] if decision.calls else None,
        "panels": panels,
    }
