"""Figures of performance in words, from the form that `evaluate` gives and files store."""

from collections.abc import Iterator
from contextlib import suppress

from scorer.core.store import Json

FIGURES = "figures"  # their key in a manifest's metadata
_HEADLINE = (
    "auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "unclassified", "rmse",
    "r_squared", "correlation", "agreement", "concordance", "hazard_ratio_per_sd", "no_call_rate",
)  # fmt: skip


def stored_figures(manifest: Json) -> Json | None:
    """No schema binds the metadata, so what does not have the form is ignored."""
    with suppress(LookupError, TypeError, ValueError, AttributeError, OverflowError):
        record: Json = manifest["metadata"][FIGURES]
        if all(figure_lines(record)) and all(map(headline, [record, *record["groups"].values()])):
            return record if manifest["performance"] else None
    return None


def interval(figure: Json) -> str:
    return "" if figure["low"] is None else f"{figure['low']:z.3g} to {figure['high']:z.3g}"


def is_main(name: str) -> bool:
    return name.removesuffix(" within studies").partition(" at ")[0] in _HEADLINE


def headline(record: Json) -> str:
    figures = [
        f"{name}{':' * (' ' in name)} {one['value']:z.3g}"
        + f" ({interval(one)})" * bool(interval(one))
        for name, one in record["figures"].items()
        if is_main(name)
    ]
    return f"{', '.join(figures)}, on {record['patients']:d} patients"


def figure_lines(record: Json) -> Iterator[str]:
    """All of them, and then those of each group."""
    yield from _lines(record)
    for name, own in record["groups"].items():
        yield f"{record['by']} {name}: {own['patients']:d} patients"
        yield from (f"  {line}" for line in _lines(own))


def _lines(record: Json) -> Iterator[str]:
    for name, one in record["figures"].items():
        value, ends = one["value"], f"95% interval {interval(one)}; " * bool(interval(one))
        shown = f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:z.3f}"
        yield f"{name}: {shown} ({ends}{one['patients']:d} patients)"
    for label, calls in record["calls"].items():
        counts = ", ".join(f"{count:d} {call}" for call, count in calls.items())
        yield f"labelled {label}, called: {counts or 'none'}"
