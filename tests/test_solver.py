import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

import scorer
import sigfmt
from sigfmt.solver import newton
from tests.helpers import read_frame, read_sheet, shared


def mean_loss(family, y, scores):
    if family == "gaussian":
        return np.mean((y - scores) ** 2) / 2
    return np.mean(np.logaddexp(0, scores) - y * scores)


def objective(family, X, y, penalty, weights, intercept):
    return mean_loss(family, y, X @ weights + intercept) + penalty * np.abs(weights).sum()


def violation(family, X, y, penalty, weights, intercept):
    """How far the best multiplier is from meeting the optimality conditions."""
    scores = X @ weights + intercept
    residual = (scores if family == "gaussian" else expit(scores)) - y
    gradient = X.T @ residual / len(y)
    lowest = -gradient - penalty * np.where(weights != 0, np.sign(weights), 1)
    highest = -gradient - penalty * np.where(weights != 0, np.sign(weights), -1)
    return max((lowest.max() - highest.min()) / 2, abs(residual.mean()))


def problem(family, samples, features, seed, kind="plain"):
    random = np.random.default_rng(seed)
    X = random.normal(size=(samples, features))
    if kind == "ties":
        X = X.round()
    elif kind == "duplicates":
        X[:, features // 2 :] = X[:, : features - features // 2]
    elif kind == "collinear":
        X = X[:, :2] @ random.normal(size=(2, features))
    elif kind == "constants":
        X[:, 1::2] = 3
    y = X[:, 0] - X[:, -1] + (kind != "separable") * random.normal(size=samples)
    if family == "binomial":
        y = 1.0 * (y.argsort().argsort() >= (1 if kind == "rare" else samples // 2))
    return X, y


FAMILIES = st.sampled_from(["gaussian", "binomial"])
KINDS = ["plain", "ties", "duplicates", "collinear", "constants", "separable", "rare"]


@settings(max_examples=150)
@given(
    FAMILIES,
    st.integers(4, 40),
    st.integers(2, 80),
    st.integers(0, 10**6),
    st.sampled_from(KINDS),
    st.floats(-4, 0.5),
)
def test_optimality_conditions_hold(family, samples, features, seed, kind, log_penalty):
    X, y = problem(family, samples, features, seed, kind)
    path = sigfmt.zero_sum_path(X, y, family=family, lambdas=[10**log_penalty])
    weights = path.weights[0]
    assert violation(family, X, y, 10**log_penalty, weights, path.intercepts[0]) < 1e-7
    assert abs(weights.sum()) <= 1e-14 * np.abs(weights).sum()


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_agrees_with_a_general_optimiser(family):
    X, y = problem(family, 40, 8, seed=1)

    def split_objective(z):
        return mean_loss(family, y, X @ (z[:8] - z[8:16]) + z[16]) + 0.05 * z[:16].sum()

    oracle = minimize(
        split_objective,
        np.zeros(17),
        method="SLSQP",
        bounds=[(0, None)] * 16 + [(None, None)],
        constraints={"type": "eq", "fun": lambda z: z[:8].sum() - z[8:16].sum()},
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    path = sigfmt.zero_sum_path(X, y, family=family, lambdas=[0.05])
    reached = objective(family, X, y, 0.05, path.weights[0], path.intercepts[0])
    assert reached == pytest.approx(oracle.fun, abs=1e-9)
    assert path.weights[0] == pytest.approx(oracle.x[:8] - oracle.x[8:16], abs=1e-5)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_reaches_the_reference_optima(family):
    cases = pd.read_csv(shared("solver/objectives.tsv"), sep="\t").query("case == @family")
    frame = read_frame(shared("cohorts/breast_pam50_rnaseq/rnaseq.tsv.gz"))[:200]
    if family == "gaussian":
        X, y = frame.drop(columns="ESR1").to_numpy(), frame["ESR1"].to_numpy()
    else:
        subtype = read_sheet(shared("cohorts/breast_pam50_rnaseq/samples.tsv"))["pam50"]
        X, y = frame.to_numpy(), 1.0 * (subtype[frame.index] == "LumA").to_numpy()
    path = sigfmt.zero_sum_path(X, y, family=family, lambdas=cases["lambda"])
    rows = zip(path.lambdas, path.weights, path.intercepts, strict=True)
    reached = [objective(family, X, y, *row) for row in rows]
    assert len(reached) == 3
    assert reached == pytest.approx(list(cases["optimum"]), abs=1e-8)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_folds_fitted_together_equal_folds_fitted_apart(family):
    X, y = problem(family, 45, 200, seed=2)
    folds, grid = np.arange(45) % 4, np.geomspace(0.3, 0.01, 12)
    held_out = np.zeros((12, 45))
    for fold in range(4):
        out = folds == fold
        part = sigfmt.zero_sum_path(X[~out], y[~out], family=family, lambdas=grid)
        held_out[:, out] = part.weights @ X[out].T + part.intercepts[:, None]
    path = sigfmt.zero_sum_path(X, y, family=family, lambdas=grid, folds=folds)
    assert path.cv_loss == pytest.approx([mean_loss(family, y, row) for row in held_out], abs=1e-7)


def test_the_default_grid_starts_where_the_first_features_enter():
    path = sigfmt.zero_sum_path(*problem("gaussian", 30, 50, seed=3))
    assert path.weights.shape == (100, 50)
    assert not path.weights[0].any()
    assert path.weights[1].any()


def test_a_given_grid_keeps_its_order():
    X, y = problem("gaussian", 30, 10, seed=4)
    mixed = sigfmt.zero_sum_path(X, y, lambdas=[0.01, 50, 0.1, 0.1])
    falling = sigfmt.zero_sum_path(X, y, lambdas=[50, 0.1, 0.01])
    assert mixed.weights == pytest.approx(falling.weights[[2, 0, 1, 1]], abs=1e-9)


def test_an_unfinished_fit_is_an_error(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 1)
    with pytest.raises(scorer.InputError, match="did not converge"):
        sigfmt.zero_sum_path(*problem("binomial", 30, 10, 5), family="binomial", lambdas=[0.01])


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"lambdas": [0]}, "bad_lambda"),
        ({"family": "poisson"}, "unknown_family"),
        ({"family": "binomial"}, "not_two_classes"),
        ({"folds": [0, 1]}, "bad_folds"),
        ({"y": [1.0, 2.0]}, "wrong_shape"),
        ({"X": np.full((20, 5), np.nan)}, "not_finite"),
        ({"y": np.ones(20)}, "no_signal"),
    ],
)
def test_bad_arguments_are_named(change, code):
    X, y = problem("gaussian", 20, 5, seed=6)
    with pytest.raises(scorer.SigError) as caught:
        sigfmt.zero_sum_path(**{"X": X, "y": y} | change)
    assert caught.value.code == code
