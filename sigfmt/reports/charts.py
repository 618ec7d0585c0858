"""The geometry of charts. `templates/charts.html` draws them, and its styles colour them."""

import base64
import io
import math
from dataclasses import dataclass, field
from typing import ClassVar, Self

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
        return fractions

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Three to six round numbers, each with its share."""
        rough = (self.high - self.low) / 6
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(float(self.share(at * step)), f"{at * step:.6g}") for at in counts]


@dataclass(frozen=True)
class Plot:
    """Marks between two axes. Each is an SVG path, with the name of its style."""

    width: ClassVar[int] = 260
    height: ClassVar[int] = 200
    x: Axis
    y: Axis
    marks: list[tuple[str, str]] = field(default_factory=list)

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        across, up = np.broadcast_arrays(self.x.share(x), self.y.share(y))
        shown = np.isfinite(across + up)
        pairs = zip(self.width * across[shown], self.height * (1 - up[shown]), strict=True)
        return [f"{left:.1f} {top:.1f}" for left, top in pairs]

    def line(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        if points := self._points(x, y):
            self.marks.append((style, "M" + "L".join(points)))

    def dots(self, x: ArrayLike, y: ArrayLike) -> None:
        points = dict.fromkeys(self._points(x, y))
        self.marks.append(("dots", "".join(f"M{point}h.01" for point in points)))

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
