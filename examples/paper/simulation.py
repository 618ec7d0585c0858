"""The simulation of Altenbuchinger et al. (2017): python simulation.py [REPEATS] [FOLDER]"""

import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import scorer
import sigfmt

METHODS = ["zero-sum", "lasso", "filtered-ols"]
SCENARIOS = {"A": [1, 2, 3, 4, 5, -1, -2, -3, -4, -5], "B": [1, 2, 3, 4, 5, 1, 2, 3, 4, 5]}
SETTINGS = ["platform 1", "platform 2", "platform 2, retrained"]
GENES = [f"gene{at:02}" for at in range(100)]


def normalised(counts):
    return np.log2(counts.div(counts.mean(axis=1), axis=0))


def one_run(weights, random):
    """How the test scores correlate with the response, by method and setting."""
    # Means and dispersions like those of abundant RNA-seq genes.
    means, sizes = random.lognormal(8, 1, 100), 1 / random.lognormal(-1.5, 0.6, 100)
    first = pd.DataFrame(
        1.0 + random.negative_binomial(sizes, sizes / (sizes + means), (150, 100)), columns=GENES
    )
    response = np.log2(first.iloc[:, :10]) @ np.array(weights) + random.normal(size=150)
    second = first * 2 ** (random.normal(0, 1, (150, 1)) + random.normal(0, 1, 100))

    def trained(counts, method):
        return sigfmt.train(normalised(counts)[:50], response[:50], scale="log2", method=method)

    def correlation(signature, counts):
        return np.corrcoef(signature.score(normalised(counts)[50:]).score, response[50:])[0, 1]

    for method in METHODS:
        try:
            signature = trained(first, method)
            panel = second[list(signature.features)]
            again = trained(panel, method)
        except scorer.InputError:  # no signal, or a panel of one feature
            continue
        figures = [
            correlation(*pair) for pair in ((signature, first), (signature, panel), (again, panel))
        ]
        yield from ((method, *pair) for pair in zip(SETTINGS, figures, strict=True))


def simulate(repeats):
    rows = [
        (scenario, *row)
        for scenario, weights in SCENARIOS.items()
        for seed in range(repeats)
        for row in one_run(weights, np.random.default_rng(seed))
    ]
    return pd.DataFrame(rows, columns=["scenario", "method", "setting", "r"])


def draw(runs):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, scenario in zip(figure.subplots(1, 2, sharey=True), SCENARIOS, strict=True):
        for at, setting in enumerate(SETTINGS):
            own = runs[(runs.scenario == scenario) & (runs.setting == setting)]
            groups = [own.r[own.method == method] for method in METHODS]
            style = {
                "patch_artist": True,
                "boxprops": {"facecolor": f"C{at}"},
                "medianprops": {"color": "k"},
            }
            boxes = axes.boxplot(groups, positions=np.arange(3) * 4 + at, widths=0.8, **style)
            boxes["boxes"][0].set_label(setting)
        axes.set_xticks([1, 5, 9], METHODS)
        axes.set_title(f"Scenario {scenario}: the true weights sum to {sum(SCENARIOS[scenario])}")
    figure.axes[0].set_ylabel("Correlation of score and response")
    figure.axes[0].legend(loc="lower left")
    return figure


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    runs = simulate(int(sys.argv[1]) if sys.argv[1:] else 50)
    print(runs.pivot_table("r", ["scenario", "method"], "setting", "median").round(2))
    draw(runs).savefig(
        Path(sys.argv[2] if sys.argv[2:] else Path(__file__).parent) / "simulation.png"
    )
