from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skclustval.model_selection.stability import _measures as resampling
from skclustval.model_selection.stability._halves import Halving

# Code 0 is noise.
TRIPLES = st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=2, max_size=25)
quick = settings(derandomize=True, deadline=None, max_examples=100)


def members(codes, code):
    return set(np.flatnonzero(codes == code))


@quick
@given(TRIPLES)
def test_jaccard_equals_set_arithmetic(rows):
    found, again, _ = np.array(rows).T
    expected = [
        max(len(a & members(again, c)) / len(a | members(again, c)) for c in (1, 2, 3))
        if (a := members(found, code))
        else np.nan
        for code in (1, 2, 3)
    ]
    np.testing.assert_allclose(resampling.jaccard(found, again, 3), expected)


@quick
@given(TRIPLES, st.booleans())
def test_prediction_strength_equals_counting_pairs(rows, is_grouped):
    found, predicted, groups = np.array(rows).T
    shares = []
    for code in set(found) - {0}:
        together = [
            predicted[i] == predicted[j] != 0
            for i, j in combinations(members(found, code), 2)
            if not is_grouped or groups[i] != groups[j]
        ]
        predictions = (members(predicted, other) for other in set(predicted) - {0})
        shares.append(np.mean(together or members(found, code) in predictions))
    strength = resampling.prediction_strength(
        found, predicted, groups if is_grouped else None
    )
    assert strength == pytest.approx(min(shares, default=0))


@quick
@given(TRIPLES)
def test_consensus_equals_counting_pairs(rows):
    resampled = np.array(rows).T
    expected = np.mean([(r[:, None] == r) & (r > 0) for r in resampled], axis=0)
    np.fill_diagonal(expected, 1)
    np.testing.assert_allclose(resampling.consensus(resampled), expected, rtol=1e-6)


def test_ambiguous_share_leaves_out_the_bounds():
    resampled = np.ones((10, 4), int)
    resampled[0, 1], resampled[:5, 2], resampled[:, 3] = 2, 3, 4
    # Rows 0 and 1 meet in 9 of 10 resamples, and each meets row 2 in 5.
    assert resampling.ambiguous_share(resampling.consensus(resampled)) == 2 / 6


def test_confidence_ignores_names_and_sees_moves_and_merges():
    found = np.array([1, 1, 1, 2, 2, 0])
    resampled = np.array([[2, 2, 2, 1, 1, 0], [1, 1, 2, 2, 2, 0], [1, 1, 1, 1, 1, 1]])
    np.testing.assert_allclose(
        resampling.confidence(found, resampled) * 3, [3, 3, 2, 2, 2, 2]
    )


def test_halves_share_no_group_and_cover_all_rows():
    groups = np.repeat(np.arange(9), 3)
    first, second = Halving(groups, seed=0).halves(3)
    assert sorted([*first, *second]) == list(range(27))
    assert not set(groups[first]) & set(groups[second])
    assert (len(first), len(second)) == (15, 12)
