import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import sigfmt
from tests.helpers import codes, made_up
from tests.sigfmt.learning.test_families import FRAME, LABELS, NEW, NEW_LABELS

TASKS = {
    "regressor": (sigfmt.ZeroSumRegressor, "level"),
    "two classes": (sigfmt.ZeroSumClassifier, "state"),
    "three classes": (sigfmt.ZeroSumClassifier, "kind"),
    "cox": (sigfmt.ZeroSumCox, ["days", "died"]),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [sigfmt.ZeroSumRegressor, sigfmt.ZeroSumClassifier])
@pytest.mark.parametrize("penalty", [0.01, None])
def test_scikit_learn_s_checks(kind, penalty):
    results = check_estimator(kind(penalty, cv=3), on_fail=None)
    assert len(results) > 40
    assert [
        (one["check_name"], one["exception"]) for one in results if one["status"] == "failed"
    ] == []


@pytest.mark.parametrize("task", TASKS)
def test_in_a_pipeline_and_a_search(task):
    kind, column = TASKS[task]
    pipeline = make_pipeline(FunctionTransformer(np.log2), kind())
    search = GridSearchCV(pipeline, {f"{kind.__name__.lower()}__penalty": [0.03, 50]}, cv=3)
    search.fit(2**FRAME, LABELS[column])
    assert list(search.best_params_.values()) == [0.03]
    assert search.score(2**NEW, NEW_LABELS[column]) > 0.7


@pytest.mark.parametrize("task", TASKS)
def test_a_signature_gives_the_estimator_s_scores(task):
    kind, column = TASKS[task]
    fit = kind(cv=4, covariates=["age"]).fit(FRAME.assign(age=LABELS["age"]), LABELS[column])
    expected = getattr(fit, "decision_function", fit.predict)(NEW.assign(age=NEW_LABELS["age"]))
    checked, bare = fit.to_signature(FRAME), fit.to_signature()
    for signature in (checked, bare):
        signature.self_test.run(signature.pipeline)
        assert signature.score(NEW, covariates=NEW_LABELS).score == pytest.approx(
            expected, abs=1e-9
        )
    assert np.mean(checked.score(NEW, covariates=NEW_LABELS).status == "ok") > 0.95
    assert set(codes(bare.score(NEW, covariates=NEW_LABELS))) == {"unverified"}


def test_weights_fitted_on_natural_logs_keep_their_meaning():
    fit = sigfmt.ZeroSumRegressor(0.05).fit(FRAME.to_numpy() * np.log(2), LABELS["level"])
    signature = fit.to_signature(features=FRAME.columns, scale="ln")
    assert signature.score(NEW, scale="log2").score == pytest.approx(
        fit.predict(NEW.to_numpy() * np.log(2))
    )


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_a_random_state_of_any_kind(state):
    fit = sigfmt.ZeroSumRegressor(cv=3, random_state=state).fit(FRAME, LABELS["level"])
    assert fit.score(NEW, NEW_LABELS["level"]) > 0.9


def test_importing_an_estimator_keeps_its_link_and_covariates():
    frame, labels = made_up()
    frame = frame.assign(age=np.arange(60.0))
    times = np.column_stack([np.exp(-labels["level"]), np.ones(60)])
    fit = sigfmt.ZeroSumCox(0.05, covariates=["age"]).fit(frame, times)
    assert sigfmt.import_weights(fit).digest == fit.to_signature().digest
