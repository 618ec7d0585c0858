"""What the training samples scored when they were held out. It is for the author alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scorer.parts import Floats, Indices, Model
from sigfmt.stats.figures.judging import Judged

CHOSEN = "chosen"  # the key, in a manifest's metadata, of how often features were
MAX_LISTED = 100


@dataclass(frozen=True)
class HeldOut:
    samples: Indices  # all, unless a study could not be left out
    scores: Floats
    folds: Sequence[str]  # or studies
    panels: Sequence[Indices]  # the columns that had weight without each of those

    def table(self, names: Sequence[str], judged: Judged, model: Model) -> dict[str, list[Any]]:
        target, calls = judged.target, judged.decision.calls
        labels: dict[str, list[Any]] = {"label": target.values.tolist()}
        if target.classes:
            labels = {"label": [target.classes[int(at)] for at in target.values]}
        elif target.family == "cox":
            labels = {
                "time": target.values[:, 0].tolist(),
                "event": list(map(int, target.values[:, 1])),
            }
        columns = [*model.score_names, *model.probability_columns.values()]
        numbers = [*self.scores.T.tolist(), *judged.probabilities.T.tolist()]
        return {
            "sample": [names[at] for at in self.samples],
            **labels,
            "fold": list(self.folds),
            "call": [calls[at] if calls else None for at in judged.zones],
            **dict(zip(columns, numbers, strict=True)),
        }

    def chosen(self, features: Sequence[str], final: Sequence[str]) -> dict[str, Any]:
        """In how many folds the `final` features had weight, and the commonest others."""
        counts = Counter(dict.fromkeys(final, 0))
        counts.update(features[at] for panel in self.panels for at in panel if at < len(features))
        kept = set(final)
        order = sorted(counts, key=lambda name: (name not in kept, -counts[name], name))
        return {
            "folds": len(self.panels),
            "counts": {name: counts[name] for name in order[:MAX_LISTED]},
        }
