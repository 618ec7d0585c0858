"""The plots of a validation, by the names of their files."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scorer.parts import Floats, Json
from sigfmt.reports.charts import Axis, Key, Plot, agreement_plot
from sigfmt.stats.figures.estimates import Z, share
from sigfmt.stats.figures.judging import Judged
from sigfmt.stats.figures.survival import kaplan_meier

COLOURS = 6  # as many curves as one plot can keep apart
PER_BIN, MAX_BINS = 15, 10
MAX_FEATURES = 40
SHARE = Axis("", -0.02, 1.02)
# What a forest plot shows: the first of these that there is, with its title and what chance gives.
MAIN = {
    "auc": ("AUC", 0.5),
    "concordance": ("Concordance", 0.5),
    "accuracy": ("Accuracy", None),
    "rmse": ("RMSE", None),
}


class Captioned(NamedTuple):
    plot: Plot
    caption: str


Plots = Iterator[tuple[str, Captioned]]


def plots_of(judged: Judged, record: Json) -> dict[str, Captioned]:
    """`record` has the figures of the same samples."""
    own, target = judged.called, judged.target
    draw = (
        _of_classes if target.classes else _of_survival if target.family == "cox" else _of_numbers
    )
    return dict(draw(own, record["figures"]) if len(own.scores) > 1 else ()) | dict(forest(record))


def _of_classes(own: Judged, figures: Json) -> Plots:
    target, scores = own.target, own.scores
    ranked = own.probabilities if own.probabilities.size and scores.shape[1] > 1 else scores
    ranked = -ranked if own.decision.rule == "smallest" else ranked
    if len(target.classes) == 2 and scores.shape[1] == 1:
        curves = [(1, scores[:, 0], "")]
    else:
        several = ranked.shape[1] == len(target.classes)
        curves = [
            (at, ranked[:, at], f" of {name}") for at, name in enumerate(target.classes) if several
        ]
    curves = [one for one in curves if f"auc{one[2]}" in figures]
    for start in range(0, len(curves), COLOURS):
        part, ending = curves[start : start + COLOURS], f"_{start // COLOURS + 1}" * bool(start)
        yield f"roc{ending}", _roc(own, part, figures)
        if own.probabilities.size:
            yield f"calibration{ending}", _calibration(own, [at for at, _, _ in part])
    yield "scores", _scores_by_class(own)


def _roc(own: Judged, curves: list[tuple[int, Floats, str]], figures: Json) -> Captioned:
    from sklearn.metrics import roc_curve

    plot, weights = _square("1 - specificity", "Sensitivity"), own.target.portions
    for colour, (at, scores, ending) in enumerate(curves):
        members, auc = own.target.values == at, figures[f"auc{ending}"]
        plot.line(f"curve c{colour}", *roc_curve(members, scores, sample_weight=weights)[:2])
        plot.keys.append(Key(f"curve c{colour}", own.target.classes[at], f"AUC {auc['value']:.2f}"))
        calls = {
            f"{cutoff:g}": own.zones > zone for zone, cutoff in enumerate(own.decision.cutoffs)
        }
        for label, called in (calls or {"": own.zones == at} if own.decision.calls else {}).items():
            x, y = (np.average(called[side], weights=weights[side]) for side in (~members, members))
            plot.squares([x], [y])
            plot.note(x, y, label and f"cut-off {label}")
    marks = " Squares mark the calls that the file makes." * bool(own.decision.calls)
    rest = ", of each class against the rest" * bool(curves[0][2])
    return Captioned(plot, f"The ROC curve{rest}.{marks}")


def _calibration(own: Judged, classes: list[int]) -> Captioned:
    plot, weights = _square("Predicted probability", "Observed share"), own.target.portions
    bins = int(np.clip(len(weights) // PER_BIN, 2, MAX_BINS))
    for colour, at in enumerate(classes):
        predicted, points = own.probabilities[:, at], []
        for rows in np.array_split(predicted.argsort(), bins):
            seen = share(own.target.values[rows] == at, weights[rows])
            assert seen is not None
            points.append((x := predicted[rows].mean(), seen.value))
            plot.line(f"whisker c{colour}", x, np.array([seen.low, seen.high]))
        across, up = np.transpose(points)
        plot.line(f"curve c{colour}", across, up)
        plot.dots(across, up, f"dots solid c{colour}")
        plot.keys.append(Key(f"curve c{colour}", own.target.classes[at]))
    return Captioned(plot, f"Calibration, in {bins} groups of equal size with 95% intervals.")


def _scores_by_class(own: Judged) -> Captioned:
    target, scores, title, marks = own.target, own.scores[:, 0], "Score", own.decision.cutoffs
    if own.scores.shape[1] > 1:
        signed = -own.scores if own.decision.rule == "smallest" else own.scores
        others = np.where(target.indicators.T, -np.inf, signed).max(axis=1)
        scores, title, marks = signed[target.indicators.T] - others, "Lead of its own class", (0,)
    plot = Plot.of_rows(
        Axis.around(title, scores, marks), target.classes, 44 if len(target.classes) < 6 else 22
    )
    for at, members in enumerate(target.indicators):
        # Spread by the golden ratio, so that few points hide each other.
        plot.dots(scores[members], at + 0.6 * (np.arange(members.sum()) * 0.618 % 1 - 0.5))
    for mark in marks:
        plot.upright(mark)
    return Captioned(plot, "Scores by label." + " A dashed line parts two calls." * bool(marks))


def _of_numbers(own: Judged, figures: Json) -> Plots:
    truth, scores = own.target.values, own.scores[:, 0]
    x, none = Axis.around("Label", truth, scores), np.zeros(len(truth), bool)
    plot = agreement_plot(x, replace(x, title="Score"), truth, scores, none, own.decision.cutoffs)
    yield "agreement", Captioned(plot, "Each score against its label. On the line they are equal.")
    means, errors = (truth + scores) / 2, scores - truth
    limits = errors.mean() + errors.std(ddof=1) * np.array([-Z, 0, Z])
    plot = Plot(
        Axis.around("Mean of score and label", means),
        Axis.around("Score less label", errors, limits),
    )
    plot.dots(means, errors)
    for limit in limits:
        plot.level(limit)
    yield (
        "differences",
        Captioned(plot, "Bland-Altman plot, with the bias and the limits of agreement."),
    )


def _of_survival(own: Judged, figures: Json) -> Plots:
    own = own.one_a_patient
    outcomes, calls = own.target.values, own.decision.calls or ("All patients",)
    time = Axis("Time", 0, 1.02 * outcomes[:, 0].max() or 1)
    plot = Plot(time, replace(SHARE, title="Share with no event"), heading="Numbers at risk")
    colours = [*(0, 2, 3, 4, 5)[: len(calls) - 1], 1]  # from blue to red
    moments = [float(label) for _, label in time.ticks]
    foretold = _square("Predicted survival", "Observed survival")
    for zone in np.unique(own.zones).tolist():
        style, group = f"c{colours[zone % len(colours)]}", outcomes[own.zones == zone]
        curve, censored = kaplan_meier(group), group[group[:, 1] == 0, 0]
        heights = np.append(1, curve.probabilities).repeat(2)[:-1]
        plot.line(f"curve {style}", np.append(0, curve.quantiles.repeat(2)), heights)
        plot.dashes(censored, curve.evaluate(censored), style)
        counts = [str((group[:, 0] >= moment).sum()) for moment in moments]
        plot.keys.append(Key(f"curve {style}", calls[zone], "", counts))
        ending = f" if {calls[zone]}" * bool(np.ptp(own.zones))
        names = [
            (f"predicted_survival to {one:g}{ending}", f"observed_survival to {one:g}{ending}")
            for one in own.times
        ]
        for x, y in (
            (figures[one]["value"], figures[other]) for one, other in names if other in figures
        ):
            foretold.line(f"whisker {style}", x, np.array([y["low"], y["high"]], float))
            foretold.dots([x], [y["value"]], f"dots solid {style}")
        foretold.keys.append(Key(f"curve {style}", calls[zone]))
    test = (
        f" The log-rank test gives p = {figures['log_rank_p']['value']:.2g}."
        if "log_rank_p" in figures
        else ""
    )
    yield "survival", Captioned(plot, f"Kaplan-Meier curves. A tick is a censored patient.{test}")
    if own.times:
        times = ", ".join(f"{one:g}" for one in own.times)
        yield (
            "calibration",
            Captioned(foretold, f"Survival to the times {times}, with 95% intervals."),
        )


def forest(record: Json) -> Plots:
    name = next((name for name in MAIN if name in record["figures"]), None)
    if name is None or len(record["groups"]) < 2:
        return
    rows, (title, chance) = [*record["groups"].items(), ("All", record)], MAIN[name]
    found = [own["figures"].get(name, {}) for _, own in rows]
    ends = np.array([[one.get(key) for key in ("low", "value", "high")] for one in found], float)
    counts = [
        one.get("patients", own["patients"]) for one, (_, own) in zip(found, rows, strict=True)
    ]
    names = [f"{label} ({count})" for (label, _), count in zip(rows, counts, strict=True)]
    plot = Plot.of_rows(Axis.around(title, ends, [chance] if chance else []), names, 20)
    if chance:
        plot.upright(chance)
    for at, (low, value, high) in enumerate(ends):
        plot.line("curve c0", [low, high], at)
        (plot.squares if at == len(rows) - 1 else partial(plot.dots, style="dots solid"))(
            [value], [at]
        )
    gaps = " A row with no mark has too few patients or outcomes." * bool(
        np.isnan(ends[:, 1]).any()
    )
    yield (
        "forest",
        Captioned(
            plot, f"{title} by {record['by']}, with 95% intervals and numbers of patients.{gaps}"
        ),
    )


def chosen(stored: Any, weighted: Collection[str]) -> Plots:
    """From a file's metadata, which no schema binds."""
    with suppress(LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        folds, counts = (
            int(stored["folds"]),
            sorted(stored["counts"].items(), key=lambda pair: -pair[1])[:MAX_FEATURES],
        )
        plot = Plot.of_rows(
            Axis(f"Share of {folds} folds", 0, 1.02), [str(name) for name, _ in counts], 13
        )
        for at, (name, count) in enumerate(counts):
            plot.line("bar" if name in weighted else "bar unused", [0, count / folds], at)
        plot.keys.extend([Key("bar", "In the signature"), Key("bar unused", "Not in it")])
        yield (
            "chosen",
            Captioned(
                plot,
                "How often the most chosen features had weight when some patients were held out.",
            ),
        )


def _square(across: str, up: str) -> Plot:
    plot = Plot(replace(SHARE, title=across), replace(SHARE, title=up), height=240)
    plot.line("guide", [0, 1], [0, 1])
    return plot
