"""The zero-sum elastic net, by scikit-learn's conventions. `X` is on a log scale."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self, Unpack

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from scorer import Signature
from scorer.parts import LOG2, Covariate, Floats, Indices, LinearModel, UsageError
from scorer.readers import TableOptions, names_features, refuse_unused
from sigfmt.arguments import takes
from sigfmt.data.covariates import limits_of
from sigfmt.data.fitted_models import column_names
from sigfmt.data.options import DataOptions
from sigfmt.data.weights import Weights
from sigfmt.export.build import AuthorOptions, PlatformOptions
from sigfmt.importing import ImportOptions, signature_of
from sigfmt.learning.baseline import baseline_hazard, with_baseline
from sigfmt.learning.curves import require_rule
from sigfmt.learning.folds import FOLDS
from sigfmt.path import array_target, zero_sum_path
from sigfmt.solver.losses import LOSSES
from sigfmt.stats.metrics import concordance
from sigfmt.stats.target import weighted

_DOCSTRING = """The zero-sum elastic net for {what}.

    `fit` takes `X` of shape (samples, features), on a log scale, and `y` of shape {shape}.
    Its `sample_weight` and `groups` have the shape (samples,), and a group stays in one fold.

    Parameters
    ----------
    penalty : float, optional
        Lambda. By default cross-validation chooses it.
    l1_ratio : float, default 1
        From 0, for ridge, to 1, for the lasso.
    penalty_factors : array of shape (features,), optional
    covariates : names or positions of columns
        These are outside both penalty and constraint.
    cv : int or splitter, default 10
        A number gives stratified folds.
    rule : "min" or "1se", default "min"
        The best lambda, or the largest that is about as good.
    random_state : int, RandomState or None, default 0
        Decides the folds.

    Examples
    --------
    >>> fit = sigfmt.{name}(rule="1se").fit(X, {y})
    >>> predicted = fit.predict(X)
    """


class _ZeroSum(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        penalty: float | None = None,
        *,
        l1_ratio: float = 1.0,
        penalty_factors: Any = None,
        covariates: Sequence[str | int] = (),
        cv: Any = FOLDS,
        rule: str = "min",
        random_state: Any = 0,
    ) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.penalty_factors = penalty_factors
        self.covariates = covariates
        self.cv = cv
        self.rule = rule
        self.random_state = random_state

    def _fit(self, X: Floats, y: Any, family: str, sample_weight: Any, groups: Any) -> Self:
        names = list(getattr(self, "feature_names_in_", ()))
        if unknown := [one for one in self.covariates if isinstance(one, str) and one not in names]:
            raise UsageError("bad_covariates", f"X has no column {unknown[0]!r}")
        self.covariates_: Indices = np.array(
            [names.index(one) if isinstance(one, str) else one for one in self.covariates], np.intp
        )
        require_rule(self.rule)
        self.path_ = zero_sum_path(
            X,
            y,
            family=family,
            lambdas=self.penalty,
            folds=self._folds(X, y, groups) if self.penalty is None else None,
            alpha=self.l1_ratio,
            penalty_factors=self.penalty_factors,
            covariates=self.covariates_,
            sample_weights=sample_weight,
            groups=groups if self.penalty is None else None,
            seed=self._seed(),
        )
        row = self.path_.best(self.rule) if self.penalty is None else 0
        self.covariate_limits_ = [limits_of(X[:, at]) for at in self.covariates_]
        self.family_, self.penalty_ = family, float(self.path_.lambdas[row])
        self.coef_, self.intercept_ = self.path_.weights[row], self.path_.intercepts[row]
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _folds(self, X: Floats, y: Any, groups: Any) -> Any:
        if isinstance(self.cv, Integral):
            return self.cv
        folds = np.full(len(X), -1)
        for fold, (_, held_out) in enumerate(check_cv(self.cv).split(X, y, groups)):
            folds[held_out] = np.where(folds[held_out] == -1, fold, -2)
        if folds.min() < 0:
            raise UsageError("bad_folds", "cv must hold every sample out exactly once")
        return folds

    def _checked(self, X: Any, y: Any, **kind_of_y: bool) -> tuple[Floats, Any]:
        X, y = validate_data(
            self, X, y, dtype=float, ensure_min_samples=2, ensure_min_features=2, **kind_of_y
        )
        return X, y

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        scores: Floats = (
            validate_data(self, X, dtype=float, reset=False) @ self.coef_.T + self.intercept_
        )
        return scores

    def _model(self) -> LinearModel:
        weights, offsets = np.atleast_2d(self.coef_), tuple(np.ravel(self.intercept_).tolist())
        classes = tuple(map(str, getattr(self, "classes_", ())))
        return LinearModel(
            np.arange(weights.shape[1]), weights, offsets, LOSSES[self.family_].link, classes, True
        )

    @takes(DataOptions, TableOptions, AuthorOptions, PlatformOptions)
    def to_signature(
        self,
        reference: Any = None,
        *,
        times: Sequence[float] | None = None,
        **options: Unpack[ImportOptions],
    ) -> Signature:
        """The fit as a signature. `scale` is "log2" by default, and `features` names X's columns.

        Parameters
        ----------
        reference : DataFrame, or array of shape (samples, features), optional
            Usually the training X. It gives the signature a fingerprint.
        times : floats, optional
            For Cox: when to give the survival.
        **options

        Examples
        --------
        >>> signature = sigfmt.ZeroSumClassifier().fit(X, y).to_signature(X, features=genes)
        """
        check_is_fitted(self)
        model = self._model()
        if self.family_ == "cox":
            model = with_baseline(model, self.hazard_, times)
        else:
            refuse_unused("but on survival", times=times)
        features: Any = options.pop("features", None)
        names = column_names(self, features, self.n_features_in_)
        covariates = tuple(
            Covariate(names[at], (), 0.0, None, (tuple(model.weights[:, at].tolist()),), *limits)
            for at, limits in zip(self.covariates_.tolist(), self.covariate_limits_, strict=True)
        )
        molecular = np.delete(np.arange(len(names)), self.covariates_)
        used = molecular[model.weights[:, molecular].any(axis=0)]
        model = replace(
            model, positions=used, weights=model.weights[:, used], covariates=covariates
        )
        if hasattr(reference, "columns"):
            reference = reference.drop(columns=[one.name for one in covariates], errors="ignore")
        elif reference is not None and not names_features(reference):
            matrix = reference.tocsr() if hasattr(reference, "tocsr") else np.asarray(reference)
            reference = matrix[:, molecular]
            options["features"] = [names[at] for at in molecular.tolist()]
        options.setdefault("scale", LOG2.name)
        return signature_of(Weights(names, model, type(self).__name__), reference, options)


class ZeroSumRegressor(RegressorMixin, _ZeroSum):  # type: ignore[misc]
    __doc__ = _DOCSTRING.format(what="numbers", shape="(samples,)", name=__qualname__, y="X[:, 0]")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = self._checked(X, y, y_numeric=True)
        return self._fit(X, y, "gaussian", sample_weight, groups)

    def predict(self, X: Any) -> Floats:
        return self._scores(X)


class ZeroSumClassifier(ClassifierMixin, _ZeroSum):  # type: ignore[misc]
    __doc__ = _DOCSTRING.format(what="classes", shape="(samples,)", name=__qualname__, y="y")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        family = "multinomial" if len(self.classes_) > 2 else "binomial"
        self._fit(X, y, family, sample_weight, groups)
        self.coef_, self.intercept_ = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        if family == "multinomial":
            # Optima can differ in what all classes share. Without that part, there is just one.
            self.coef_ = self.coef_ - self.coef_.mean(axis=0)
            self.intercept_ = self.intercept_ - self.intercept_.mean()
        return self

    def decision_function(self, X: Any) -> Floats:
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Floats:
        scores = self._scores(X)
        return self._model().probabilities(scores)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # scikit-learn's test data has two features, which leave a zero sum only one direction.
        tags.classifier_tags.poor_score = True
        return tags


class ZeroSumCox(_ZeroSum):
    __doc__ = _DOCSTRING.format(
        what="survival. A high score is a high hazard, and `score` is the concordance",
        shape="(samples, 2): a time and an event each",
        name=__qualname__,
        y="np.column_stack([np.exp(X[:, 0]), y])",
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        target = weighted(array_target(y, "cox"), sample_weight, balance=False)
        X, y = self._checked(X, target.values, multi_output=True)
        self._fit(X, y, "cox", sample_weight, groups)
        self.hazard_ = baseline_hazard(X @ self.coef_ + self.intercept_, target)
        return self

    def predict(self, X: Any) -> Floats:
        return self._scores(X)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        return concordance(self.predict(X), array_target(y, "cox").values)
