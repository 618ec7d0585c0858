"""Each figure against another program's, and its interval against a known truth."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics as theirs

import sigfmt
from benchmarks.cohorts import logged, sheet, table
from benchmarks.validation import coverage
from scorer.core.decision import Decision
from sigfmt.stats.figures.judging import judged
from sigfmt.stats.metrics import concordance
from sigfmt.stats.target import Target
from tests.helpers import rscript, shared

AT_ZERO = Decision("cutoffs", (0,), ("well", "ill"))


def of_classes(scores, ill, **more):
    target = Target("binomial", 1.0 * ill, ("well", "ill"))
    own = judged(target, scores[:, None], AT_ZERO, expit(np.outer(scores, [-1, 1])))
    return replace(own, **more).performance().figures


def of_survival(scores, times, events, cutoffs):
    target = Target("cox", np.column_stack([times, events]).astype(float))
    zones = Decision("cutoffs", tuple(cutoffs), tuple("abc"[: len(cutoffs) + 1]))
    own = judged(target, scores[:, None], zones, np.full((len(scores), 1), 0.5))
    return replace(own, times=(np.median(times),)).performance().figures, own.zones


def made_up(count=120):
    """With ties in the scores and in the times."""
    random = np.random.default_rng(0)
    scores = random.normal(0.03, 1.5, count).round(1) + 0.05
    ill, times = random.random(count) < expit(scores), random.exponential(9 * np.exp(-scores / 2))
    return (scores, ill), (scores, times.round(), random.random(count) < 0.7)


def real():
    shared("cohorts")
    values, labels = logged("Breast Agilent")
    signature = sigfmt.train(values[::2], labels[::2], scale="log2")
    genes, facts = (
        table("ovary_survival_three_studies/development"),
        sheet("ovary_survival_three_studies"),
    )
    facts = facts.loc[genes.index].dropna(subset=["days", "dead"])
    return (signature.score(values[1::2]).score, (labels[1::2] == labels.max()).to_numpy()), (
        genes.loc[facts.index].iloc[:, 3].to_numpy(),
        *facts[["days", "dead"]].to_numpy().T,
    )


@pytest.mark.parametrize("cohorts", [made_up, real])
def test_against_r(tmp_path, cohorts):
    (scores, ill), (risks, times, events) = cohorts()
    classes = of_classes(scores, ill)
    survival, zones = of_survival(risks, times, events, np.quantile(risks, [0.3, 0.7]))

    def answers(score, **columns):
        blank = {name: np.arange(len(score)) % 3 for name in ("time", "zone")}
        blank |= dict.fromkeys(("ill", "event"), np.arange(len(score)) % 2)
        pd.DataFrame({"score": score} | blank | columns).astype(float).to_csv(tmp_path / "a.csv")
        return rscript("tests/sigfmt/stats/figures.R", tmp_path / "a.csv")

    def with_error(one):
        reach = (logit(one.high) - logit(one.value)) / stats.t.ppf(0.975, one.patients - 1)
        return one.value, reach * one.value * (1 - one.value)

    ours = [*with_error(classes["auc"])]
    ours += [classes[name].value for name in ("sensitivity", "specificity", "ppv", "npv")]
    for one in (classes["calibration_slope"], classes["calibration_intercept"]):
        ours += [one.value, (one.high - one.value) / stats.norm.ppf(0.975)]
    assert ours == pytest.approx(answers(scores, ill=ill)[:10], rel=1e-6)
    ours = [*with_error(survival["concordance"]), *astuple(survival["hazard_ratio_per_sd"])[:3]]
    ours += [
        *astuple(survival["hazard_ratio of c to a"])[:3],
        survival["log_rank_chi_square"].value,
    ]
    ours += astuple(survival[f"observed_survival to {np.median(times):g}"])[:3]
    assert ours == pytest.approx(
        answers(risks, time=times, event=events, zone=zones)[10:], rel=1e-6
    )


def test_against_scipy_and_scikit_learn():
    (scores, ill), (_, times, events) = made_up()
    figures = of_classes(scores, ill, prevalence=ill.mean())
    assert figures["auc"].value == pytest.approx(theirs.roc_auc_score(ill, scores))
    assert figures["brier"].value == pytest.approx(theirs.brier_score_loss(ill, expit(scores)))
    found = stats.binomtest(int((scores[ill] > 0).sum()), int(ill.sum()))
    expected = found.statistic, *found.proportion_ci(method="wilson"), ill.sum()
    assert astuple(figures["sensitivity"]) == pytest.approx(expected)
    for name in ("ppv", "npv"):
        stated = figures[f"{name} for prevalence {ill.mean():g}"]
        assert stated.value == pytest.approx(figures[name].value)
    figures, zones = of_survival(scores, times, events, [0])
    groups = (
        stats.CensoredData.right_censored(times[zones == at], ~events[zones == at]) for at in (0, 1)
    )
    assert figures["log_rank_p"].value == pytest.approx(stats.logrank(*groups).pvalue)


def test_numbers_against_scipy():
    truth, noise = np.random.default_rng(0).normal(size=(2, 40))
    own = judged(
        Target("gaussian", truth),
        (truth + noise + 1)[:, None],
        Decision("none", (), ()),
        np.zeros((40, 0)),
    )
    figures, r = own.performance().figures, stats.pearsonr(truth, truth + noise)
    assert astuple(figures["correlation"])[:3] == pytest.approx(
        (r.statistic, *r.confidence_interval())
    )
    assert astuple(figures["bias"])[1:3] == pytest.approx(
        stats.ttest_1samp(noise + 1, 0).confidence_interval()
    )
    assert figures["r_squared"].value == pytest.approx(theirs.r2_score(truth, own.scores))
    upper = noise.mean() + 1 + 1.959964 * noise.std(ddof=1)
    assert figures["upper_limit_of_agreement"].value == pytest.approx(upper)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 5), st.booleans()), min_size=1))
def test_concordance_counts_every_pair(rows):
    wins = [
        (1 + np.sign(score - other)) / 2
        for score, time, event in rows
        for other, later, died in rows
        if event and (later > time or (later == time and not died))
    ]
    values = np.array(rows, float)
    assert concordance(values[:, 0], values[:, 1:]) == pytest.approx(np.mean(wins or [0.5]))


def test_a_patient_counts_once_however_many_samples():
    scores, ill = made_up()[0]
    twice = Target(
        "binomial", np.tile(1.0 * ill, 2), ("well", "ill"), patients=np.arange(240) % 120
    )
    once, found = (
        of_classes(scores, ill),
        of_classes(np.tile(scores, 2), np.tile(ill, 2), target=twice),
    )
    for name, one in once.items():
        assert astuple(found[name]) == pytest.approx(astuple(one))


def test_what_the_patients_cannot_show_is_left_out():
    parted = of_classes(np.arange(-5.0, 5) + 0.5, np.arange(10) > 4)
    assert (parted["auc"].value, parted["auc"].low < 0.8) == (1, True)
    assert "calibration_slope" not in parted
    assert set(of_classes(np.ones(6), np.ones(6, bool))) == {
        "accuracy",
        "sensitivity",
        "ppv",
        "brier",
    }


@pytest.mark.parametrize("kind", ["classes", "numbers", "survival"])
def test_the_intervals_cover_the_truth(kind):
    # With 300 runs, a true 95% lies outside this once in a thousand times.
    for name, share in coverage(kind, patients=150, runs=300).items():
        assert 0.905 < share < 0.993, name
