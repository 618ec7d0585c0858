import logging

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import scorer
import sigfmt
from sigfmt.data.targets import interpret
from sigfmt.learning.crossvalidation import Tuning, select
from sigfmt.learning.folds import stratified_folds
from sigfmt.learning.learners import LEARNERS
from sigfmt.stats.metrics import auc
from sigfmt.stats.target import Target
from tests.helpers import made_up, read_sheet, save, shared, trained


def train(frame=None, labels=None, **options):
    own_frame, own_labels = made_up()
    frame, labels = own_frame if frame is None else frame, own_labels if labels is None else labels
    return sigfmt.train(frame, labels, **{"target": "state", "scale": "log2"} | options)


def refusal(*arguments, **options):
    with pytest.raises(scorer.SigError) as caught:
        train(*arguments, **options)
    return caught.value


def test_the_seed_decides_the_digest():
    assert train().digest == trained().digest != train(seed=1).digest


def test_folds_are_stratified():
    ill = 1.0 * (np.arange(100) < 20)
    folds = stratified_folds(ill, 10, seed=3)
    assert np.bincount(folds, ill).tolist() == [2] * 10
    assert np.bincount(folds).tolist() == [10] * 10
    assert (folds != stratified_folds(ill, 10, seed=4)).any()


def test_nested_cross_validation_equals_the_plain_double_loop():
    frame, labels = made_up(samples=32, features=12)
    X, y = frame.to_numpy(), labels["level"].to_numpy() + np.random.default_rng(0).normal(size=32)
    folds = np.arange(32) % 4
    selection = select(LEARNERS["zero-sum"], X, Target("gaussian", y), folds, Tuning())
    grid, expected = selection.curve[:, 0], np.zeros(32)
    for fold in range(4):
        out = folds == fold
        inner = sigfmt.zero_sum_path(X[~out], y[~out], lambdas=grid, folds=folds[~out])
        best = inner.cv_loss.argmin()
        expected[out] = X[out] @ inner.weights[best] + inner.intercepts[best]
    assert selection.held_out[:, 0] == pytest.approx(expected, abs=1e-7)
    whole = sigfmt.zero_sum_path(X, y, folds=folds)
    assert selection.settings["lambda"] == whole.lambdas[whole.cv_loss.argmin()]


def test_auc_agrees_with_mann_whitney():
    scores, positive = np.random.default_rng(0).integers(5, size=40) * 1.0, np.arange(40) < 15
    expected = mannwhitneyu(scores[positive], scores[~positive]).statistic / (15 * 25)
    assert auc(scores, positive) == pytest.approx(expected)


def test_no_signal_is_said_and_nothing_is_made():
    frame, _ = made_up()
    assert refusal(frame.iloc[:, 5:]).code == "no_signal"
    assert refusal(penalty=50).code == "no_signal"


def test_a_signature_that_calls_everyone_the_same_is_refused():
    assert refusal(cutoffs=[1000]).code == "one_call"


def test_positive_turns_the_score_round():
    frame, _ = made_up()
    turned = train(positive="ILL", penalty=0.05).score(frame)
    usual = train(penalty=0.05).score(frame)
    assert turned.score == pytest.approx(-usual.score, abs=1e-7)
    assert list(turned.call) == list(usual.call)


def test_three_named_zones():
    frame, _ = made_up()
    results = train(target="level", cutoffs=[-1, 1], calls=["GCB", "unsure", "ABC"]).score(frame)
    expected = np.select([results.score <= -1, results.score <= 1], ["GCB", "unsure"], "ABC")
    assert list(results.call) == list(expected)
    assert set(expected) == {"GCB", "unsure", "ABC"}


def test_a_numeric_target_without_cutoffs_gives_scores_only():
    results = trained(target="level").score(made_up()[0])
    assert (set(results.status), set(results.call), results.probabilities) == ({"ok"}, {None}, {})


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"scale": None}, "no_scale"),
        ({"normalize": "total"}, "wrong_protocol"),
        ({"target": "stage"}, "unknown_column"),
        ({"positive": "dead"}, "unknown_class"),
        ({"family": "gaussian"}, "not_a_number"),
        ({"cutoffs": [1, 0]}, "bad_cutoffs"),
        ({"cutoffs": [0], "calls": ["a", "b", "c"]}, "bad_calls"),
        ({"calls": ["well", "ill"]}, "bad_calls"),
        ({"penalty": -1}, "bad_lambda"),
    ],
)
def test_options_that_do_not_fit(options, code):
    assert refusal(**options).code == code


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["None", "Tumour", "tumour", "Tumour"], ("None", "Tumour")),
        (["10", "9", "9.0", "9"], ("9", "10")),
        (["b", "A"], ("A", "b")),
        (["0.5", "1.5", "2"], ()),
    ],
)
def test_what_labels_mean(labels, classes):
    assert interpret(labels * 5, None, None).classes == classes


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["1", "2", "3"] * 5, "family="),
        (["ill", "well"] * 5 + ["wel"], "'wel' \\(1\\)"),
        (["ill"] * 10, "every label"),
        ([*map(str, range(20)), ">90"], ">90"),
    ],
)
def test_doubtful_labels_are_named(labels, message):
    with pytest.raises(scorer.SigError, match=message):
        interpret(labels, None, None)


