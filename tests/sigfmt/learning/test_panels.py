"""Small panels, paired training, the baseline learners, and the paper's examples."""

import runpy
import sys

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LinearRegression

import scorer
import sigfmt
from sigfmt.solver.homotopy import Homotopy, Penalty
from sigfmt.solver.losses import Gaussian
from tests.helpers import ROOT, made_up, run, save, trained

FRAME, LABELS = made_up()
NOISY = LABELS["level"] + np.random.default_rng(1).normal(0, 0.5, 60)


def test_features_limits_the_choice(tmp_path):
    (tmp_path / "panel.csv").write_text(
        "Our panel\n\ngene,note\ngene002,a\nGene003,b\nGene004,\nother,c\n"
    )
    LABELS.to_csv(tmp_path / "labels.csv")
    options = ["--labels", tmp_path / "labels.csv", "--target", "state", "--scale", "log2"]
    run(
        "train",
        save(FRAME, tmp_path / "a.tsv"),
        *options,
        "--features",
        tmp_path / "panel.csv",
        "-o",
        tmp_path / "a.h5",
    )
    signature = scorer.load(tmp_path / "a.h5")
    alone = sigfmt.train(FRAME.iloc[:, 2:5], LABELS, target="state", scale="log2")
    assert signature.features == alone.features
    assert signature.weights == pytest.approx(alone.weights)
    assert set(signature.score(FRAME[:5]).status) == {"ok"}


@pytest.mark.parametrize("method", ["zero-sum", "lasso", "pam"])
def test_max_features(method):
    assert 2 <= len(trained(method=method, max_features=3).features) <= 3


def test_a_lambda_that_leaves_too_many_features_is_refused():
    with pytest.raises(scorer.InputError, match="over 2 features"):
        trained(max_features=2, penalty=0.01)


def test_threshold_drops_small_weights_and_fits_the_rest_again():
    first = sigfmt.train(FRAME, NOISY, scale="log2", penalty=0.02)
    kept = np.array(first.features)[np.abs(first.weights) >= 0.5].tolist()
    assert kept == ["Gene000", "Gene001"] != list(first.features)
    small = sigfmt.train(FRAME, NOISY, scale="log2", penalty=0.02, threshold=0.5)
    assert list(small.features) == kept
    assert small.weights == pytest.approx(
        sigfmt.zero_sum_path(FRAME[kept], NOISY, lambdas=[0.02]).weights[0]
    )


def test_the_threshold_s_performance_is_not_flattered_by_its_own_selection():
    noise = np.random.default_rng(2).normal(size=60)
    signature = sigfmt.train(FRAME, noise, scale="log2", penalty=0.02, threshold=0.15)
    assert np.corrcoef(signature.score(FRAME).score, noise)[0, 1] > 0.6
    assert signature.manifest["performance"]["metrics"]["r_squared"] < 0.05


def test_the_transfer_term_is_the_quadratic_form_that_it_claims():
    random = np.random.default_rng(0)
    X, y, rows, ridge = (
        random.normal(size=(30, 8)),
        random.normal(size=30),
        random.normal(size=(6, 8)),
        random.random(8),
    )
    penalty = Penalty(ridge=ridge, noise=(rows, np.full((1, 6), 0.3)))
    (fit,) = Homotopy(X, Gaussian(y), np.full((1, 30), 1 / 30), penalty).follow(np.array([1e-10]))
    X, ones = X - X.mean(axis=0), np.ones((1, 8))
    system = np.block(
        [[X.T @ X / 30 + 0.3 * rows.T @ rows + np.diag(ridge), ones.T], [ones, 0 * ones[:, :1]]]
    )
    assert fit.weights[0] == pytest.approx(
        np.linalg.solve(system, [*X.T @ y / 30, 0])[:8], abs=1e-8
    )


def test_paired_training_avoids_a_feature_that_does_not_transfer():
    random = np.random.default_rng(0)
    first = FRAME.assign(Twin=FRAME["Gene000"] + random.normal(0, 0.15, 60))
    second = first + random.normal(0, 0.1, first.shape) + random.normal(0, 1, 121)
    second["Gene000"] += random.normal(0, 1.5, 60)

    def drift(signature):
        return 1 - np.corrcoef(signature.score(first).score, signature.score(second).score)[0, 1]

    plain = sigfmt.train(first, NOISY, scale="log2")
    aware = sigfmt.train(first, NOISY, scale="log2", paired=second[:40], paired_scale="log2")
    assert drift(aware) < drift(plain) / 3
    assert len(aware.features) <= 2 * len(plain.features)
    assert aware.manifest["training"]["settings"]["paired_strength"] > 0
    with pytest.raises(scorer.UsageError, match="give paired_scale="):
        sigfmt.train(first, NOISY, scale="log2", paired=second)


def test_the_lasso_agrees_with_scikit_learn():
    signature = sigfmt.train(FRAME, NOISY, scale="log2", method="lasso", penalty=0.05)
    oracle = Lasso(0.05, tol=1e-14, max_iter=10**5).fit(FRAME, NOISY)
    assert signature.score(FRAME).score == pytest.approx(oracle.predict(FRAME), abs=1e-7)
    assert not signature.manifest["model"]["zero_sum"]


def test_filtered_least_squares_agrees_with_scikit_learn():
    signature = sigfmt.train(FRAME, NOISY, scale="log2", method="filtered-ols")
    best = FRAME[FRAME.corrwith(NOISY).abs().nlargest(len(signature.features)).index]
    assert signature.score(FRAME).score == pytest.approx(
        LinearRegression().fit(best, NOISY).predict(best)
    )


@pytest.mark.parametrize(
    ("script", "repeats"), [("simulation", [2]), ("random_subsets", [20]), ("three_zones", [])]
)
def test_the_paper_s_examples_run(script, repeats, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", list(map(str, [script, *repeats, tmp_path])))
    monkeypatch.setattr("logging.disable", lambda _: None)
    runpy.run_path(str(ROOT / "examples" / "paper" / f"{script}.py"), run_name="__main__")
    assert (tmp_path / f"{script}.png").stat().st_size > 5000
