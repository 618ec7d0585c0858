"""The forms that a program holds data in."""

import anndata
import numpy as np
import pytest
from scipy import sparse

import scorer
import sigfmt
from scorer.readers import blocks
from tests.helpers import made_up, trained

COUNTS, LABELS = made_up("counts")


def annotated(matrix, **more):
    return anndata.AnnData(matrix, LABELS, COUNTS.T[[]], **more)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_sparse_matrices(kind, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 7 * 120)
    matrix, ids = kind(COUNTS.to_numpy()), {"features": COUNTS.columns, "samples": COUNTS.index}
    made = sigfmt.train(matrix, LABELS, target="state", scale="counts", **ids)
    assert made.digest == trained("counts").digest
    assert made.score(matrix, **ids) == made.score(COUNTS)
    path = sigfmt.zero_sum_path(matrix, LABELS["level"], lambdas=[9])
    assert np.array_equal(
        path.weights, sigfmt.zero_sum_path(matrix.toarray(), LABELS["level"], lambdas=[9]).weights
    )


@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_in_every_call(kind):
    data = annotated(kind(COUNTS.to_numpy()))
    made = sigfmt.train(data, data.obs, target="state", scale="counts")
    assert made.digest == trained("counts").digest
    assert made.score(data) == made.score(COUNTS)
    assert made.score(data[5:9]) == made.score(COUNTS[5:9])
    assert sigfmt.evaluate(made, data, data.obs, target="state").samples == 60
    assert sigfmt.calibrate(made, data, bridge=data, scale="counts", platform="B").slope == 1
    assert "60 of 60" in sigfmt.report(made, data)


def test_a_layer_is_chosen_and_never_guessed():
    data = annotated(np.log1p(COUNTS.to_numpy()), layers={"counts": COUNTS.to_numpy()})
    with pytest.raises(scorer.InputError, match="choose with column="):
        trained("counts").score(data)
    expected = trained("counts").score(COUNTS).score
    assert np.array_equal(trained("counts").score(data, column="counts").score, expected)
    made = sigfmt.train(data, data.obs, target="state", scale="counts", column="counts")
    assert np.array_equal(made.score(data).score, expected)
