"""The geometry of charts. `templates/plot.html` draws them, and `chart.css` colours them."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from scorer.parts import Floats

# From below to above: blue, white, red.
HEAT_COLOURS = np.array([(33, 102, 172), (250, 250, 250), (178, 24, 43)])


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    names: tuple[str, ...] = ()  # of rows, at 0, 1 and so on from the top

    @classmethod
    def around(cls, title: str, *values: ArrayLike) -> Self:
        joined = np.concatenate([np.ravel(np.asarray(part, float)) for part in values])
        usable = joined[np.abs(joined) < 1e100]
        low, high = (float(usable.min()), float(usable.max())) if len(usable) else (0.0, 0.0)
        margin = 0.05 * (high - low) if high - low > 1e-9 * max(abs(low), 1e-9) else abs(low) or 1
        return cls(title, low - margin, high + margin)

    def share(self, values: ArrayLike) -> Floats:
        """From 0 to 1. What lies outside goes to the edge."""
        inside = np.clip(np.asarray(values, float), self.low, self.high)
        fractions: Floats = (inside - self.low) / (self.high - self.low)
        return 1 - fractions if self.names else fractions

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Three to six round numbers, each with its share."""
        if self.names:
            return [(float(self.share(at)), name) for at, name in enumerate(self.names)]
        rough = (self.high - self.low) / 6
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(float(self.share(at * step)), f"{at * step:.6g}") for at in counts]


class Key(NamedTuple):
    """A line of a legend. Any `counts` stand below it, at the ticks."""

    style: str
    name: str
    remark: str = ""
    counts: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """Marks between two axes. Each is an SVG path, with the name of its style."""

    width: ClassVar[int] = 260
    x: Axis
    y: Axis
    height: int = 200
    heading: str = ""  # above the keys
    marks: list[tuple[str, str]] = field(default_factory=list)
    notes: list[tuple[float, float, str, str]] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)

    @classmethod
    def of_rows(cls, x: Axis, names: Sequence[str], pitch: int) -> Self:
        if not names:
            raise ValueError("a plot of rows needs some")
        return cls(x, Axis("", -0.6, len(names) - 0.4, tuple(names)), pitch * len(names) + 8)

    @property
    def left(self) -> int:
        """The room for the y axis. Capitals take about this much."""
        return max(52, 12 + 7 * min(max(map(len, self.y.names), default=0), 30))

    @property
    def placed_keys(self) -> list[tuple[int, Key]]:
        top, pitch = self.height + 50 + 16 * bool(self.heading), 30 if self.heading else 15
        return [(top + pitch * at, key) for at, key in enumerate(self.keys)]

    @property
    def below(self) -> int:
        last = self.placed_keys[-1][0] - self.height if self.keys else 32
        return last + (19 if self.heading else 6)

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        across, up = np.broadcast_arrays(self.x.share(x), self.y.share(y))
        shown = np.isfinite(across + up)
        pairs = zip(self.width * across[shown], self.height * (1 - up[shown]), strict=True)
        return [f"{left:.1f} {top:.1f}" for left, top in pairs]

    def line(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        if points := [point for point, _ in groupby(self._points(x, y))]:
            self.marks.append((style, "M" + "L".join(points)))

    def dots(self, x: ArrayLike, y: ArrayLike, style: str = "dots") -> None:
        points = dict.fromkeys(self._points(x, y))
        self.marks.append((style, "".join(f"M{point}h.01" for point in points)))

    def dashes(self, x: ArrayLike, y: ArrayLike, colour: str) -> None:
        points = dict.fromkeys(self._points(x, y))
        self.marks.append((f"whisker {colour}", "".join(f"M{point}m0 -4v8" for point in points)))

    def note(self, x: float, y: float, text: str) -> None:
        """Just below a point, on the side that has room, and clear of the other notes."""
        left, top = (
            self.width * float(self.x.share(x)),
            self.height * float(1 - self.y.share(y)) + 16,
        )
        while any(abs(top - other[1]) < 12 and abs(left - other[0]) < 90 for other in self.notes):
            top += 12
        side = (left + 7, "start") if left < 0.7 * self.width else (left - 7, "end")
        self.notes.extend([(side[0], min(top, self.height - 4), side[1], text)] * bool(text))

    def squares(self, x: ArrayLike, y: ArrayLike) -> None:
        points = self._points(x, y)
        self.marks.append(("odd", "".join(f"M{point}m-2.5 -2.5h5v5h-5z" for point in points)))

    def upright(self, x: float) -> None:
        self.line("rule", x, [self.y.low, self.y.high])

    def level(self, y: float) -> None:
        self.line("rule", [self.x.low, self.x.high], y)


def agreement_plot(
    x: Axis, y: Axis, first: Floats, second: Floats, differ: ArrayLike, cutoffs: tuple[float, ...]
) -> Plot:
    """Two figures for each sample, which ought to be equal. Those that `differ` stand out."""
    plot, odd = Plot(x, y), np.asarray(differ, bool)
    ends = [max(x.low, y.low), min(x.high, y.high)]
    plot.line("guide", ends, ends)
    for cutoff in cutoffs:
        plot.upright(cutoff)
        plot.level(cutoff)
    plot.dots(first[~odd], second[~odd])
    plot.squares(first[odd], second[odd])
    return plot


def heatmap(values: Floats, reach: float) -> str:
    """A PNG with a pixel a value, as a data URL. The colours run from `-reach` to `reach`."""
    from PIL import Image

    # 33 shades are as many as the eye tells apart, and pack well.
    shades = np.rint(16 * np.clip(values / reach, -1, 1))
    colours = [np.interp(shades, [-16, 0, 16], channel) for channel in HEAT_COLOURS.T]
    picture = io.BytesIO()
    Image.fromarray(np.dstack(colours).astype(np.uint8)).save(picture, "PNG")
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
