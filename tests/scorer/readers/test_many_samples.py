"""Many samples: the same results as alone, in memory that does not grow with them."""

import tempfile
import tracemalloc

import anndata
import numpy as np
import pytest
from scipy import sparse

from scorer.readers import blocks, spool
from scorer.readers.tables import delimited
from tests.helpers import made_up, save, trained

WRITERS = {
    "features in rows": save,
    "samples in rows": lambda frame, path: frame.to_csv(path, index_label="sample"),
    **{
        f"AnnData {kind.__name__}": lambda frame, path, kind=kind: anndata.AnnData(
            kind(frame.to_numpy()), frame[[]], frame.T[[]]
        ).write_h5ad(path)
        for kind in (np.array, sparse.csr_matrix, sparse.csc_matrix)
    },
}


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(spool, "VALUES_IN_MEMORY", 20_000)
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 7 * 120)


def mixed(count):
    """Counts, among them samples with gaps, wild values, no depth and negative counts."""
    frame = made_up("counts", samples=count, seed=1)[0]
    frame.iloc[3::50, 100], frame.iloc[5::50, 0], frame.iloc[7::50, 9] = np.nan, 0, -1
    frame.iloc[9::50] //= 200
    return frame


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("layout", WRITERS)
def test_a_table_on_disk_scores_as_its_samples_do_alone(layout, tmp_path):
    frame, signature = mixed(1000), trained("counts")
    WRITERS[layout](frame, tmp_path / "data.h5ad")
    results = signature.score_files(tmp_path / "data.h5ad")
    alone = [
        signature.score(row, features=frame.columns, samples=[name])[0]
        for name, row in zip(frame.index, frame.to_numpy(), strict=True)
    ]
    assert list(results) == alone
    assert len({row.code for row in alone}) >= 5


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("layout", list(WRITERS)[:2])
def test_late_faults_find_their_sample_and_late_damage_voids_the_file(layout, tmp_path):
    frame, path = made_up(samples=600, seed=1)[0].round(3).astype(object), tmp_path / "data"
    frame.iloc[590, 0] = "oops"
    WRITERS[layout](frame, path)
    assert np.flatnonzero(trained().score_files(path).status == "error").tolist() == [590]
    path.write_bytes(path.read_bytes()[:-50])
    assert [row.code for row in trained().score_files(path)] == ["ragged_row"]


@pytest.mark.usefixtures("small_limits")
def test_no_room_for_a_large_table_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    (row,) = trained("counts").score_files(save(mixed(400), tmp_path / "data"))
    assert (row.code, "TMPDIR" in row.reason) == ("no_space", True)


def test_many_samples_take_little_more_memory_than_their_names():
    frame, signature = made_up(samples=1000, seed=1)[0], trained()
    frame = frame.join([frame.add_prefix(f"other{at}") for at in range(4)])
    values = np.tile(frame.to_numpy("float32"), (20, 1))
    alone = [signature.score(row, features=frame.columns)[0] for row in values[:1000]]
    expected, count = [(row.scores, row.call, row.reason) for row in alone], 0
    tracemalloc.start()
    for batch in signature.stream(values, features=frame.columns):
        for row in batch.results.rows:
            assert (row.scores, row.call, row.reason) == expected[count % 1000]
            count += 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert peak < 8 * values.size / 3


def test_blocks_of_a_narrow_table_stay_small_once_they_are_widened():
    signature = trained()
    narrow = made_up(samples=10_000, seed=1)[0][list(signature.features)]
    largest = max(batch.trace.outputs.size for batch in signature.stream(narrow))
    assert largest <= blocks.BLOCK_VALUES


def test_long_comments_do_not_hide_a_very_wide_table(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LONG_LINE", 100)
    frame = made_up(samples=30, seed=1)[0]
    path = save(frame, tmp_path / "data")
    path.write_text(("#note" + "\tsome text" * 30 + "\n") * 6 + path.read_text())
    assert trained().score_files(path) == trained().score(frame)
