"""The one join of samples to their labels and covariates."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scorer
import sigfmt
from scorer.readers import SampleSheet, blocks
from tests.helpers import codes, made_up, save

FRAME, LABELS = made_up()
AGES = np.random.default_rng(0).permutation(60) + 20
LABELS = LABELS.assign(age=AGES, visit=np.arange(60)[::-1], y=LABELS["level"] + 0.2 * AGES)
MATRIX = {"values": FRAME.to_numpy(), "features": FRAME.columns}
OPTIONS = {"scale": "log2", "penalty": 0.01}


@cache
def signature():
    return sigfmt.train(FRAME, LABELS, target="y", covariates=["age"], **OPTIONS)


def ages(results):
    return [int(row.covariates["age"]) if row.covariates else None for row in results]


WITHOUT_IDS = {
    "DataFrame": pd.DataFrame({"age": AGES}),
    "DataFrame with another column first": pd.DataFrame({"bmi": AGES[::-1] + 0.5, "age": AGES}),
    "shuffled index": pd.DataFrame({"age": AGES}, np.arange(60)[::-1]),
    "lists": {"age": list(AGES)},
    "Series": {"age": pd.Series(AGES)},
    "numbered from 0": {"age": dict(enumerate(AGES))},
    "numbered from 1": {"age": dict(reversed(list(enumerate(AGES, 1))))},
}


@pytest.mark.parametrize("form", WITHOUT_IDS)
def test_a_bare_matrix_takes_its_covariates_by_position(form):
    results = signature().score(**MATRIX, covariates=WITHOUT_IDS[form])
    assert ages(results) == list(AGES)
    assert np.array_equal(results.score, signature().score(FRAME, covariates=LABELS).score)


@pytest.mark.parametrize(
    "labels", [pd.Series(LABELS["y"].to_numpy()), dict(enumerate(LABELS["y"]))]
)
def test_and_its_labels(labels):
    bare = sigfmt.train(FRAME.to_numpy(), labels, features=FRAME.columns, **OPTIONS)
    assert bare.weights == pytest.approx(sigfmt.train(FRAME, LABELS["y"], **OPTIONS).weights)


@pytest.mark.parametrize("index", [range(60), range(1, 61), [f"s{at}" for at in range(60)]])
def test_rows_without_ids_go_by_position_however_the_samples_are_named(index):
    results = signature().score(FRAME.set_axis(index), covariates=pd.DataFrame({"age": AGES}))
    assert ages(results) == list(AGES)


def test_frames_that_pandas_numbered_together_stay_aligned():
    frame, sheet = FRAME.reset_index(drop=True), LABELS.reset_index(drop=True)[["visit", "age"]]
    part = frame.sample(10, random_state=0)
    assert ages(signature().score(part, covariates=sheet[["age"]])) == list(AGES[part.index])
    assert ages(signature().score(frame, covariates=sheet)) == list(AGES)


def test_a_filtered_frame_still_has_its_ids_in_its_first_column():
    sheet = pd.DataFrame({"sample": range(1, 61), "age": AGES}).query("age > 0").iloc[::-1]
    assert ages(signature().score(FRAME.set_axis(range(1, 61)), covariates=sheet)) == list(AGES)


def test_rows_that_cannot_be_told_are_refused(tmp_path):
    numbered = save(FRAME.set_axis(range(1, 61)), tmp_path / "a.tsv")
    pd.DataFrame({"age": AGES}, range(1, 61)).to_csv(tmp_path / "ages.csv", index_label="sample")
    for attempt in (
        lambda: signature().score(**MATRIX, covariates=pd.DataFrame({"age": AGES[1:]})),
        lambda: signature().score(**MATRIX, covariates={"age": LABELS["age"].to_dict()}),
        lambda: signature().score_files(numbered, covariates=pd.DataFrame({"age": AGES})),
        lambda: signature().score(FRAME.reset_index(drop=True), covariates=tmp_path / "ages.csv"),
    ):
        with pytest.raises(scorer.UsageError) as caught:
            attempt()
        assert caught.value.code == "unmatched_labels"


ORDER = np.random.default_rng(1).permutation(60)
NUMBERS, NAMES = np.arange(1, 61), FRAME.index.to_numpy()
NUMBERED, UNNAMED = FRAME.set_axis(NUMBERS), FRAME.reset_index(drop=True)


@pytest.mark.parametrize(
    ("frame", "sheet"),
    [
        (FRAME, pd.DataFrame({"age": AGES[ORDER], "sample": NAMES[ORDER]})),
        (FRAME, {"sample": NAMES[ORDER], "age": AGES[ORDER]}),
        (FRAME, pd.DataFrame({"barcode": NAMES[ORDER], "age": AGES[ORDER]}, list(range(60)))),
        (FRAME, pd.DataFrame({"sex": ["f", "m"] * 30, "age": AGES})),
        (NUMBERED, pd.DataFrame({"patient": NAMES[ORDER // 2], "age": AGES}, NUMBERS)),
        (NUMBERED, pd.DataFrame({"run": ORDER + 1, "age": AGES}, NUMBERS)),
        (NUMBERED, pd.DataFrame({"barcode": ORDER + 1, "age": AGES[ORDER]})),
        (UNNAMED, pd.DataFrame({"run": ORDER + 1, "age": AGES})),
    ],
)
def test_the_ids_are_found_wherever_a_table_holds_them(frame, sheet):
    assert ages(signature().score(frame, covariates=sheet)) == list(AGES)


@pytest.mark.parametrize(
    ("data", "sheet"),
    [
        ({"values": NUMBERED}, pd.DataFrame({"patient": ORDER + 1, "age": AGES}, NUMBERS)),
        ({"values": NUMBERED}, pd.DataFrame({"age": AGES})[1:]),
        ({"values": UNNAMED}, pd.DataFrame({"sample": NUMBERS, "age": AGES})[:-1]),
        ({"values": UNNAMED.rename(index=str)}, pd.DataFrame({"sample": NUMBERS, "age": AGES})),
        (MATRIX, {"age": pd.Series(AGES, NUMBERS).iloc[ORDER]}),
    ],
)
def test_numbers_that_allow_two_readings_are_refused(data, sheet):
    with pytest.raises(scorer.UsageError, match="IDs"):
        signature().score(**data, covariates=sheet)


def test_row_numbers_that_pandas_saved_are_no_ids(tmp_path):
    pd.DataFrame({"age": AGES}).to_csv(tmp_path / "ages.csv")
    with pytest.raises(scorer.UsageError, match="only numbered"):
        signature().score(NUMBERED, covariates=tmp_path / "ages.csv")
    assert ages(signature().score(UNNAMED, covariates=tmp_path / "ages.csv")) == list(AGES)


def test_a_named_id_column_is_followed_for_a_bare_matrix():
    sheet = pd.DataFrame({"sample": NUMBERS, "y": LABELS["y"].to_numpy()}).iloc[ORDER]
    made = sigfmt.train(
        FRAME.to_numpy(), sheet, features=FRAME.columns, target="y", id_column="sample", **OPTIONS
    )
    assert made.weights == pytest.approx(sigfmt.train(FRAME, LABELS["y"], **OPTIONS).weights)


def test_a_series_of_something_else_is_no_covariate():
    assert ages(signature().score(FRAME, covariates=LABELS["age"])) == list(AGES)
    with pytest.raises(scorer.InputError, match="no column 'age'"):
        signature().score(FRAME, covariates=LABELS["visit"])


def test_one_patient_takes_a_plain_value():
    assert ages(signature().score(FRAME.iloc[0], covariates={"age": 55})) == [55]


def test_an_accession_with_a_slash_is_no_path():
    sheet = SampleSheet.of("sheet", ["1234/21A", "H7/22", "raw/b", "2020/7.CEL"])
    names = ["21A", "22", "b", "7"]
    assert sheet.join(names, names).ids == [None, None, "raw/b", "2020/7.CEL"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["7", "007"], [None, "missing_covariate"]),
        (["007", "7"], ["missing_covariate", None]),
        (["07", "007"], ["missing_covariate"] * 2),
        (["7", "7"], ["missing_covariate"] * 2),
        (["007", "8"], [None, "missing_covariate"]),
    ],
)
def test_a_row_serves_one_sample_across_blocks_and_files(names, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 1)
    frame, sheet = FRAME[:2].set_axis(names), {"age": {"7": 50}}
    files = [save(frame[at : at + 1], tmp_path / f"{at}.tsv") for at in range(2)]
    assert codes(signature().score(frame, covariates=sheet)) == expected
    assert codes(signature().score_files(files, covariates=sheet)) == expected


def test_a_sample_never_takes_the_label_of_a_row_that_only_looks_like_its_own():
    names = ["007", *FRAME.index[1:]]
    labels = {"7": "ill", "007": None} | LABELS["state"][1:].to_dict()
    made = sigfmt.train(FRAME.set_axis(names), labels, scale="log2")
    assert made.manifest["training"]["samples"] == 59


SPELLINGS = st.lists(st.sampled_from(["7", "07", "007", "a", "A", "x/a.CEL", "b"]), max_size=6)


@given(SPELLINGS, SPELLINGS)
def test_the_join_is_one_to_one_and_exact_ids_win(ids, names):
    joined = SampleSheet.of("sheet", ids).join(names, names).ids
    taken = list(filter(None, joined))
    assert len(taken) == len(set(taken))
    for name, own in zip(names, joined, strict=True):
        if name in ids and names.count(name) == 1:
            assert own == name


def test_a_decimal_comma_is_read_beside_a_cell_that_is_no_number(tmp_path):
    (tmp_path / "ages.csv").write_text("sample;age\ns000;61,5\ns001;old\n")
    results = signature().score(FRAME[:2], covariates=tmp_path / "ages.csv")
    assert (results[0].covariates, codes(results)) == ({"age": "61.5"}, [None, "bad_covariate"])


@pytest.mark.parametrize("start", [2014, 20140101, 1e9 + 0.5])
def test_a_covariate_far_from_zero_suits_its_own_patients(start):
    labels = LABELS.assign(year=start + np.arange(60) % 3)
    made = sigfmt.train(FRAME, labels, target="y", covariates=["year"], **OPTIONS)
    assert "bad_covariate" not in codes(made.score(FRAME, covariates=labels))
    assert "bad_covariate" not in [case["expected"]["reason"] for case in made.self_test.cases]


def test_a_file_s_ids_may_follow_its_facts(tmp_path):
    LABELS.reset_index()[["age", "sample"]][::-1].to_csv(tmp_path / "ages.csv", index=False)
    assert ages(signature().score(FRAME, covariates=tmp_path / "ages.csv")) == list(AGES)
