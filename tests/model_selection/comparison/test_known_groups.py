import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from skclustval.model_selection.comparison._known_groups import compare_with_known

CODES, NAMES = np.repeat([0, 1, 2], 4), np.array(["a", "b", "c"])


def test_extra_clusters_and_noise_are_errors():
    labels = np.array([2, 2, 2, 0, 0, 0, 0, 3, 1, -1, -1, -1])
    known = compare_with_known(CODES, NAMES, labels)
    assert known.clusters.tolist() == [2, 0, 1, -1, 3]
    assert known.confusion_matrix.tolist() == [
        [3, 1, 0, 0, 0],
        [0, 3, 0, 0, 1],
        [0, 0, 1, 3, 0],
    ]
    assert known.accuracy == 7 / 12
    assert known.specificity.tolist() == [1, 7 / 8, 1]
    predicted = [{2: 0, 0: 1, 1: 2}.get(label, 9) for label in labels]
    np.testing.assert_allclose(
        [known.precision, known.sensitivity, known.f1],
        precision_recall_fscore_support(CODES, predicted, labels=[0, 1, 2])[:3],
    )


def test_a_group_may_lack_a_cluster():
    known = compare_with_known(CODES, NAMES, np.repeat([1, 0], [5, 7]))
    assert known.clusters.tolist() == [1, None, 0]
    assert known.confusion_matrix.tolist() == [[4, 0, 0], [1, 0, 3], [0, 0, 4]]
    assert known.f1 == pytest.approx([8 / 9, 0, 8 / 11])
