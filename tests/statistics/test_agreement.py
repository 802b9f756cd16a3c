import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from skclustval._statistics import adjusted_rand_matrix


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=30))
def test_the_matrix_equals_scikit_learns_index(rows):
    labellings = list(np.transpose(rows))
    expected = [[adjusted_rand_score(a, b) for b in labellings[1:]] for a in labellings]
    found = adjusted_rand_matrix(labellings, labellings[1:])
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_labellings_with_very_many_clusters():
    rows = np.arange(200_000)
    halves, thirds = rows // 2, rows // 3
    found = adjusted_rand_matrix([halves], [halves, thirds])
    assert np.allclose(found, [[1, adjusted_rand_score(halves, thirds)]])
