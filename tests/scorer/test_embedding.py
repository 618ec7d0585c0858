"""The scorer inside another program."""

import gzip
import hashlib
import inspect
import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import jsonschema
import numpy as np
import pandas as pd
import pytest

import scorer
import sigfmt
from tests.helpers import ROOT, made_up, run, save, table_of, trained

NEW = made_up(samples=12, seed=1)[0]
SCHEMA = json.loads((ROOT / "spec" / "results.schema.json").read_text())


def test_threads_share_a_signature_whatever_features_each_sends():
    random = np.random.default_rng(0)
    spare = NEW.columns.difference(trained().features)
    tables = [
        NEW.drop(columns=random.choice(spare, at % 3)).sample(frac=1, axis=1, random_state=at)
        for at in range(8)
    ]
    expected = [trained().score(table) for table in tables]
    signature, interval = pickle.loads(pickle.dumps(trained())), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(signature.score, tables * 40)) == expected * 40
    finally:
        sys.setswitchinterval(interval)


def test_threads_that_train_get_the_digest_of_one_alone():
    def train(_):
        return sigfmt.train(*made_up(), target="state", scale="log2").digest

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(train, range(3))) == {trained().digest}


def test_a_list_of_features_may_change_between_calls():
    features, values = list(NEW.columns), NEW.to_numpy()
    first = trained().score(values, features=features)
    features.reverse()
    assert trained().score(values[:, ::-1], features=features) == first


def test_signatures_results_and_errors_cross_to_worker_processes():
    signature = trained()
    expected = signature.score(NEW)  # whatever this caches must not stand in the way
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(signature.score, NEW).result() == expected
        error = pool.submit(signature.score, NEW.add_prefix("other")).exception()
    assert (type(error), error.code) == (scorer.InputError, "no_matching_features")


def test_the_library_prints_nothing_and_logs_instead():
    program = (
        "from tests.helpers import *; frame, labels = made_up('counts'); frame.iloc[0] //= 999;"
        "sigfmt.train(frame, labels, target='state', scale='counts').score(frame)"
    )
    quiet, logged = (
        subprocess.run([sys.executable, "-c", start + program], cwd=ROOT, capture_output=True)
        for start in ("", "import logging; logging.basicConfig();")
    )
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, b"", b"")
    assert b"WARNING:sigfmt.data.dataset:Left out s000: a failed assay" in logged.stderr


def test_the_frame_is_the_command_s_table(tmp_path):
    sigfmt.write(trained(), tmp_path / "a.h5")
    data = save(pd.concat([NEW[:2], NEW[2:3] * np.nan]), tmp_path / "data.tsv")
    frame = trained().score_files(data).to_frame()
    printed = table_of(run("score", tmp_path / "a.h5", data).stdout)
    assert frame.map(lambda cell: "" if pd.isna(cell) else str(cell)).equals(printed)
    assert trained().score(NEW * np.nan).to_frame()["score"].dtype == float
    assert list(trained().score(NEW[:0]).to_frame()) == list(printed)


def test_without_pandas_the_frame_says_how_to_get_it(monkeypatch):
    results = trained().score(NEW)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(scorer.UsageError, match="pip install pandas"):
        results.to_frame()


def test_other_number_types_score_as_their_values():
    single = NEW.astype("float32")
    assert trained().score(single) == trained().score(single.astype(float))
    gap = NEW.mask(NEW > 12)
    assert trained().score(gap.astype("Float64")) == trained().score(gap)


def test_json_names_the_input_the_signature_and_the_scorer(tmp_path):
    plain = save(NEW[:2], tmp_path / "a.tsv")
    packed = tmp_path / "a.tsv.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    # The reader stops at the end of the table, long before that of the file.
    series = tmp_path / "series.txt"
    series.write_text(f"!a\tb\n{plain.read_text()}!series_matrix_table_end\n" + "!\n" * 10**5)
    files = [plain, packed, series]
    rows = json.loads(trained().score_files([*files, tmp_path / "absent"]).to_json())
    jsonschema.validate(rows, SCHEMA)
    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files for _ in "ab"]
    assert [row["input_digest"] for row in rows] == [*digests, None]
    stamps = {(row["signature"], row["scorer_version"]) for row in rows}
    assert stamps == {(trained().digest, scorer.__version__)}


def test_values_in_memory_have_a_digest_of_their_own():
    inputs = NEW[list(trained().pipeline.input.features)].to_numpy("<f8")
    rows = json.loads(trained().score(NEW.iloc[:, ::-1]).to_json())
    jsonschema.validate(rows, SCHEMA)
    expected = [hashlib.sha256(row.tobytes()).hexdigest() for row in inputs]
    assert [row["input_digest"] for row in rows] == expected


def test_json_names_the_covariates():
    frame, labels = made_up()
    labels["age"] = 40 + np.arange(60) % 7
    signature = sigfmt.train(frame, labels, target="state", scale="log2", covariates=["age"])
    rows = json.loads(signature.score(frame[:2], covariates=labels).to_json())
    jsonschema.validate(rows, SCHEMA)
    assert [row["covariates"] for row in rows] == [{"age": "40"}, {"age": "41"}]


@pytest.mark.parametrize("package", [scorer, sigfmt])
def test_every_public_name_is_documented(package):
    manual = (ROOT / "docs" / "python.md").read_text()
    for name in set(package.__all__) - {"__version__"}:
        assert not inspect.getdoc(getattr(package, name)).startswith(f"{name}("), name
        assert name in manual


def test_ids_that_are_no_texts_leave_no_trace_on_the_next_call():
    ids, expected = list(NEW.columns), trained().score(NEW)
    trained().score(NEW.to_numpy(), features=[*ids[:-1], pd.NA]).probability_columns.clear()
    assert trained().score(NEW) == expected
    assert expected[0].probabilities


def test_a_frame_the_wrong_way_round_is_told_so():
    with pytest.raises(scorer.InputError, match="transpose"):
        trained().score(NEW.T)
