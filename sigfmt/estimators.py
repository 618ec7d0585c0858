"""The zero-sum elastic net, by scikit-learn's conventions. `X` is on a log scale."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from scorer.core.arrays import Floats, Indices
from scorer.core.covariates import Covariate
from scorer.core.errors import UsageError
from scorer.core.models import Model
from scorer.signature import Signature
from sigfmt.export.building import Weights, adopt, column_names
from sigfmt.export.manifest import Origin
from sigfmt.learning import survival
from sigfmt.learning.folds import FOLDS
from sigfmt.path import array_target, zero_sum_path
from sigfmt.solver.losses import LOSSES
from sigfmt.stats.target import weighted


class _ZeroSum(BaseEstimator):  # type: ignore[misc]
    """`penalty` is lambda; None leaves it to cross-validation, by `rule`.

    `cv` is a number of stratified folds, or a splitter.
    `l1_ratio` runs from 0, for ridge, to 1, for the lasso. `covariates` are the names or positions
    of columns outside both penalty and constraint.
    """

    def __init__(
        self,
        penalty: float | None = None,
        *,
        l1_ratio: float = 1.0,
        penalty_factors: Any = None,
        covariates: Sequence[str | int] = (),
        cv: Any = FOLDS,
        rule: str = "min",
        random_state: int = 0,
    ) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.penalty_factors = penalty_factors
        self.covariates = covariates
        self.cv = cv
        self.rule = rule
        self.random_state = random_state

    def _fit(self, X: Floats, y: Any, family: str, **options: Any) -> Self:
        names = list(getattr(self, "feature_names_in_", ()))
        if unknown := [one for one in self.covariates if isinstance(one, str) and one not in names]:
            raise UsageError("bad_covariates", f"X has no column {unknown[0]!r}")
        self.covariates_: Indices = np.array(
            [names.index(one) if isinstance(one, str) else one for one in self.covariates], np.intp
        )
        self.path_ = zero_sum_path(
            X,
            y,
            family=family,
            lambdas=self.penalty,
            folds=self._folds(X, y, options["groups"]) if self.penalty is None else None,
            alpha=self.l1_ratio,
            penalty_factors=self.penalty_factors,
            covariates=self.covariates_,
            seed=self.random_state,
            **options,
        )
        row = self.path_.best(self.rule) if self.penalty is None else 0
        self.family_, self.penalty_ = family, float(self.path_.lambdas[row])
        self.coef_, self.intercept_ = self.path_.weights[row], self.path_.intercepts[row]
        return self

    def _folds(self, X: Floats, y: Any, groups: Any) -> Any:
        if isinstance(self.cv, Integral):
            return self.cv
        folds = np.full(len(X), -1)
        for fold, (_, held_out) in enumerate(check_cv(self.cv).split(X, y, groups)):
            folds[held_out] = np.where(folds[held_out] == -1, fold, -2)
        if folds.min() < 0:
            raise UsageError("bad_folds", "cv must hold every sample out exactly once")
        return folds

    def _checked(self, X: Any, y: Any, **options: Any) -> tuple[Floats, Any]:
        X, y = validate_data(
            self, X, y, dtype=float, ensure_min_samples=2, ensure_min_features=2, **options
        )
        return X, y

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        scores: Floats = (
            validate_data(self, X, dtype=float, reset=False) @ self.coef_.T + self.intercept_
        )
        return scores

    def _model(self) -> Model:
        weights, offsets = np.atleast_2d(self.coef_), tuple(np.ravel(self.intercept_).tolist())
        classes = tuple(map(str, getattr(self, "classes_", ())))
        return Model(
            np.arange(weights.shape[1]), weights, offsets, LOSSES[self.family_].link, classes, True
        )

    def to_signature(
        self,
        reference: Any = None,
        *,
        features: Sequence[str] | None = None,
        scale: str = "log2",
        **options: Any,
    ) -> Signature:
        """The fit as a signature. `reference`, usually the training X, gives it a fingerprint.

        `features` names the columns if X had no names. Other options are those of
        `import_weights`, and for Cox the `times` of the stored survival.
        """
        check_is_fitted(self)
        model = self._model()
        if self.family_ == "cox":
            model = survival.with_baseline(model, self.hazard_, options.pop("times", None))
        names = column_names(self, features, self.n_features_in_)
        covariates = tuple(
            Covariate(names[at], (), 0.0, None, (tuple(model.weights[:, at].tolist()),))
            for at in self.covariates_.tolist()
        )
        molecular = np.delete(np.arange(len(names)), self.covariates_)
        used = molecular[model.weights[:, molecular].any(axis=0)]
        model = replace(
            model, positions=used, weights=model.weights[:, used], covariates=covariates
        )
        if reference is not None and not hasattr(reference, "columns"):
            reference, options["features"] = (
                np.asarray(reference)[:, molecular],
                [names[at] for at in molecular.tolist()],
            )
        elif reference is not None:
            reference = reference.drop(columns=[one.name for one in covariates], errors="ignore")
        weights = Weights(names, model, Origin(type(self).__name__, None))
        return adopt(weights, reference=reference, scale=scale, **options)


class ZeroSumRegressor(RegressorMixin, _ZeroSum):  # type: ignore[misc]
    __doc__ = _ZeroSum.__doc__

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = self._checked(X, y, y_numeric=True)
        return self._fit(X, y, "gaussian", sample_weights=sample_weight, groups=groups)

    def predict(self, X: Any) -> Floats:
        return self._scores(X)


class ZeroSumClassifier(ClassifierMixin, _ZeroSum):  # type: ignore[misc]
    __doc__ = _ZeroSum.__doc__

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        family = "multinomial" if len(self.classes_) > 2 else "binomial"
        self._fit(X, y, family, sample_weights=sample_weight, groups=groups)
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
    __doc__ = (
        f"{_ZeroSum.__doc__}\n    `y` is samples x (time, event). A high score is a high hazard."
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        target = weighted(array_target(y, "cox"), sample_weight, balance=False)
        X, y = self._checked(X, target.values, multi_output=True)
        self._fit(X, y, "cox", sample_weights=sample_weight, groups=groups)
        self.hazard_ = survival.baseline_hazard(X @ self.coef_ + self.intercept_, target)
        return self

    def predict(self, X: Any) -> Floats:
        return self._scores(X)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        return survival.concordance(self.predict(X), array_target(y, "cox").values)
