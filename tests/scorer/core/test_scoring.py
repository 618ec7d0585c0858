"""What a sample gets in place of a call, and why."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import expit

import scorer
import sigfmt
from scorer.core.decision import Decision
from scorer.core.limits import variety
from tests.helpers import EXAMPLE, codes, made_up, read_frame, read_sheet, trained


def new(scale="log2"):
    return made_up(scale, samples=3, seed=5)[0]


def test_outside_patients_are_diagnosed(signature):
    results = signature.score_files([EXAMPLE / "outside.tsv"])
    truth = read_sheet(EXAMPLE / "outside_labels.tsv")["bcr_abl"]
    assert list(results.sample) == list(truth.index)
    assert np.mean(results.call == truth) > 0.8
    assert results == signature.score(read_frame(EXAMPLE / "outside.tsv"))


def test_probabilities_follow_the_score():
    results = trained().score(new())
    assert results.probabilities["well"] == pytest.approx(expit(results.score))
    assert results.probabilities["ill"] == pytest.approx(expit(-results.score))
    assert list(results.call) == ["ill", "well", "ill"]


def test_a_score_on_a_cutoff_takes_the_lower_zone():
    decision = Decision("cutoffs", (0.0, 1.0), ("a", "b", "c"))
    assert decision.decide(np.array([[0.0], [5e-324], [1.0], [1.1]])) == ["a", "b", "b", "c"]


def test_a_missing_feature_is_named():
    frame, lost = new(), trained().features[1]
    for results in (
        trained().score(frame.drop(columns=lost)),
        trained().score(frame.assign(**{lost: np.nan})),
    ):
        assert codes(results) == ["missing_feature"] * 3
        assert lost in results[0].reason
        assert (results[0].status, results[0].call, results[0].score) == ("no_call", None, None)


def test_a_masked_value_is_missing():
    frame = new()
    masked = np.ma.masked_array(frame, np.tile(frame.columns == trained().features[0], (3, 1)))
    assert codes(trained().score(masked, features=frame.columns)) == ["missing_feature"] * 3


def test_a_gap_in_an_unused_feature_changes_nothing():
    frame = new()
    unused = frame.columns.difference(trained().features)[0]
    assert trained().score(frame.assign(**{unused: np.nan})) == trained().score(frame)


@pytest.mark.parametrize("normalize", ["total", "quantile"])
def test_totals_and_ranks_need_their_whole_list(normalize):
    signature = trained("counts", normalize)
    unused = new().columns.difference(signature.features)[0]
    results = signature.score(new("counts").drop(columns=unused))
    assert codes(results) == ["missing_feature"] * 3
    assert np.isnan(results.score).all()


def mostly(value):
    return lambda sample: sample.where(np.arange(len(sample)) < 12, value)


@pytest.mark.parametrize(
    ("scale", "spoil", "code"),
    [
        ("log2", lambda sample: sample * 0 + 7, "constant_sample"),
        ("counts", lambda sample: sample * 0, "constant_sample"),
        ("log2", mostly(0), "nearly_empty"),
        ("counts", mostly(0), "nearly_empty"),
        ("log2", lambda sample: 2**sample, "impossible_value"),
        ("log10", lambda sample: 10**sample, "impossible_value"),
        (
            "log2",
            lambda sample: sample.where(sample.index != "Gene000", -np.inf),
            "impossible_value",
        ),
        ("linear", lambda sample: np.log2(sample) - 8, "impossible_value"),
        ("linear", lambda sample: sample.where(sample.index != "Gene000", 0), "impossible_value"),
        ("counts", lambda sample: sample // 100, "low_depth"),
        ("counts", lambda sample: np.log2(sample + 1), "low_depth"),
    ],
)
def test_a_doubtful_sample_gets_no_call(scale, spoil, code):
    frame = new(scale)
    frame.iloc[1] = spoil(frame.iloc[1])
    results = trained(scale).score(frame)
    assert codes(results) == [None, code, None]
    assert (results[1].status, results[1].call, results[1].probabilities) == ("no_call", None, {})


def test_a_no_call_keeps_its_score():
    assert trained().score(new() * 0).score == pytest.approx([trained().offset] * 3)


def test_a_negative_count_is_an_error():
    frame = new("counts")
    frame.loc["s001", "Gene050"] = -3
    results = trained("counts").score(frame)
    assert list(results.status) == ["ok", "error", "ok"]
    assert "Gene050 is -3" in results[1].reason
    with pytest.raises(scorer.InputError, match="s001: Gene050 is -3"):
        trained("counts").normalize(frame)


@pytest.mark.parametrize("scale", ["ln", "log10", "linear"])
def test_another_scale_is_converted_and_recorded(scale):
    results = trained().score(new(scale), scale=scale)
    assert results.score == pytest.approx(trained().score(new()).score, abs=1e-11)
    assert next(results.records())["asserted"] == f"scale={scale}"


@pytest.mark.parametrize(("own", "given"), [("log2", "counts"), ("counts", "log2")])
def test_an_inexact_conversion_is_refused(own, given):
    with pytest.raises(scorer.UsageError, match="exactly"):
        trained(own).score(new(given), scale=given)


def test_another_platform_cannot_be_asserted(signature):
    with pytest.raises(scorer.UsageError, match="HG-U95Av2"):
        signature.score_files(EXAMPLE / "outside.tsv", platform="RNA-seq")


@pytest.mark.parametrize(("suffix", "cause"), [(".7", "suffix"), ("x", "namespace")])
def test_foreign_ids_are_shown_with_the_likely_cause(suffix, cause):
    with pytest.raises(scorer.InputError, match=f"Gene000.*Gene000{suffix}.*{cause}"):
        trained().score(new().add_suffix(suffix))


def test_an_exact_id_beats_one_in_another_case():
    frame = new()
    assert trained().score(frame.assign(GENE000=1.0)) == trained().score(frame)
    rivals = frame.rename(columns=str.lower).assign(GENE000=1.0)
    with pytest.raises(scorer.InputError, match="gene000, GENE000 can be read in more"):
        trained().score(rivals)


def test_a_duplicate_with_no_rule_is_named():
    with pytest.raises(scorer.InputError, match="more than one entry for Gene000"):
        trained().score(pd.concat([new(), new()[["Gene000"]]], axis=1))


@pytest.mark.parametrize(("scale", "rule", "total"), [("counts", "sum", 1), ("log2", "mean", 2)])
def test_duplicates_follow_the_rule_that_training_stored(scale, rule, total):
    frame, labels = made_up(scale)
    gene = frame[["Gene000"]] * total
    split = pd.concat([gene * 0.25, frame.drop(columns="Gene000"), gene * 0.75], axis=1)
    signature = sigfmt.train(split, labels, target="state", scale=scale)
    assert signature.manifest["input"]["duplicates"] == rule
    assert signature.score(split).score == pytest.approx(trained(scale).score(frame).score)


def test_values_without_ids_or_the_wrong_way_round_are_refused():
    with pytest.raises(scorer.UsageError, match="match by ID"):
        trained().score(new().to_numpy())
    with pytest.raises(scorer.InputError, match="a row a sample"):
        trained().score(new().to_numpy().T, features=new().columns)


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2),
        elements=st.sampled_from([0, 1, 2.5, np.inf, np.nan]),
    )
)
def test_variety_counts_the_values_that_are_not_the_commonest(block):
    for sample, fraction in zip(block, variety(block), strict=True):
        counts = pd.Series(sample).value_counts()
        assert fraction == (1 - counts.max() / counts.sum() if len(counts) else 0)
