import numpy as np

from skclustval._selection import Survey
from skclustval._statistics import Data, Sample
from tests.model_selection.shapes import blobs


def test_a_cluster_with_no_sampled_row_is_not_plain():
    rng = np.random.default_rng(0)
    data = Data(rng.normal(blobs(rng, 3, 20, 4, apart=20).repeat(3, axis=0), 0.1))
    groups, labels = np.arange(180) // 3, np.arange(180) // 60
    sample = Sample(data, 180, groups)
    survey = Survey(data, sample, groups)
    assert survey.is_plain(labels)
    labels[np.setdiff1d(np.arange(12), sample.rows)] = 3
    assert not survey.is_plain(labels)
