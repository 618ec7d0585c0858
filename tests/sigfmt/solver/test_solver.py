import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

import scorer
import sigfmt
from sigfmt.solver import newton, steps
from sigfmt.solver.losses import LOSSES, StratifiedCox
from tests.helpers import read_frame, read_sheet, shared


def as_matrix(weights):
    """Features x outputs."""
    return np.atleast_2d(weights).T


def mean_loss(family, y, scores, shares=None):
    """`scores` is samples x outputs. Written plainly, as the oracle."""
    scores = scores.reshape(len(y), -1)
    shares = np.ones(len(y)) if shares is None else shares / shares.mean()
    if family == "gaussian":
        each = (y - scores[:, 0]) ** 2 / 2
    elif family == "binomial":
        each = np.logaddexp(0, scores[:, 0]) - y * scores[:, 0]
    elif family == "multinomial":
        each = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y.astype(int)]
    else:
        at_risk = y[:, 0] >= y[:, :1]
        each = y[:, 1] * (logsumexp(scores.T, b=at_risk * shares, axis=1) - scores[:, 0])
    return np.mean(shares * each)


def residuals(family, y, scores, shares):
    """The derivative of the mean loss by each score."""
    shares = shares / shares.sum()
    if family == "cox":
        logits = np.where(y[:, 0] >= y[:, :1], scores.T + np.log(shares), -np.inf)
        return ((shares * y[:, 1]) @ softmax(logits, axis=1) - shares * y[:, 1])[:, None]
    if family == "multinomial":
        return shares[:, None] * (softmax(scores, axis=1) - np.eye(scores.shape[1])[y.astype(int)])
    return shares[:, None] * ((scores if family == "gaussian" else expit(scores)) - y[:, None])


def objective(family, X, y, penalty, weights, intercept, alpha=1, factors=1, shares=None):
    size = (factors * (alpha * np.abs(weights) + (1 - alpha) / 2 * weights**2)).sum()
    return mean_loss(family, y, X @ as_matrix(weights) + intercept, shares) + penalty * size


