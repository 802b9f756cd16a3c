"""
Four ways to reduce a signal before clustering
==============================================

PCA, kernel PCA, factor analysis and a small auto-encoder each reduce the same simulated
voltammograms to three numbers. The drinks' names only check the result: they take no
part in the ranking.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from chemotools.derivative import SavitzkyGolay
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA, FactorAnalysis, KernelPCA
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from skclustval import ClusteringComparison
from skclustval.datasets import make_voltammograms
from skclustval.plot import ClusterMapDisplay, ComparisonDisplay


class AutoEncoder(TransformerMixin, BaseEstimator):
    """Learn to give X back through one narrow layer, and keep that layer's values."""

    def __init__(self, n_components=3, random_state=None):
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X, y=None):
        self.network_ = MLPRegressor(
            hidden_layer_sizes=[self.n_components],
            activation="tanh",
            learning_rate_init=0.02,
            tol=1e-3,
            max_iter=1000,
            random_state=self.random_state,
        ).fit(X, X)
        return self

    def transform(self, X):
        return np.tanh(X @ self.network_.coefs_[0] + self.network_.intercepts_[0])


drinks = make_voltammograms(12, n_repeats=1, electrodes={"fair": 0.5}, random_state=0)
X, y = drinks.data["fair"], drinks.target
slope = [SavitzkyGolay(window_length=11, polyorder=2, deriv=1), StandardScaler()]
reducers = {
    "PCA": PCA(3),
    "kernel PCA": KernelPCA(3, kernel="rbf"),
    "factor analysis": FactorAnalysis(3),
    "auto-encoder": AutoEncoder(3),
}
comparison = ClusteringComparison(
    {name: [*slope, reducer] for name, reducer in reducers.items()},
    k_values=range(2, 9),
    n_references=20,
    n_resamples=20,
    random_state=0,
).fit(X, y)
ComparisonDisplay.from_estimator(comparison)

# %%
# Only PCA says what share of the variance its axes hold, so the other maps give none.
figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
for ax, (name, variant) in zip(axes.flat, comparison.variants_.items(), strict=True):
    ClusterMapDisplay.from_estimator(
        variant, X, y, color_by="known", ellipses=True, ax=ax
    )
    ax.set_title(name)
