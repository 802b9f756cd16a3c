"""Gaussian mixtures of a few standardised features, quick enough to try at every k."""

import numpy as np

from skclustval._parallel import checkpoint
from skclustval._typing import Array

#: From a k-means start, few labels change after this many rounds.
N_ROUNDS = 20


class Mixtures:
    """Each density is linear in the monomials, so a round is two matrix products."""

    def __init__(self, points: Array) -> None:
        points = points - points.mean(axis=0)
        self.n, self.d = points.shape
        padded = np.c_[np.ones(self.n), points]
        self._upper = np.triu_indices(self.d + 1)
        self._monomials = padded[:, self._upper[0]] * padded[:, self._upper[1]]

    def refine(self, labels: Array) -> Array:
        """Run expectation-maximisation from a partition. Some labels may end unused."""
        log_densities = self._log_densities(_memberships(labels))
        for _ in range(N_ROUNDS - 1):
            checkpoint()
            # The floor keeps out subnormal numbers, which are slow.
            shares = np.exp(np.maximum(log_densities - log_densities.max(axis=0), -50))
            log_densities = self._log_densities(shares / shares.sum(axis=0))
        return log_densities.argmax(axis=0)

    def bic(self, labels: Array) -> float:
        """Give a partition's log-likelihood less BIC's price, both per row."""
        log_densities = self._log_densities(_memberships(labels))
        top = log_densities.max(axis=0)
        totals = np.exp(np.maximum(log_densities - top, -50)).sum(axis=0)
        n_parameters = len(log_densities) * self._monomials.shape[1]
        price = n_parameters * np.log(self.n) / (2 * self.n)
        return float(np.mean(top + np.log(totals)) - price)

    def _log_densities(self, memberships: Array) -> Array:
        """Fit the components, and give [component, row] up to a constant."""
        rows, columns = self._upper
        moments = np.empty((len(memberships), self.d + 1, self.d + 1))
        sums = memberships @ self._monomials
        moments[:, rows, columns] = moments[:, columns, rows] = sums
        sizes = moments[:, :1, :1]
        means = moments[:, 1:, :1] / sizes
        scatters = moments[:, 1:, 1:] - sizes * means * means.swapaxes(1, 2)
        # One row's worth of the pooled covariance keeps small components regular.
        pooled = scatters.sum(axis=0) / self.n + 1e-6 * np.eye(self.d)
        covariances = (scatters + pooled) / (sizes + 1)
        identities = np.broadcast_to(np.eye(self.d), covariances.shape)
        centring = np.concatenate([-means, identities], axis=2)
        forms = -0.5 * centring.swapaxes(1, 2) @ np.linalg.solve(covariances, centring)
        forms[:, 0, 0] += np.log(sizes.ravel() / self.n)
        forms[:, 0, 0] -= np.linalg.slogdet(covariances)[1] / 2
        coefficients = forms[:, rows, columns] * np.where(rows == columns, 1, 2)
        return coefficients @ self._monomials.T


def _memberships(labels: Array) -> Array:
    return (np.unique(labels)[:, None] == labels).astype(float)
