import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize, scale

from skclustval import AutoCluster, ClusterReport
from skclustval.datasets import make_voltammograms
from skclustval.metrics import silhouette_score
from skclustval.model_selection.auto._units import find_scaling

RNG = np.random.default_rng(0)
WINE, CULTIVARS = load_wine(return_X_y=True, as_frame=True)
SAME_UNITS = {
    "pixels": load_digits().data,
    "lengths": load_iris().data,
    "components": PCA(10).fit_transform(load_breast_cancer().data),
    "voltammograms": make_voltammograms(electrodes={"a": 1}, random_state=0).data["a"],
    "unit vectors": normalize(RNG.normal(size=(200, 20)) * np.r_[30, np.ones(19)]),
    "a long map": RNG.random((500, 2)) * [800, 130],
    "groups along one column": RNG.normal(
        np.outer(np.arange(200) % 2, [40, 0, 0, 0, 0])
    ),
}
OTHER_UNITS = {
    "wine": WINE.to_numpy(),
    "breast cancer": load_breast_cancer().data,
    "age and income": RNG.normal(size=(200, 2)) * [12, 20_000],
    "one small column": RNG.normal(size=(200, 4)) * [50, 60, 40, 0.1],
}


@pytest.mark.parametrize("name", [*SAME_UNITS, *OTHER_UNITS])
def test_only_different_units_are_scaled(name):
    scaling = find_scaling((SAME_UNITS | OTHER_UNITS)[name])
    assert (scaling is not None) == (name in OTHER_UNITS)


def test_unscaled_wine_gives_its_cultivars():
    fits = [AutoCluster(random_state=seed).fit(WINE) for seed in range(5)]
    assert all(adjusted_rand_score(CULTIVARS, one.labels_) > 0.8 for one in fits)
    assert "standardised" in fits[0].summary()
    expected = silhouette_score(scale(WINE), fits[0].labels_)
    assert ClusterReport(fits[0], WINE).to_dict()["silhouette"] == pytest.approx(
        expected
    )


def test_without_preparation_a_doubt_names_the_column():
    auto = AutoCluster(prepare=None, random_state=0).fit(WINE)
    assert any("'proline'" in doubt for doubt in auto.doubts_)
