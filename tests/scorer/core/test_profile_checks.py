"""The checks that follow the score: platform, wild features, and gaps."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scorer
import sigfmt
from scorer.analysis.weights import as_linear
from scorer.core.decision import Decision
from scorer.core.fingerprint import Fingerprint, Profile
from scorer.core.inputs import TableInput
from scorer.core.models import LinearModel, Model
from scorer.core.pipeline import Pipeline
from scorer.core.samples import Samples
from scorer.core.scales import LOG2
from scorer.verification.sites import surprise_errors
from sigfmt.data.quality import widest_limits
from sigfmt.export.fingerprint import fit_fingerprint
from tests.helpers import codes, forged, made_up, read_frame, run, save, shared, table_of, trained

NEW = made_up(samples=200, seed=11)[0]
BIAS = np.random.default_rng(3).normal(0, 1.5, 120)


def test_few_samples_of_the_same_platform_are_refused():
    assert np.mean(trained().score(NEW).status != "ok") <= 0.03


FOREIGN = {
    "another platform": NEW + BIAS,
    "ln taken for log2": NEW * np.log(2),
    "logged twice": np.log2(NEW),
    "a failed assay": NEW * 0 + np.random.default_rng(0).normal(5, 0.5, NEW.shape),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_sample_keeps_its_score_and_gets_the_numbers_and_the_remedy(kind):
    for results in (trained().score(FOREIGN[kind]), trained().score(FOREIGN[kind], platform="X")):
        assert set(codes(results)) == {"foreign_profile"}
        assert np.isfinite(results.score).all()
        assert all(word in results[0].reason for word in ("the limit is", "sigfmt calibrate"))


def test_logs_given_to_a_linear_signature_are_refused():
    assert set(codes(trained("linear").score(NEW))) == {"foreign_profile"}


@given(st.integers(0, 199), st.floats(-30, 30), st.floats(0, 1), st.sampled_from([0, 8]))
def test_the_checks_are_shift_invariant(row, shift, foreignness, error):
    sample = NEW.iloc[row] + foreignness * BIAS
    sample["Gene000"] += error
    before, after = (trained().score(one)[0] for one in (sample, sample + shift))
    assert (after.status, after.call, after.reason) == (before.status, before.call, before.reason)


@pytest.mark.parametrize("error", [-8, 8])
def test_one_wild_feature_never_changes_a_call(error):
    before, after = (
        trained().score(NEW),
        trained().score(NEW.assign(Gene000=NEW["Gene000"] + error)),
    )
    flipped = (before.score > 0) != (after.score > 0)
    assert flipped.sum() > 20
    assert set(np.array(codes(after))[flipped]) == {"wild_feature"}
    assert "Gene000" in after.reason[flipped][0]
    assert "ok" in after.status[~flipped]


@pytest.mark.parametrize(("offset", "code"), [(-6, "wild_feature"), (1, None)])
def test_wild_features_that_only_together_change_a_call(offset, code):
    zeros, ones = np.zeros(100), np.ones(100)
    limits = (np.arange(100), 3 * ones, 12, (0, 9), (0, 9), (0,), (1,))
    fingerprint = Fingerprint(zeros, ones, zeros[None], ones, *limits)
    model = LinearModel(
        np.arange(8), np.repeat([[1.0, -1.0]], 4, axis=1), (offset,), "identity", (), True
    )
    decision = Decision("cutoffs", (0,), ("low", "high"))
    features, limits = tuple(map(str, range(100))), widest_limits(LOG2, signed=True)
    table = TableInput(LOG2, features, "refuse")
    pipeline = Pipeline(table, None, (), features, limits, fingerprint, model, decision)
    # Four errors of 4 add 16. One alone, with its tolerance, accounts for only 7.
    sample = np.where(np.arange(100) < 4, 4.0, 0)
    trace = pipeline.run(
        Samples(["a"], features, sample[None]), sample[None], platform_asserted=False
    )
    assert [reason.code for reason in trace.reasons.values()] == [code] * bool(code)


def test_a_wild_feature_with_no_weight_is_harmless():
    unused = NEW.columns.difference(trained().features)[0]
    assert trained().score(NEW[:20].assign(**{unused: 16})).status.tolist().count("ok") >= 19


def test_surprises_are_the_conditional_residuals_of_the_factor_model():
    random = np.random.default_rng(0)
    means, loadings, own = (
        random.normal(size=9),
        random.normal(size=(2, 9)),
        random.uniform(0.5, 1, 9),
    )
    sample = np.append(random.normal(size=8), np.nan)
    precision = np.linalg.inv((loadings.T @ loadings + np.diag(own**2) + 1e7)[:8, :8])
    profile = Profile(means, own, loadings, own).on(np.isfinite(sample))
    (surprises,), errors = (
        profile.figures((sample - means)[None, :8]).surprises,
        surprise_errors(profile),
    )
    assert surprises[:8] == pytest.approx(
        precision @ (sample - means)[:8] / precision.diagonal(), abs=1e-5
    )
    assert errors[:8] == pytest.approx(precision.diagonal() ** -0.5, abs=1e-5)


def test_no_factor_is_one_patient_s_profile():
    values = made_up()[0].to_numpy().copy()
    values[7] += 4 * BIAS
    pipeline = trained().pipeline
    fingerprint = fit_fingerprint(values, pipeline.model, pipeline.decision)
    used = fingerprint.loadings[fingerprint.loadings.any(axis=1)]
    assert max(abs(np.corrcoef(factor, BIAS)[0, 1]) for factor in used) < 0.5


def test_too_few_features_need_the_platform_asserted(tmp_path):
    sigfmt.write(trained(), tmp_path / "a.h5")
    data = save(NEW[list(trained().features)][:3], tmp_path / "panel.tsv")
    assert codes(trained().score_files(data)) == ["unverified"] * 3
    reason = trained().score_files(data)[0].reason
    assert ("sigfmt calibrate" in reason, "platform=" in reason) == (True, False)
    table = table_of(run("score", tmp_path / "a.h5", data, "--platform", "ours").stdout)
    assert (list(table["call"]), set(table["asserted"])) == (
        ["ill", "well", "ill"],
        {"platform=ours"},
    )


def test_a_file_with_no_fingerprint_needs_the_platform_asserted(tmp_path):
    def strip(manifest):
        for name in [name for name in manifest["arrays"] if name.startswith("fingerprint")]:
            del manifest["arrays"][name]
        manifest["fingerprint"] = None
        del manifest["self_test"]["cases"][1:]

    bare = scorer.load(forged(trained(), tmp_path / "a.h5", strip))
    assert codes(bare.score(NEW[:1])) == ["unverified"]
    assert "a bridge or labels; only where it was made" in bare.score(NEW[:1])[0].reason
    assert codes(bare.score(NEW[:1], platform="ours")) == [None]


@pytest.mark.parametrize("scale", ["log2", "linear", "counts"])
def test_allowed_gaps_are_filled_said_and_unmoved_by_a_shift(scale):
    signature, frame = trained(scale, max_missing=2), made_up(scale, samples=40, seed=4)[0]
    slight = signature.features[np.abs(signature.weights).argmin()]
    whole, filled = signature.score(frame), signature.score(frame.drop(columns=slight))
    assert filled.score == pytest.approx(whole.score, abs=0.3)
    called = filled.status == "ok"
    assert called.mean() > 0.9
    assert all(reason.startswith("filled") and slight in reason for reason in filled.reason[called])
    shifted = frame + 3 if scale == "log2" else frame * 8
    assert signature.score(shifted.drop(columns=slight)).score == pytest.approx(
        filled.score, abs=1e-9
    )
    assert set(codes(signature.score(frame.drop(columns=list(signature.features[:3]))))) == {
        "missing_feature"
    }


def test_gaps_that_could_change_the_call_withhold_it():
    signature = trained(max_missing=1)
    whole, filled = signature.score(NEW), signature.score(NEW.drop(columns="Gene000"))
    assert {"uncertain_gaps", "filled"} <= set(codes(filled))
    called = (filled.status == "ok") & (whole.status == "ok")
    assert list(filled.call[called]) == list(whole.call[called])


def test_a_lead_holds_against_swings_only_if_it_is_larger():
    decision, scores = Decision("largest", (), ("a", "b", "c")), np.array([3.0, 1, 0])
    assert decision.holds(scores, np.array([[5.0, 0], [5, 1.9], [5, 0]]).T)
    assert not decision.holds(scores, np.array([[0.0, 1.1], [1, 0], [0, 0]]).T)


def test_a_table_full_of_gaps_trains_and_its_samples_get_their_training_scores():
    frame, labels = made_up("linear")
    gappy = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.06)
    options = {"target": "level", "scale": "linear", "normalize": "total", "max_missing": 0.3}
    signature = sigfmt.train(gappy, labels, **options)
    assert {"Gene000", "Gene001"} <= set(signature.features)
    # The residuals have a mean of zero only if the filled values are those of training.
    assert signature.score(gappy).score.mean() == pytest.approx(labels["level"].mean(), abs=1e-8)


def test_a_wrong_scale_shows_even_where_biology_stretches_the_profile():
    """On a small panel, one subtype factor can move features much as their means differ."""
    frame, labels = made_up(samples=300, features=40)
    subtype = np.random.default_rng(0).normal(0, 0.35, 300)
    frame += np.outer(subtype, frame.mean() - frame.mean().mean() + 2 * (-1) ** np.arange(40))
    signature = sigfmt.train(frame[:200], labels, target="state", scale="log2")
    new = frame[200:]
    assert np.mean(signature.score(new).status != "ok") <= 0.03
    for wrong in (new * np.log10(2), new - new.mean()):
        assert set(codes(signature.score(wrong))) == {"foreign_profile"}


def test_the_contrast_is_the_generalised_least_squares_slope():
    random = np.random.default_rng(0)
    means, sample, own = random.normal(size=9), random.normal(size=9), random.uniform(0.5, 1, 9)
    loadings = random.normal(size=(2, 9))
    whiten = np.linalg.inv(np.linalg.cholesky(loadings.T @ loadings + np.diag(own**2)))
    slope = np.linalg.lstsq(whiten @ np.c_[means, np.ones(9)], whiten @ sample, rcond=None)[0][0]
    (contrast,) = Profile(means, own, loadings, own).figures((sample - means)[None]).contrast
    assert contrast == pytest.approx(slope)


def test_real_pam50_data_on_a_wrong_scale_is_refused():
    frame = read_frame(shared("cohorts/breast_pam50_rnaseq/rnaseq.tsv.gz"))
    labels = shared("cohorts/breast_pam50_rnaseq/samples.tsv")
    signature, new = sigfmt.train(frame[150:], labels, target="her2", scale="log2"), frame[:150]
    assert np.mean(signature.score(new).status != "ok") <= 0.03
    for wrong in (new * np.log10(2), new - new.mean(), (new - new.mean()) / new.std()):
        assert "ok" not in signature.score(wrong).status


@dataclass(frozen=True)
class LargerOfTwo(Model):
    """A model with no weights."""

    kind = "larger"
    link, classes, covariates, times, baseline = "identity", (), (), (), ()
    positions: np.ndarray
    read = None

    def scores(self, outputs):
        return outputs[:, self.positions].max(axis=1, keepdims=True) - outputs[:, -1:]


@pytest.mark.parametrize(("values", "expected"), [((9, 0), ["wild_feature"]), ((-9, 2.5), [])])
def test_the_checks_need_no_weights(values, expected):
    zeros, ones, features = np.zeros(100), np.ones(100), tuple(map(str, range(100)))
    fingerprint = Fingerprint(
        zeros, ones, zeros[None], ones, np.arange(100), 3 * ones, 12, (0, 9), (0, 9), (0,), (1,)
    )
    limits, decision = widest_limits(LOG2, signed=True), Decision("cutoffs", (2,), ("low", "high"))
    model, table = LargerOfTwo(np.arange(2)), TableInput(LOG2, features, "refuse")
    pipeline = Pipeline(table, None, (), features, limits, fingerprint, model, decision)
    sample = np.append(values, np.zeros(98))[None]
    trace = pipeline.run(Samples(["a"], features, sample), sample, platform_asserted=False)
    assert [reason.code for reason in trace.reasons.values()] == expected
    with pytest.raises(scorer.UsageError, match="needs weights"):
        as_linear(model)
