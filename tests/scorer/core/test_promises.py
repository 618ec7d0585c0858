"""The design's promises, as properties."""

import pickle
from functools import cache

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import scorer
import sigfmt
from sigfmt.stats.target import FAMILIES
from tests.helpers import forged, made_up, trained
from tests.released.keep import cohort

PROTOCOLS = st.sampled_from(
    [
        ("log2", None),
        ("ln", None),
        ("log10", "quantile"),
        ("linear", None),
        ("linear", "quantile"),
        ("counts", "total"),
    ]
)
TARGETS = st.sampled_from(["state", "level"])
SEEDS = st.integers(1, 10**6)


def shifts(count):
    return arrays(float, count, elements=st.floats(-20, 20))


def sample_shift_property(signature):
    @settings(phases=[Phase.generate])
    @given(SEEDS, shifts(8))
    def holds(seed, shift):
        frame, _ = made_up(samples=8, seed=seed)
        before, after = signature.score(frame), signature.score(frame.add(shift, axis=0))
        assert after.score == pytest.approx(before.score, abs=1e-10)
        assert list(after.call) == list(before.call)
        assert list(after.status) == list(before.status)
        for name, expected in before.probabilities.items():
            assert after.probabilities[name] == pytest.approx(expected, abs=1e-10, nan_ok=True)

    return holds


@cache
def of_family(family):
    frame, labels = cohort("log2", features=120)
    target = {"binomial": "state", "gaussian": "level", "multinomial": "kind", "cox": "time"}
    event = "event" if family == "cox" else None
    signature = sigfmt.train(frame, labels, target=target[family], event=event, scale="log2")
    assert signature.manifest["training"]["family"] == family
    return signature


@pytest.mark.parametrize("family", FAMILIES)
def test_sample_shifts_change_nothing(family):
    sample_shift_property(of_family(family))()


@pytest.mark.parametrize("family", FAMILIES)
def test_the_shift_property_fails_if_the_level_leaks_into_the_last_score(family, tmp_path):
    weights = of_family(family).arrays["model_weights"].copy()
    weights[-1, 0] += 1e-10
    path = forged(
        of_family(family),
        tmp_path / "a.sig.h5",
        lambda manifest: manifest["model"].update(zero_sum=False),
        model_weights=weights,
    )
    with pytest.raises(AssertionError):
        sample_shift_property(scorer.load(path))()


@given(SEEDS, shifts(120))
def test_feature_shifts_move_all_scores_by_one_constant(seed, shift):
    frame, signature = made_up(samples=8, seed=seed)[0], trained()
    moved = signature.score(frame + shift).score - signature.score(frame).score
    constant = signature.weights @ shift[frame.columns.get_indexer(signature.features)]
    assert moved == pytest.approx(np.full(8, constant), abs=1e-10)


@settings(max_examples=8)
@given(TARGETS, shifts(60), shifts(120))
def test_training_on_shifted_data_gives_the_same_weights(target, by_sample, by_feature):
    frame, labels = made_up()
    shifted = frame.add(by_sample, axis=0) + by_feature
    signature = sigfmt.train(shifted, labels, target=target, scale="log2")
    assert signature.features == trained(target=target).features
    assert signature.weights == pytest.approx(trained(target=target).weights, abs=1e-8)


@given(SEEDS, st.floats(0.25, 100))
def test_depth_changes_nothing_after_total_scaling(seed, factor):
    frame, signature = made_up("counts", samples=4, seed=seed)[0], trained("counts")
    before, after = signature.score(frame), signature.score(frame * factor)
    assert after.score == pytest.approx(before.score, abs=1e-10)
    assert list(after.call) == list(before.call)


@given(PROTOCOLS, SEEDS, st.integers(1, 30), st.sampled_from([np.nan, 0, -1, np.inf]))
def test_alone_equals_in_any_batch(protocol, seed, size, junk):
    frame, signature = made_up(protocol[0], samples=size + 1, seed=seed)[0], trained(*protocol)
    frame.iloc[seed % size] = junk
    alone = [signature.score(frame.loc[name])[0] for name in frame.index]
    assert list(signature.score(frame)) == alone


@given(PROTOCOLS, st.permutations(range(6)), st.permutations(range(121)))
def test_order_and_extra_features_do_not_matter(protocol, rows, columns):
    frame, signature = made_up(protocol[0], samples=6, seed=1)[0], trained(*protocol)
    results = signature.score(frame)
    shuffled = frame.assign(extra=1e9).iloc[rows, columns]
    assert list(signature.score(shuffled)) == [results[row] for row in rows]


@settings(max_examples=6)
@given(PROTOCOLS, st.permutations(range(60)), st.permutations(range(120)))
def test_the_order_of_training_data_does_not_change_the_digest(protocol, rows, columns):
    scale, normalize = protocol
    frame, labels = made_up(scale)
    shuffled = frame.iloc[rows, columns]
    again = sigfmt.train(shuffled, labels[::-1], target="state", scale=scale, normalize=normalize)
    assert again.digest == trained(*protocol).digest


@settings(max_examples=12)
@given(PROTOCOLS, SEEDS, st.text(st.characters(codec="utf-8"), min_size=1, max_size=50))
def test_write_then_read_is_exact(tmp_path_factory, protocol, seed, name):
    scale, normalize = protocol
    frame, labels = made_up(scale, seed=seed)
    options = {"scale": scale, "normalize": normalize, "about": sigfmt.About(name)}
    written = sigfmt.train(frame, labels, target="state", penalty=0.05, **options)
    path = tmp_path_factory.mktemp("exact") / "a.sig.h5"
    sigfmt.write(written, path)
    read = scorer.load(path)
    assert (read.digest, read.manifest["about"]["name"]) == (written.digest, name)
    assert read.weights.tobytes() == written.weights.tobytes()
    assert read.score(frame) == written.score(frame)
    read.self_test.run(read.pipeline)


def test_a_signature_can_be_sent_to_another_process():
    frame, _ = made_up("counts")
    copy = pickle.loads(pickle.dumps(trained("counts")))
    assert copy.score(frame) == trained("counts").score(frame)


@pytest.mark.parametrize("protocol", [("log2", None), ("linear", "quantile"), ("counts", None)])
def test_the_file_holds_no_patient(protocol):
    frame, signature = made_up(protocol[0])[0], trained(*protocol)
    stored = signature.manifest_bytes + b"".join(a.tobytes() for a in signature.arrays.values())
    assert not any(name.encode() in stored for name in frame.index)
    numbers = [a.ravel() for a in signature.arrays.values() if a.dtype == float]
    assert not np.isin(np.concatenate(numbers), frame.to_numpy()).any()
