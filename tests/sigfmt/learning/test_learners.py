import numpy as np
import pytest
from scipy.special import softmax
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import scorer
import sigfmt
from sigfmt.learning.folds import fit_weights, fold_masks
from sigfmt.learning.learners import LEARNERS
from sigfmt.stats.target import Target
from tests.helpers import made_up


def task(classes):
    frame, _ = made_up()
    y = np.arange(60) % (classes + 1) % classes  # the first class is twice as large
    frame.iloc[:, 10 : 10 + classes] += 3 * np.eye(classes)[y]
    return frame, y


@pytest.mark.parametrize("classes", [2, 3])
def test_pam_equals_the_distance_to_shrunken_centroids(classes):
    frame, y = task(classes)
    X, sizes = frame.to_numpy(), np.bincount(y)
    means = np.array([X[y == k].mean(axis=0) for k in range(classes)])
    spread = np.sqrt(((X - means[y]) ** 2).sum(axis=0) / (60 - classes))
    spread += np.median(spread)
    unit = spread * np.sqrt(1 / sizes - 1 / 60)[:, None]
    d = (means - X.mean(axis=0)) / unit
    centroids = X.mean(axis=0) + unit * np.sign(d) * np.maximum(abs(d) - 1.2, 0)
    distances = (((X[:, None] - centroids) / spread) ** 2).sum(axis=2)
    results = sigfmt.train(
        frame, y, scale="log2", method="pam", penalty=1.2, family=family(classes)
    ).score(frame)
    expected = softmax(np.log(sizes) - distances / 2, axis=1)
    assert np.transpose(list(results.probabilities.values())) == pytest.approx(expected, abs=1e-10)


def family(classes):
    return "binomial" if classes == 2 else "multinomial"


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.usefixtures("exact_svm")
def test_svm_equals_one_against_the_rest_on_standardised_features(classes):
    frame, y = task(classes)
    standard = ((frame - frame.mean()) / frame.std()).to_numpy()
    oracle = make_pipeline(OneVsRestClassifier(SVC(kernel="linear", tol=1e-9))).fit(standard, y)
    signature = sigfmt.train(
        frame.assign(flat=7.1), y, scale="log2", method="svm", family=family(classes)
    )
    results = signature.score(frame)
    assert results.score == pytest.approx(oracle.decision_function(standard), abs=1e-5)
    assert list(results.call) == list(map(str, oracle.predict(standard)))
    assert not signature.manifest["model"]["zero_sum"]


@pytest.mark.parametrize(("method", "setting"), [("pam", 1.0), ("svm", None)])
@pytest.mark.usefixtures("exact_svm")
def test_a_fold_s_model_has_not_seen_the_fold(method, setting):
    frame, y = task(3)
    target, masks = Target("multinomial", 1.0 * y, ("a", "b", "c")), fold_masks(np.arange(60) % 5)
    (together,) = LEARNERS[method].candidates(
        frame.to_numpy(), target, fit_weights(masks, target), setting
    )
    used = np.flatnonzero(masks[2])
    (apart,) = LEARNERS[method].candidates(
        frame.to_numpy()[used], target.subset(used), np.ones((1, 48)), setting
    )
    expected = frame.to_numpy()[:, apart.features] @ apart.weights.T + apart.offsets
    assert together.scores[2] == pytest.approx(expected, abs=1e-5)


def test_pam_s_threshold_is_chosen_to_drop_the_noise():
    frame, y = task(3)
    signature = sigfmt.train(frame, y, scale="log2", method="pam", family="multinomial")
    assert {"Gene010", "Gene011", "Gene012"} <= set(signature.features)
    assert len(signature.features) < 20


@pytest.mark.parametrize("method", ["pam", "svm"])
def test_noise_and_numbers_are_refused(method):
    frame, labels = made_up()
    with pytest.raises(scorer.InputError, match="no signal"):
        sigfmt.train(frame.iloc[:, 5:], labels, target="state", scale="log2", method=method)
    with pytest.raises(scorer.UsageError, match="method=, choose zero-sum"):
        sigfmt.train(frame, labels, target="level", scale="log2", method=method)
