"""The steps against plain formulas, through training and scoring."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import sigfmt
from scorer.core.steps.quantile import Quantile
from tests.helpers import made_up, shared, trained


def quantile_normalised(frame, training):
    target = np.sort(training.to_numpy(), axis=1).mean(axis=0)
    ranks = rankdata(frame, axis=1) - 1
    values = (target[np.floor(ranks).astype(int)] + target[np.ceil(ranks).astype(int)]) / 2
    return pd.DataFrame(values, frame.index, frame.columns)


def scaled(frame, training):
    return frame.div(frame.sum(axis=1), axis=0) * training.sum(axis=1).mean()


ORACLES = {
    ("log2", "none"): lambda x, _: x,
    ("ln", "none"): lambda x, _: np.log2(np.exp(x)),
    ("log10", "none"): lambda x, _: np.log2(10**x),
    ("linear", "none"): lambda x, _: np.log2(x),
    ("counts", "none"): lambda x, _: np.log2(x + 1),
    ("linear", "total"): lambda x, training: np.log2(scaled(x, training)),
    ("counts", "total"): lambda x, training: np.log2(scaled(x, training) + 1),
    ("log2", "quantile"): quantile_normalised,
    ("counts", "quantile"): lambda x, training: np.log2(quantile_normalised(x, training) + 1),
}


@pytest.mark.parametrize("protocol", ORACLES, ids="-".join)
def test_new_samples_are_normalised_by_the_stored_state(protocol):
    training, new = made_up(protocol[0])[0], made_up(protocol[0], samples=5, seed=7)[0]
    signature = trained(*protocol)
    expected = ORACLES[protocol](new, training)[list(signature.features)].to_numpy()
    assert signature.normalize(new).values == pytest.approx(expected, abs=1e-12)
    scores = expected @ signature.weights + signature.offset
    assert signature.score(new).score == pytest.approx(scores, abs=1e-11)


@pytest.mark.parametrize("protocol", ORACLES, ids="-".join)
def test_a_training_sample_scored_later_gets_its_training_score(protocol):
    frame, labels = made_up(protocol[0], features=900)
    scale, normalize = protocol
    options = {"scale": scale, "normalize": normalize, "penalty": 0.05}
    signature = sigfmt.train(frame, labels, target="level", **options)
    X = ORACLES[protocol](frame, frame).to_numpy()
    path = sigfmt.zero_sum_path(X, labels["level"], lambdas=[0.05])
    fitted = X @ path.weights[0] + path.intercepts[0]
    assert signature.score(frame).score == pytest.approx(fitted, abs=1e-7)


def test_quantile_ties_take_the_target_at_their_mean_rank():
    step = Quantile(np.arange(6), np.array([1.0, 2, 4, 8, 16, 32]))
    assert step.apply(np.array([[5.0, 0, 5, 9, 5, 0]])).tolist() == [[8, 1.5, 8, 32, 8, 1.5]]


def test_quantile_ties_agree_with_r():
    table = pd.read_csv(shared("affymetrix/reference/quantile_ties.tsv.gz"), sep="\t")
    step = Quantile(np.arange(len(table)), np.sort(table["target"].to_numpy(float)))
    normalised = step.apply(table[["a", "b"]].to_numpy(float).T).T
    assert normalised == pytest.approx(table[["a_normalised", "b_normalised"]].to_numpy())


def test_linear_data_with_zeros_gets_a_pseudocount_on_its_own_scale():
    frame, labels = made_up("linear")
    shares = frame.mask(frame < 40, 0) / 1e6
    signature = sigfmt.train(shares, labels, target="state", scale="linear")
    assert signature.manifest["steps"][0]["pseudocount"] == pytest.approx(1e-5)
    assert np.isfinite(signature.score(shares).score).all()


def test_transcripts_are_summed_into_genes_before_scaling(tmp_path):
    counts, labels = made_up("counts")
    first = counts // 3
    transcripts = first.add_suffix(".a").join((counts - first).add_suffix(".b")).assign(other=1e6)
    rows = "".join(f"{name[:-2]},9,{name}\n" for name in transcripts.columns[:-1])
    (tmp_path / "map.csv").write_text(f"Gene,length,transcript\n{rows}NA,9,other\n")
    signature = sigfmt.train(
        transcripts, labels, target="state", scale="counts", gene_map=tmp_path / "map.csv"
    )
    assert signature.features == trained("counts").features
    assert signature.score(transcripts).score == pytest.approx(
        trained("counts").score(counts).score
    )
    assert "Gene000.b" in signature.score(transcripts.drop(columns="Gene000.b"))[0].reason


def test_vsn_takes_negative_intensities_and_undoes_gain_and_offset():
    frame, labels = made_up("linear")
    signature = sigfmt.train(frame - 30, labels, target="state", scale="linear", normalize="vsn")
    before, after = signature.score(frame - 30), signature.score(3 * frame - 70)
    assert (frame - 30).to_numpy().min() < 0
    assert after.score == pytest.approx(before.score, abs=1e-6)
    assert np.mean(before.call == labels["state"]) > 0.9