def violation(family, X, y, penalty, weights, intercept, alpha=1, factors=1, shares=None, free=()):
    """How far the best multipliers are from meeting the optimality conditions."""
    slopes = residuals(
        family, y, X @ as_matrix(weights) + intercept, np.ones(len(y)) if shares is None else shares
    )
    weights, tied = np.atleast_2d(weights), ~np.isin(np.arange(X.shape[1]), free)
    gradient = slopes.T @ X + penalty * (1 - alpha) * factors * tied * weights
    bounds = penalty * alpha * factors
    lowest = (-gradient - bounds * np.where(weights != 0, np.sign(weights), 1))[:, tied]
    highest = (-gradient - bounds * np.where(weights != 0, np.sign(weights), -1))[:, tied]
    gaps = (lowest.max(axis=1) - highest.min(axis=1)) / 2
    return max(
        gaps.max(), np.abs(slopes.sum(axis=0)).max(), np.abs(gradient[:, ~tied]).max(initial=0)
    )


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
    ranks = y.argsort().argsort()
    if family == "binomial":
        y = 1.0 * (ranks >= (1 if kind == "rare" else samples // 2))
    elif family == "multinomial":
        y = 1.0 * (ranks >= (1 if kind == "rare" else samples // 3)) + (ranks >= 2 * samples // 3)
    elif family == "cox":
        events = ranks == samples // 2 if kind == "rare" else ranks % 3 != 1
        y = np.column_stack([ranks // 4 if kind == "ties" else ranks, events]).astype(float)
    return X, y


ALL = ["gaussian", "binomial", "multinomial", "cox"]
FAMILIES = st.sampled_from(ALL)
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
    assert (np.abs(weights.sum(axis=-1)) <= 1e-14 * np.abs(weights).sum(axis=-1)).all()


@settings(max_examples=150)
@given(
    FAMILIES,
    st.integers(2, 150),
    st.integers(0, 10**6),
    st.sampled_from(KINDS[:5]),
    st.sampled_from([0, 0.05, 0.5, 1]),
    st.floats(-3, 0),
)
def test_optimality_with_every_option(family, features, seed, kind, alpha, log_penalty):
    X, y = problem(family, 45, features, seed, kind)
    random = np.random.default_rng(seed)
    X = np.column_stack([X, random.normal(50, 10, 45)])
    factors, shares = random.uniform(0.2, 3, features + 1), random.uniform(0.2, 3, 45)
    options = {
        "alpha": alpha,
        "penalty_factors": factors,
        "sample_weights": shares,
        "covariates": [features],
    }
    path = sigfmt.zero_sum_path(X, y, family=family, lambdas=[10**log_penalty], **options)
    fit = path.weights[0], path.intercepts[0]
    assert violation(family, X, y, 10**log_penalty, *fit, alpha, factors, shares, [features]) < 1e-6
    assert np.abs(path.weights[0, ..., :-1].sum(axis=-1)).max() < 1e-12


SYSTEMS = {
    "factors": {"LARGE": 3, "KIND_RIDGE": np.inf},
    "gradients": {"LARGE": 3, "LARGE_WORK": 0, "KIND_RIDGE": 0},
    "gradients alone": {"LARGE": 3, "LARGE_WORK": 0, "KIND_RIDGE": 0, "MAX_SQUARE": 0},
}


@pytest.mark.parametrize("alpha", [1, 0.7, 0.02, 0])
@pytest.mark.parametrize("family", ALL)
@pytest.mark.parametrize("system", SYSTEMS)
def test_the_systems_of_large_fits_reach_the_same_optima(system, family, alpha, monkeypatch):
    X, y = problem(family, 70, 300, seed=7, kind="duplicates")
    for name, limit in SYSTEMS[system].items():
        monkeypatch.setattr(steps, name, limit)
    grid = np.geomspace(0.3, 0.01, 16) / max(alpha, 0.1)
    path = sigfmt.zero_sum_path(X, y, family=family, lambdas=grid, alpha=alpha, folds=3)
    rows = zip(path.lambdas, path.weights, path.intercepts, strict=True)
    assert max(violation(family, X, y, *row, alpha) for row in rows) < 1e-7


@given(
    st.integers(4, 12),
    st.integers(20, 200),
    st.integers(0, 10**6),
    st.sampled_from(KINDS[:5]),
    st.sampled_from([1, 1, 0.3, 0]),
    st.floats(-3, -1),
)
def test_optimality_with_many_classes(classes, features, seed, kind, alpha, log_penalty):
    X, y = problem("gaussian", 90, features, seed, kind)
    y = 1.0 * (y.argsort().argsort() * classes // 90)
    path = sigfmt.zero_sum_path(X, y, family="multinomial", lambdas=[10**log_penalty], alpha=alpha)
    fit = path.weights[0], path.intercepts[0]
    assert violation("multinomial", X, y, 10**log_penalty, *fit, alpha) < 1e-7
    assert np.abs(path.weights.sum(axis=-1)).max() < 1e-12


@pytest.mark.parametrize("family", [*ALL, "strata"])
def test_a_loss_s_hessian_is_the_change_of_its_slopes(family):
    random, y = (
        np.random.default_rng(0),
        problem(family.replace("strata", "cox"), 30, 2, 0, "ties")[1],
    )
    loss = StratifiedCox(y, np.arange(30) % 3) if family == "strata" else LOSSES[family](y)
    scores, way = random.normal(size=(2, 2, loss.outputs, 30))
    shares = random.dirichlet(np.ones(30), 2)
    change = (
        loss.slopes(scores + 1e-4 * way, shares) - loss.slopes(scores - 1e-4 * way, shares)
    ) / 2e-4
    assert loss.bend(scores, shares).times(way) == pytest.approx(change, abs=1e-9)


def test_a_factor_of_zero_frees_a_feature_of_the_penalty_but_not_of_the_constraint():
    X, y = problem("gaussian", 40, 30, seed=8)
    factors = 1.0 * (np.arange(30) != 7)
    path = sigfmt.zero_sum_path(X, y, penalty_factors=factors)
    assert not path.weights[0].any()
    assert path.weights[1, 7] != 0
    assert (
        violation(
            "gaussian", X, y, path.lambdas[30], path.weights[30], path.intercepts[30], 1, factors
        )
        < 1e-7
    )


def test_a_covariate_that_separates_the_classes_is_an_error():
    X, y = problem("binomial", 40, 10, seed=9)
    with pytest.raises(scorer.InputError, match="perfectly"):
        sigfmt.zero_sum_path(np.column_stack([X, y]), y, family="binomial", covariates=[10])


def test_whole_weights_count_as_copies_and_balance_evens_the_classes():
    X, y = problem("binomial", 30, 12, seed=10, kind="rare")
    copies = np.where(y == 0, 29, 1)
    options = {"family": "binomial", "lambdas": [0.05]}
    copied = sigfmt.zero_sum_path(X.repeat(copies, axis=0), y.repeat(copies), **options)
    for weighting in ({"sample_weights": copies}, {"balance": True}):
        assert sigfmt.zero_sum_path(X, y, **options, **weighting).weights == pytest.approx(
            copied.weights, abs=1e-7
        )


def test_the_default_grid_stops_after_the_turn_and_both_rules_read_it():
    X, y = problem("gaussian", 60, 100, seed=11)
    path = sigfmt.zero_sum_path(X, y, folds=5)
    best, simple = path.best(), path.best("1se")
    assert simple < best == path.cv_loss.argmin() <= len(path.lambdas) - 10 < 90
    limit = path.cv_loss[best] + path.cv_error[best]
    assert path.cv_loss[simple] <= limit < path.cv_loss[simple - 1]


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


CASES = [
    "gaussian",
    "gaussian_elastic_net",
    "gaussian_sample_weights",
    "binomial",
    "binomial_covariate",
    "multinomial",
    "cox",
]


@pytest.mark.parametrize("case", CASES)
def test_reaches_the_reference_optima(case):
    cases = pd.read_csv(shared("solver/objectives.tsv"), sep="\t").query("case == @case")
    family = case.partition("_")[0]
    frame = read_frame(shared("cohorts/breast_pam50_rnaseq/rnaseq.tsv.gz"))[:200]
    subtype = read_sheet(shared("cohorts/breast_pam50_rnaseq/samples.tsv"))["pam50"][frame.index]
    y = subtype == "LumA" if family == "binomial" else pd.factorize(subtype, sort=True)[0]
    if family == "gaussian":
        y = frame.pop("ESR1")
    elif family == "cox":
        frame = read_frame(shared("cohorts/breast_three_centres/vdx.tsv.gz")).iloc[:, :60]
        y = read_sheet(shared("cohorts/breast_three_centres/samples.tsv")).loc[
            frame.index, ["dmfs_days", "dmfs_event"]
        ]
    X, y = frame.to_numpy(), np.asarray(y, float)
    alpha, free = 0.5 if "net" in case else 1, [0] * ("covariate" in case)
    shares = np.arange(200) % 4 + 1.0 if "weights" in case else None
    path = sigfmt.zero_sum_path(
        X,
        y,
        family=family,
        lambdas=cases["lambda"],
        alpha=alpha,
        sample_weights=shares,
        covariates=free,
    )
    factors = ~np.isin(np.arange(X.shape[1]), free)
    rows = zip(path.lambdas, path.weights, path.intercepts, strict=True)
    reached = [objective(family, X, y, *row, alpha, factors, shares) for row in rows]
    assert reached
    assert reached == pytest.approx(list(cases["optimum"]), abs=1e-8)


@pytest.mark.parametrize("family", ALL)
def test_folds_fitted_together_equal_folds_fitted_apart(family):
    X, y = problem(family, 45, 200, seed=2)
    folds, grid = np.arange(45) % 4, np.geomspace(0.3, 0.01, 12)
    held_out = np.zeros((12, 3 if family == "multinomial" else 1, 45))
    for fold in range(4):
        out = folds == fold
        part = sigfmt.zero_sum_path(X[~out], y[~out], family=family, lambdas=grid)
        held_out[..., out] = (part.weights @ X[out].T + part.intercepts[..., None]).reshape(
            12, -1, out.sum()
        )
    path = sigfmt.zero_sum_path(X, y, family=family, lambdas=grid, folds=folds)
    expected = [mean_loss(family, y, row.T) for row in held_out]
    # Held-out losses are promised to six digits; the two simpler families do better.
    digits = {"abs": 1e-7} if family in ("gaussian", "binomial") else {"rel": 1e-6}
    assert path.cv_loss == pytest.approx(expected, **digits)


def test_the_default_grid_starts_where_the_first_features_enter():
    path = sigfmt.zero_sum_path(*problem("gaussian", 30, 50, seed=3))
    assert path.weights.shape == (100, 50)
    assert not path.weights[0].any()
    assert path.weights[1].any()


def test_a_constant_target_gives_the_null_model():
    path = sigfmt.zero_sum_path(problem("gaussian", 20, 5, seed=3)[0], np.full(20, 7.0))
    assert (path.weights.any(), path.intercepts) == (False, pytest.approx(np.full(100, 7)))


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
    ],
)
def test_bad_arguments_are_named(change, code):
    X, y = problem("gaussian", 20, 5, seed=6)
    with pytest.raises(scorer.SigError) as caught:
        sigfmt.zero_sum_path(**{"X": X, "y": y} | change)
    assert caught.value.code == code
