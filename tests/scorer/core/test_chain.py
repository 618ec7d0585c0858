"""The four operations against SciPy, ties at a cut-off, and what is proven about shifts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from scorer.analysis import is_shift_invariant
from scorer.core.chain import Affine, Chain, Curve, Rank, UnitLength
from scorer.core.decision import Decision

ALL = np.arange(5)
# Halves, so that there are many ties.
BLOCKS = arrays(float, (4, 5), elements=st.integers(-6, 6).map(lambda twice: twice / 2))


def piece(function, factor=1, constant=0):
    return {"function": function, "factor": factor, "constant": constant}


def weighted(members, factors):
    return Affine(np.array(members), np.array([len(members)]), np.array(factors), np.zeros(1))


def chain(*operations):
    last = 5 + sum(one.outputs(0) for one in operations) - 1
    return Chain(ALL, operations, np.array([last]), ("score",), ("",))


@given(BLOCKS)
def test_ranks(values):
    assert np.array_equal(Rank(ALL).apply(values), stats.rankdata(values, axis=1))


@given(BLOCKS.filter(lambda values: np.ptp(values, axis=1).all()))
def test_centred_unit_lengths_multiply_to_a_correlation(values):
    units = UnitLength(ALL, centred=True).apply(values)
    assert units @ units.T == pytest.approx(np.corrcoef(values), abs=1e-12)


@given(BLOCKS)
def test_a_curve_gives_each_tie_to_its_side(values):
    pieces = piece("exp", 2, -1), piece("square", 3), piece("ln", 1, 5)
    with np.errstate(all="ignore"):
        expected = np.select(
            [values < -1, values <= 2], [2 * np.exp(values) - 1, 3 * values**2], np.log(values) + 5
        )
    assert Curve(ALL, (-1, 2), ("above", "below"), pieces).apply(values) == pytest.approx(expected)


@pytest.mark.parametrize("gap", [np.nan, -np.inf])
@pytest.mark.parametrize(
    "operation", [Rank(ALL), UnitLength(ALL, False), Curve(ALL[:1], (), (), (piece("exp", 0, 1),))]
)
def test_a_missing_value_never_gives_a_score(operation, gap):
    assert np.isnan(chain(operation).scores(np.array([[gap, 1, 2, 3, 4]]))).all()


def test_equal_values_have_no_direction():
    assert np.isnan(chain(UnitLength(ALL, True)).scores(np.full((1, 5), 0.1))).all()


@pytest.mark.parametrize(
    ("operations", "invariant"),
    [
        ([Rank(ALL)], True),
        ([UnitLength(ALL, True)], True),
        ([UnitLength(ALL, False)], False),
        ([weighted([0, 1], [1, -1]), Curve(np.array([5]), (), (), (piece("exp"),))], True),
        ([Curve(ALL, (), (), (piece("square"),)), weighted([5, 6], [1, -1])], False),
        ([weighted([0, 1], [1, 1]), Rank(np.array([2, 3, 5]))], False),
        ([weighted([0, 1], [0.5, 0.5]), Rank(np.array([2, 3, 5]))], True),
        ([weighted([0, 1, 2], [1, -0.5, -0.499])], False),
    ],
)
def test_what_is_proven_of_shifts_is_what_happens(operations, invariant):
    model, values = chain(*operations), np.random.default_rng(0).normal(size=(50, 5))
    assert is_shift_invariant(model) == invariant
    assert np.allclose(model.scores(values + 3), model.scores(values), atol=1e-9) == invariant


def test_a_score_on_a_cut_off_falls_on_the_stated_side():
    decision = Decision("cutoffs", (0, 0, 1), tuple("abcd"), ("above", "below", "above"))
    scores = np.array([[-1e-9], [0.1 + 0.2 - 0.3], [1e-9], [1 - 1e-15]])
    assert decision.decide(scores) == list("abcd")


def test_the_first_of_the_smallest_wins():
    decision = Decision("smallest", (), tuple("ab"), scores=(1, 2))
    assert decision.decide(np.array([[-9, 1, 1], [-9, 2, 1.0]])) == list("ab")
