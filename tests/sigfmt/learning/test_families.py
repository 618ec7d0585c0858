"""Several classes, survival, covariates and folds, from training to evaluation."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import somersd

import scorer
import sigfmt
from sigfmt.learning.baseline import baseline_hazard
from sigfmt.learning.folds import make_folds
from sigfmt.stats.metrics import concordance
from sigfmt.stats.target import Target
from tests.helpers import codes, made_up, run, save, table_of, trained

BIAS = np.random.default_rng(3).normal(0, 1.5, 120)


def cohort(seed, samples=150):
    frame, labels = made_up(samples=samples, seed=seed)
    random = np.random.default_rng(seed + 1)
    labels["age"], labels["sex"] = (
        random.normal(60, 10, samples).round(),
        random.choice(["F", "M"], samples),
    )
    labels["outcome"] = labels["level"] + 0.1 * labels["age"] + 2 * (labels["sex"] == "M")
    times, ends = (
        random.exponential(100 * np.exp(-0.7 * labels["level"])),
        random.uniform(50, 400, samples),
    )
    labels["days"], labels["died"] = np.minimum(times, ends).round(), 1 * (times < ends)
    labels["kind"] = pd.cut(labels["level"], [-99, -1.2, 1.2, 99], labels=list("abc")).astype(str)
    return frame, labels


FRAME, LABELS = cohort(0)
NEW, NEW_LABELS = cohort(50, 300)
SURVIVAL = {"target": "days", "event": "died"}


def train(**options):
    return sigfmt.train(FRAME, LABELS, scale="log2", **options)


def through_the_file(signature, tmp_path):
    sigfmt.write(signature, tmp_path / "a.sig.h5")
    loaded = scorer.load(tmp_path / "a.sig.h5")
    loaded.self_test.run(loaded.pipeline)
    return loaded


def test_several_classes(tmp_path):
    signature = through_the_file(train(target="kind"), tmp_path)
    assert np.abs(signature.weights.sum(axis=1)).max() < 1e-12
    assert signature.score(NEW + 5).score == pytest.approx(signature.score(NEW).score)
    child = sigfmt.calibrate(
        signature, NEW[:40] + BIAS, labels=NEW_LABELS["kind"], scale="log2", platform="p"
    )
    for judged in (
        sigfmt.evaluate(signature, NEW, NEW_LABELS["kind"]),
        sigfmt.evaluate(child, NEW + BIAS, NEW_LABELS["kind"]),
    ):
        assert judged.right_calls.value == judged.metrics["accuracy"] > 0.85
        assert (
            sum(sum(calls.values()) for calls in judged.calls.values())
            + sum(judged.withheld.values())
            == 300
        )


def test_survival_through_the_commands(tmp_path):
    LABELS.to_csv(tmp_path / "labels.csv")
    data, labels = (
        save(FRAME, tmp_path / "a.tsv"),
        ["--labels", tmp_path / "labels.csv", "--target", "days", "--event", "died"],
    )
    run("train", data, "--scale", "log2", *labels, "--times", "30,100", "-o", tmp_path / "a.h5")
    run("validate", tmp_path / "a.h5")
    table = table_of(run("score", tmp_path / "a.h5", data).stdout).query("status == 'ok'")
    assert list(table)[3:6] == ["score", "surv_30", "surv_100"]
    assert abs((table["call"] == "high").mean() - 0.5) < 0.02
    survived = (LABELS["days"] > 30)[table["sample"]].to_numpy()  # nobody is censored before 50
    for group in ("low", "high"):
        own = (table["call"] == group).to_numpy()
        assert table["surv_30"][own].astype(float).mean() == pytest.approx(
            survived[own].mean(), abs=0.08
        )
    shown = json.loads(run("evaluate", tmp_path / "a.h5", data, *labels, "--format", "json").stdout)
    assert shown["metrics"]["concordance"] > 0.7
    assert "--event" in run("evaluate", tmp_path / "a.h5", data, *labels[:4], code=2).stderr


def test_a_cox_signature_is_calibrated_by_a_bridge_or_by_survival():
    parent = train(**SURVIVAL, calls=["low", "middle", "high"])
    home, options = parent.score(NEW), {"scale": "log2", "platform": "p"}
    assert set(home.call) >= {"low", "middle", "high"}
    bridged = sigfmt.calibrate(parent, NEW[:5] + BIAS, bridge=NEW, **options)
    assert bridged.score(NEW + BIAS).score == pytest.approx(home.score)
    followed = sigfmt.calibrate(parent, NEW + BIAS, labels=NEW_LABELS, **SURVIVAL, **options)
    assert np.mean(followed.score(NEW + BIAS).score - home.score) == pytest.approx(0, abs=0.3)


def test_the_baseline_of_equal_scores_is_nelson_aalen():
    target = Target("cox", np.array([[1.0, 1], [2, 1], [2, 1], [2, 0], [3, 0], [4, 1]]))
    times, hazard = baseline_hazard(np.zeros(6), target)
    assert (times.tolist(), hazard) == (
        [1, 2, 3, 4],
        pytest.approx(np.cumsum([1 / 6, 2 / 5, 0, 1])),
    )


def test_concordance():
    random = np.random.default_rng(0)
    times, scores = random.random(50), random.integers(8, size=50) * 1.0
    expected = (1 - somersd(times, scores).statistic) / 2
    assert concordance(scores, np.column_stack([times, np.ones(50)])) == pytest.approx(expected)
    # Censored at 1: compared with nobody. Censored at 2: outlived the event there.
    assert (
        concordance(np.array([9.0, 2, 1, 3]), np.array([[1.0, 0], [2, 1], [2, 0], [3, 1]])) == 0.5
    )


@pytest.mark.parametrize(
    ("change", "code"),
    [({"died": 0}, "small_class"), ({"died": 2}, "bad_event"), ({"days": -1}, "not_a_number")],
)
def test_unusable_survival_labels(change, code):
    with pytest.raises(scorer.InputError) as caught:
        sigfmt.train(FRAME, LABELS.assign(**change), scale="log2", **SURVIVAL)
    assert caught.value.code == code


def test_covariates_are_learnt_unpenalised_and_asked_for(tmp_path):
    signature = through_the_file(
        train(target="outcome", covariates=["age", "sex"], penalty=1e-3), tmp_path
    )
    age, sex = signature.pipeline.model.covariates
    assert (age.effects[0][0], np.diff(np.ravel(sex.effects))[0]) == pytest.approx(
        (0.1, 2), abs=1e-3
    )
    results = signature.score(NEW, covariates=NEW_LABELS)
    assert results.score == pytest.approx(NEW_LABELS["outcome"].to_numpy(), abs=0.02)
    assert sigfmt.evaluate(signature, NEW, NEW_LABELS, target="outcome").metrics["rmse"] < 0.01

    data, sheet = save(NEW[:4], tmp_path / "a.tsv"), tmp_path / "clinic.csv"
    sheet.write_text("id,Sex,Age\nS000,f,61\ns001,M,\ns002,X,50\ns003,M,21900\n")
    assert "age, sex" in run("score", tmp_path / "a.sig.h5", data, code=2).stderr
    table = table_of(run("score", tmp_path / "a.sig.h5", data, "--covariates", sheet).stdout)
    assert [reason.partition(":")[0] for reason in table["reason"]] == [
        "",
        "missing_covariate",
        "bad_covariate",
        "bad_covariate",
    ]


@pytest.mark.parametrize("basis", [{"bridge": NEW}, {"labels": NEW_LABELS, "target": "outcome"}])
def test_calibration_leaves_the_covariates_alone(basis):
    parent = train(target="outcome", covariates=["age", "sex"], penalty=1e-3)
    child = sigfmt.calibrate(parent, NEW[:8] + BIAS, scale="log2", platform="p", **basis)
    expected = parent.score(NEW, covariates=NEW_LABELS).score
    assert child.score(NEW + BIAS, covariates=NEW_LABELS).score == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("sample", "listed"), [("1234/21", "9999/21"), ("A/B1", "C/B1")])
def test_a_patient_never_gets_another_s_covariates(sample, listed):
    signature = train(target="outcome", covariates=["age"], penalty=0.1)
    results = signature.score(NEW[:1], samples=[sample], covariates={"age": {listed: 58}})
    assert codes(results) == ["missing_covariate"]


def test_the_target_is_no_feature():
    signature = sigfmt.train(
        FRAME.assign(Level=LABELS["level"]), LABELS, target="level", scale="log2"
    )
    assert "Level" not in signature.features


def test_train_hands_its_options_to_the_solver(tmp_path, monkeypatch):
    monkeypatch.setattr("sigfmt.learning.trifles.TRIFLE", 0)
    labels = LABELS.assign(weight=np.arange(150) % 3 + 1, fold=np.arange(150) // 2 % 4)
    labels.to_csv(tmp_path / "labels.csv")
    (tmp_path / "factors.csv").write_text("gene,factor\nGene000,3\nGene007,0.2\n")
    options = [
        "--alpha",
        0.5,
        "--weights",
        "weight",
        "--balance",
        "--folds",
        "fold",
        "--rule",
        "1se",
    ]
    options += ["--penalty-factors", tmp_path / "factors.csv", "--labels", tmp_path / "labels.csv"]
    run(
        "train",
        save(FRAME, tmp_path / "a.tsv"),
        "--scale",
        "log2",
        "--target",
        "kind",
        *options,
        "-o",
        tmp_path / "a.h5",
    )
    factors = np.ones(120)
    factors[[0, 7]] = 3, 0.2
    path = sigfmt.zero_sum_path(
        FRAME,
        labels["kind"],
        family="multinomial",
        alpha=0.5,
        sample_weights=labels["weight"],
        balance=True,
        folds=labels["fold"],
        penalty_factors=factors,
    )
    row = path.best("1se")
    expected = FRAME.to_numpy() @ path.weights[row].T + path.intercepts[row]
    assert scorer.load(tmp_path / "a.h5").score(FRAME).score == pytest.approx(expected, abs=1e-6)


def test_groups_keep_a_patient_s_samples_from_vouching_for_each_other():
    # Six samples a patient, which differ too much to pass for replicates.
    frame = FRAME.iloc[np.arange(90) // 6, 5:] + np.random.default_rng(0).normal(0, 0.8, (90, 115))
    labels = pd.DataFrame({"y": np.arange(90) // 6 % 2, "patient": np.arange(90) // 6})

    def train(column, groups):
        table = labels.rename(columns={"patient": column})
        options = {"target": "y", "scale": "log2", "groups": groups}
        return sigfmt.train(frame.set_axis(labels.index), table, **options)

    assert train("ward", None).manifest["performance"]["metrics"]["auc"] > 0.95
    for honest in (("ward", "ward"), ("Patient ID", None)):
        with pytest.raises(scorer.InputError, match="no signal"):
            train(*honest)
    labels = pd.DataFrame({"y": np.arange(90) // 45, "patient": np.arange(90) // 3})
    folds = make_folds(Target("binomial", labels["y"].to_numpy(float)), 5, groups=labels["patient"])
    assert np.bincount(folds, labels["y"]).tolist() == [9] * 5


def test_evaluate_shows_the_no_calls_beside_the_accuracy():
    frame, labels = made_up(samples=20, seed=2)
    frame.iloc[:3] += BIAS
    result = sigfmt.evaluate(trained(), frame, labels, target="state")
    assert (result.samples, result.withheld) == (20, {"foreign_profile": 3})
    assert result.right_calls.value == np.mean((trained().score(frame).call == labels["state"])[3:])
    assert sigfmt.evaluate(trained(), frame + BIAS * 3, labels, target="state").metrics == {}
    assert codes(trained().score(frame))[:3] == ["foreign_profile"] * 3
