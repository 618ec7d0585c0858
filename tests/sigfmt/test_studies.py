"""Learning within studies."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import scorer
import sigfmt
from sigfmt.learning.folds import fit_weights
from sigfmt.learning.learners import LEARNERS
from sigfmt.learning.studies import without_study_effects
from sigfmt.stats.metrics import auc, concordance
from sigfmt.stats.target import Target
from tests.helpers import codes, made_up, read_frame, read_sheet, run, save, shared, trained

CLEAN, LABELS = made_up(samples=160, seed=5)
RANDOM = np.random.default_rng(0)
ILL = (LABELS["state"] == "ill").to_numpy()
# Most of study A is ill, and most of D is well.
STUDY = np.array([RANDOM.choice(4, p=[0.4, 0.25, 0.25, 0.1][:: 1 if ill else -1]) for ill in ILL])
FRAME = CLEAN + RANDOM.normal(0, 0.5, (4, 120))[STUDY]
LABELS = LABELS.assign(
    cohort=np.array(list("ABCD"))[STUDY],
    kind=np.array(list("xyz"))[np.digitize(LABELS["level"], [-1.5, 1.5])],
    time=np.exp(-LABELS["level"] / 2 + STUDY) * RANDOM.exponential(size=160),
    died=1 * (RANDOM.random(160) < 0.8),
)
FAMILIES = {
    "binomial": {"target": "state"},
    "multinomial": {"target": "kind"},
    "gaussian": {"target": "level"},
    "cox": {"target": "time", "event": "died"},
    "pam": {"target": "state", "method": "pam"},
}


@cache
def within(family="binomial", **options):
    return sigfmt.train(FRAME, LABELS, scale="log2", **FAMILIES[family] | options)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_weights_do_not_depend_on_a_study_s_effects(family):
    made, clean = within(family), sigfmt.train(CLEAN, LABELS, scale="log2", **FAMILIES[family])
    assert made.features == clean.features
    assert made.weights == pytest.approx(clean.weights, abs=2e-3)
    assert "each of 4 studies out" in made.manifest["performance"]["method"]
    assert made.summary()["By study"].startswith("A: ")


def test_the_error_at_a_new_centre_is_how_far_the_studies_move_the_score():
    moved = (
        pd.Series(within().score(FRAME).score - within().score(CLEAN).score).groupby(STUDY).mean()
    )
    assert within().pipeline.uncertainty.errors[0] == pytest.approx(
        moved.std() * 1.25**0.5, rel=0.25
    )


def test_the_effects_are_those_of_least_squares_beside_the_label():
    target = Target("binomial", 1.0 * ILL, ("a", "b"), studies=STUDY)
    design = np.column_stack([np.eye(4)[STUDY], ILL])
    effects = np.linalg.lstsq(design, FRAME.to_numpy(), rcond=None)[0][:4]
    expected = FRAME.to_numpy() - (effects - effects.mean(axis=0))[STUDY]
    assert without_study_effects(FRAME.to_numpy(), target, 120) == pytest.approx(expected)


def test_a_stratified_fit_is_the_optimum_of_the_partial_likelihood():
    values, outcome = CLEAN.to_numpy()[:, :3], LABELS[["time", "died"]].to_numpy(float)
    at_risk = (outcome[:, 0] >= outcome[:, :1]) & (STUDY[:, None] == STUDY)

    def loss(two):
        scores = values @ [*two, -two.sum()]
        return outcome[:, 1] @ (np.log(at_risk @ np.exp(scores)) - scores)

    target = Target("cox", outcome, studies=STUDY)
    weights = fit_weights(np.array([STUDY >= 0, STUDY > 0]), target)
    (fit,) = LEARNERS["zero-sum"].candidates(values, target, weights, 1e-9)
    assert fit.weights[0, :2] == pytest.approx(minimize(loss, [0, 0], tol=1e-9).x, abs=1e-5)


def test_the_stored_figures_are_those_of_each_study_left_out():
    stored = within().manifest["performance"]["metrics"]
    rights = []
    for study in "ABCD":
        new = LABELS["cohort"] == study
        scores = (
            sigfmt.train(FRAME[~new], LABELS, target="state", scale="log2").score(FRAME[new]).score
        )
        rights += list(right := (scores > 0) != ILL[new])
        assert stored[f"accuracy in {study}"] == pytest.approx(right.mean(), abs=0.03)
    assert stored["accuracy"] == pytest.approx(np.mean(rights), abs=0.01)


def test_a_concordance_compares_only_patients_of_one_study():
    outcome = np.array([[1, 1], [2, 1], [3, 1], [4, 1.0]])
    scores = np.array([3, 4, 1, 2.0])
    assert concordance(scores, outcome) > 0.6
    assert concordance(scores, outcome, strata=np.array([0, 0, 1, 1])) == 0


def test_a_label_that_only_follows_the_study_is_no_signal():
    noise = FRAME.iloc[:, 5:] + 3 * np.outer(STUDY, np.arange(115) == 0)
    likelier = np.random.default_rng(0).random(160) < np.array([0.1, 0.15, 0.85, 0.9])[STUDY]
    sheet = LABELS.assign(state=likelier)
    assert sigfmt.train(noise, sheet, target="state", scale="log2", study="none")
    with pytest.raises(scorer.InputError, match="no signal"):
        sigfmt.train(noise, sheet, target="state", scale="log2")


def test_confounded_labels_are_named_or_refused(caplog):
    sigfmt.train(FRAME[ILL | (STUDY > 0)], LABELS, target="state", scale="log2")
    assert "do not vary within A" in caplog.text
    with pytest.raises(scorer.InputError, match=r"confounded with study.*study= as none"):
        sigfmt.train(FRAME, LABELS.assign(state=STUDY < 2), target="state", scale="log2")


def test_every_way_to_name_the_studies_gives_one_file(tmp_path):
    parts = [own for _, own in FRAME.groupby(STUDY)]
    sheets = [own for _, own in LABELS.groupby(STUDY)]
    assert sigfmt.train(parts, sheets, target="state", scale="log2").digest == within().digest
    LABELS.rename(columns={"cohort": "batch"}).to_csv(tmp_path / "labels.csv")
    options = ["--labels", tmp_path / "labels.csv", "--target", "state", "--scale", "log2"]
    run(
        "train",
        save(FRAME, tmp_path / "a.tsv"),
        *options,
        "--study",
        "batch",
        "-o",
        tmp_path / "a.h5",
    )
    assert scorer.load(tmp_path / "a.h5").digest == within().digest


def test_small_levels_are_not_taken_for_studies():
    sheet = LABELS.assign(cohort=np.arange(160) // 4)
    assert sigfmt.train(CLEAN, sheet, target="state", scale="log2").pipeline.uncertainty is None


def test_the_author_sets_how_sure_a_call_must_be():
    withheld = [
        codes(within(confidence=one).score(FRAME)).count("borderline") for one in (0.5, 0.8, 0.99)
    ]
    assert 0 == withheld[0] < withheld[1] < withheld[2]
    for attempt in (lambda: within(confidence=80), lambda: trained(confidence=0.9)):
        with pytest.raises(scorer.UsageError, match="confidence="):
            attempt()


def test_a_trifling_weight_makes_no_feature_required(monkeypatch):
    frame, labels = made_up()
    monkeypatch.setattr("sigfmt.learning.trifles.TRIFLE", 0)
    whole = sigfmt.train(frame, labels, target="state", scale="log2")
    monkeypatch.setattr("sigfmt.learning.trifles.TRIFLE", 0.02)
    lighter = sigfmt.train(frame, labels, target="state", scale="log2")
    scores = whole.score(frame).score
    assert set(lighter.features) < set(whole.features)
    assert np.std(lighter.score(frame).score - scores) < 0.02 * scores.std()


def test_the_real_ovarian_signature_no_longer_learns_its_studies():
    folder = shared("cohorts/ovary_survival_three_studies")
    values, labels = read_frame(folder / "development.tsv.gz"), read_sheet(folder / "samples.tsv")
    made = sigfmt.train(values, labels, target="days", event="dead", scale="log2")
    early = pd.Series(labels["study"] == "GSE8842")[values.index].to_numpy()
    assert 0.35 < auc(made.score(values).score, early) < 0.65
    assert made.manifest["performance"]["metrics"]["concordance"] < 0.62


def test_the_frames_of_a_list_are_studies_and_a_patient_column_does_not_hide_them():
    parts = [own for _, own in FRAME.groupby(STUDY)]
    listed = sigfmt.train(parts, LABELS["state"], scale="log2")
    assert listed.weights == pytest.approx(within().weights)
    grouped = sigfmt.train(
        FRAME,
        LABELS.assign(family=np.arange(160) // 2),
        target="state",
        scale="log2",
        groups="family",
    )
    assert "4 studies out" in grouped.manifest["performance"]["method"]


def test_a_site_in_the_body_is_no_study():
    sheet = LABELS[["state"]].assign(patient=np.arange(160) % 80, site=np.arange(160) // 80)
    assert sigfmt.train(CLEAN, sheet, target="state", scale="log2").pipeline.uncertainty is None


def test_where_no_two_studies_can_be_spared_the_figures_come_from_within():
    used = (STUDY == 1) | ((STUDY == 3) & ~ILL)
    performance = sigfmt.train(FRAME[used], LABELS, target="state", scale="log2").manifest[
        "performance"
    ]
    assert "within studies, since too few" in performance["method"]
    assert ("auc in B" in performance["metrics"], "accuracy in D" in performance["metrics"]) == (
        True,
        False,
    )
