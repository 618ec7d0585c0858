"""Figures of performance as the rows of a table, each with what it means."""

from dataclasses import asdict
from typing import NamedTuple

from scorer.analysis import is_main, stored_figures
from scorer.parts import Json
from sigfmt.stats.intervals import with_intervals

# By the first word of a figure's name.
MEANINGS = {
    "auc": "Area under the ROC curve. Chance gives 0.5.",
    "accuracy": "Share of the patients who were called rightly.",
    "balanced_accuracy": "Share called rightly, averaged over the classes.",
    "sensitivity": "Of the patients who are {high}, the share with a positive result.",
    "specificity": "Of the other patients, the share with a negative result.",
    "ppv": "Positive predictive value: the share of the positive results that are right.",
    "npv": "Negative predictive value: the share of the negative results that are right.",
    "unclassified": "Share of the patients whose call names no class.",
    "brier": "Mean squared error of the probability. 0 is best.",
    "calibration_slope": "1 is best. Below that, the probabilities are too sure.",
    "calibration_intercept": "0 is best. Above that, the probabilities are too low.",
    "concordance": "Share of pairs whose earlier event has the higher score. Chance gives 0.5.",
    "hazard_ratio_per_sd": "What one standard deviation of the score multiplies the hazard by.",
    "hazard_ratio": "The one risk group's hazard over the other's.",
    "log_rank_p": "Of the test that all risk groups fare alike.",
    "observed_survival": "By Kaplan and Meier.",
    "predicted_survival": "The mean of what the signature says for these patients.",
    "rmse": "Typical error of a score: the root of the mean squared error.",
    "mae": "Mean size of the errors.",
    "bias": "Mean of the scores less the labels.",
    "lower_limit_of_agreement": "95% of the errors lie between this and the upper limit.",
    "r_squared": "Share of the variance that the scores explain. Guessing the mean gives 0.",
    "correlation": "Pearson's, between the scores and what they are judged by.",
    "agreement": "Share of samples with the same call as in what it was calibrated to.",
    "no_call_rate": "Share of the patients who get no call.",
}
_INITIALS = ("auc", "rmse", "mae", "ppv", "npv")


class Row(NamedTuple):
    name: str
    value: str
    interval: str
    patients: int
    meaning: str
    is_main: bool


def rows_of(figures: Json, classes: tuple[str, ...]) -> list[Row]:
    """A meaning is given once."""
    rows, meanings = [], dict(MEANINGS)
    for name, one in figures.items():
        word, space, rest = name.partition(" ")
        title = word.upper() if word in _INITIALS else word.replace("_", " ").capitalize()
        title = (
            title.replace(" sd", " SD")
            .replace("Log rank", "Log-rank")
            .replace("No call", "No-call")
        )
        interval = "" if one["low"] is None else f"{_short(one['low'])} to {_short(one['high'])}"
        meaning = meanings.pop(word, "").format(
            high=classes[1] if len(classes) == 2 else "of a class"
        )
        rows.append(
            Row(
                title + space + rest,
                _short(one["value"]),
                interval,
                one["patients"],
                meaning,
                is_main(name),
            )
        )
    return rows


def _short(number: float) -> str:
    return f"{number:.2g}" if 0 < abs(number) < 0.005 else f"{number:z.2f}"


def stored_record(manifest: Json, classes: tuple[str, ...]) -> Json:
    """Bare figures get the intervals that the file's numbers of patients give."""
    if record := stored_figures(manifest):
        return record
    training, calibration = manifest["training"], manifest["calibration"]
    samples, sizes = (calibration or training or {}).get("samples", 0), []
    if training and not calibration:
        patients = min(training["settings"].get("patients", samples) / max(samples, 1), 1)
        sizes = [round(patients * training["class_sizes"].get(name, 0)) for name in classes]
        samples = round(patients * samples)
    found = with_intervals((manifest["performance"] or {}).get("metrics", {}), samples, sizes)
    figures = {name: asdict(one) for name, one in found.items()}
    return {"patients": samples, "figures": figures, "calls": {}, "by": None, "groups": {}}
