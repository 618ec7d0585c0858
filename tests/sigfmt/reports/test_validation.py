"""The figures and plots of a validation."""

from xml.etree import ElementTree

import numpy as np
import pytest

import sigfmt
from tests.helpers import run, save
from tests.released.keep import cohort
from tests.sigfmt.reports.test_reports import HOSTILE, opened, words

TASKS = {
    "state": ({"cutoffs": [-1, 1]}, {"roc", "calibration", "scores"}),
    "kind": ({}, {"roc", "calibration", "scores"}),
    "level": ({}, {"agreement", "differences"}),
    "time": ({"event": "event"}, {"survival", "calibration"}),
}
LONG = "A name that is far too long for any axis, " * 2


def renamed(samples, seed):
    frame, labels = cohort("log2", samples, seed)
    for column in ("state", "kind", "sex"):
        labels[column] = LONG + labels[column] + HOSTILE * (column == "sex")
    return frame.add_prefix(LONG), labels


@pytest.mark.parametrize("target", TASKS)
def test_every_plot_is_whole_and_can_be_saved(target, browser, tmp_path):
    options, expected = TASKS[target]
    signature = sigfmt.train(*renamed(90, 0), target=target, scale="log2", **options)
    frame, labels = renamed(80, 1)
    given = {"labels": labels, "target": target, "event": options.get("event"), "by": "sex"}
    plots = sigfmt.plots(signature, frame, **given)
    assert set(plots) == {
        f"{name}.svg" for name in (*expected, "forest", "cross_validation", "chosen")
    }
    page = opened(browser, sigfmt.report(signature, frame, **given), tmp_path / "a.html")
    with page.expect_download() as saved:
        page.click("a[download='forest.svg']")
    assert saved.value.path().read_text() == plots["forest.svg"]
    for text in plots.values():
        assert ElementTree.fromstring(text).tag.endswith("svg")
    assert page.evaluate("document.documentElement.scrollWidth") <= 1000
    assert page.evaluate(
        """[...document.querySelectorAll("svg text")].every(text => {
            const [own, all] = [text, text.ownerSVGElement].map(one => one.getBoundingClientRect());
            return own.left >= all.left && own.right <= all.right && own.bottom <= all.bottom;
        })"""
    )


def test_the_command_writes_the_page_the_plots_and_the_methods(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signature = sigfmt.train(*cohort("log2"), target="time", event="event", scale="log2")
    sigfmt.write(signature, "a.h5")
    frame, labels = cohort("log2", seed=1)
    labels.to_csv("labels.csv")
    given = (
        save(frame, tmp_path / "a.tsv"),
        "--labels",
        "labels.csv",
        "--target",
        "time",
        "--event",
        "event",
    )
    for _ in range(2):
        run("report", "a.h5", *given, "-o", "a.html", "--svg", "plots")
    text = words((tmp_path / "a.html").read_text())
    found = sigfmt.evaluate(signature, frame, labels, target="time", event="event").figures[
        "concordance"
    ]
    assert (
        f"Concordance {found.value:.2f} {found.low:.2f} to {found.high:.2f} {found.patients}"
        in text
    )
    assert f"developed on 60 samples with {cohort('log2')[1]['event'].sum()} events" in text
    assert "Only the author can supply" in text
    high = np.count_nonzero(signature.score(frame).call == "high")
    assert f"high high {high} " in words((tmp_path / "plots" / "survival.svg").read_text())
    assert "--labels" in run("report", "a.h5", given[0], "--by", "sex", code=2).stderr