SHEETS = {
    "csv": lambda labels: labels.to_csv(),
    "decimal commas": lambda labels: labels.to_csv(sep=";", decimal=","),
    "short header": lambda labels: labels.to_csv(sep="\t", index_label=False),
    "title": lambda labels: "Cohort,one,of 2020\n\n" + labels.to_csv() + ",,\n",
    "upper case": lambda labels: labels.rename(index=str.upper, columns=str.upper).to_csv(),
    "repeated row": lambda labels: pd.concat([labels, labels[:1]]).to_csv(),
    "notes": lambda labels: labels.assign(note='says "a,\nb"', more="").to_csv(),
}


@pytest.mark.parametrize("how", SHEETS)
def test_labels_saved_another_way(tmp_path, how):
    (tmp_path / "labels.txt").write_text(SHEETS[how](made_up()[1]))
    signature = train(labels=tmp_path / "labels.txt", target="level", penalty=0.1)
    assert signature.digest == trained(target="level", penalty=0.1).digest


def test_data_in_several_files_either_way_round(tmp_path):
    frame, labels = made_up()
    frame[30:].to_csv(tmp_path / "b.csv")
    labels.reset_index()[["state", "sample"]].to_csv(tmp_path / "labels.csv", index=False)
    files = [save(frame[:30], tmp_path / "a.tsv"), tmp_path / "b.csv"]
    assert train(files, tmp_path / "labels.csv", id_column="sample").digest == trained().digest


def test_a_matrix_and_a_list_of_labels():
    frame, labels = made_up()
    signature = train(frame.to_numpy(), list(labels["state"]), features=frame.columns, penalty=0.1)
    assert signature.weights == pytest.approx(train(penalty=0.1).weights, abs=1e-8)


def test_pandas_labels_without_ids_in_their_index():
    frame, labels = made_up()
    assert train(frame, labels.reset_index()).digest == trained().digest
    bare = train(
        frame.to_numpy(),
        labels["state"].reset_index(drop=True),
        features=frame.columns,
        penalty=0.1,
    )
    assert bare.weights == pytest.approx(train(penalty=0.1).weights, abs=1e-8)


def test_labels_that_lost_their_leading_zeros_still_match():
    frame, labels = made_up()
    numbered = train(frame.rename(index=lambda name: name[1:]), labels.set_axis(range(60)))
    assert numbered.digest == trained().digest


def test_what_is_left_out_is_counted_aloud(caplog):
    frame, labels = made_up()
    labels.loc[["s000", "s001"], "state"] = None
    frame.loc["s005":"s030", "Gene100"] = np.nan
    with caplog.at_level(logging.INFO):
        training = train(frame, labels).manifest["training"]
    assert (training["samples"], training["features"]) == (58, 119)
    assert "2 of 60 samples" in caplog.text
    assert "1 of 120 features" in caplog.text


def test_unusable_training_data_is_named():
    frame, labels = made_up()
    assert refusal(2**frame).code == "impossible_value"
    assert refusal(frame, scale="counts").code == "impossible_value"
    assert refusal(frame - 8, scale="counts").code == "negative_count"
    assert refusal(pd.concat([frame, frame[:1]])).code == "duplicate_sample"
    assert refusal(frame.add_prefix("x", axis=0)).code == "too_few_samples"
    assert refusal(frame, pd.concat([labels, labels[:1].assign(state="well")])).code == (
        "conflicting_labels"
    )
    frame.loc["s007"] = 0
    assert "s007" in str(refusal(frame))


def test_the_whole_leukaemia_table():
    data = shared("cohorts/leukaemia_all/hgu95av2.tsv.gz")
    labels = read_sheet(shared("cohorts/leukaemia_all/samples.tsv"))
    results = train(data, labels[::2], target="bcr_abl").score_files(data)
    assert np.mean(results.call[1::2] == labels["bcr_abl"][1::2]) > 0.8


def test_genes_with_few_counts_get_no_weight():
    counts, labels = made_up("counts", features=300)
    counts["Gene299"] = np.where(labels["state"] == "ill", 6, 0)
    assert "Gene299" not in train(counts, labels, scale="counts").features
    assert "Gene299" in train(counts, labels, scale="counts", panel=counts.columns).features


def test_a_failed_assay_has_no_say_in_the_signature():
    frame, labels = made_up("counts")
    frame.iloc[0] //= 500
    assert train(frame, scale="counts").digest == train(frame[1:], labels, scale="counts").digest


def test_logs_are_refused_as_linear_values():
    assert "like logarithms" in refusal(scale="linear").message
