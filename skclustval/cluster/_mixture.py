"""Gaussian mixtures of a few standardised features, quick enough to try at every k."""

import numpy as np
from scipy import sparse

from skclustval._parallel import checkpoint
from skclustval._typing import Array

#: From a k-means start, few labels change after this many rounds.
N_ROUNDS = 20
#: So many densities are held at once, as a partition may have very many clusters.
CHUNK_VALUES = 1 << 18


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
        log_densities = self._fit(self._sums(labels)) @ self._monomials.T
        for _ in range(N_ROUNDS - 1):
            checkpoint()
            shares = _relative(log_densities, log_densities.max(axis=0))
            shares /= shares.sum(axis=0)
            log_densities = self._fit(shares @ self._monomials) @ self._monomials.T
        return log_densities.argmax(axis=0)

    def bic(self, labels: Array) -> float:
        """Give a partition's log-likelihood less BIC's price, both per row."""
        coefficients, total = self._fit(self._sums(labels)), 0.0
        n_chunks = len(coefficients) * self.n // CHUNK_VALUES + 1
        for monomials in np.array_split(self._monomials, n_chunks):
            log_densities = coefficients @ monomials.T
            top = log_densities.max(axis=0)
            total += np.sum(top + np.log(_relative(log_densities, top).sum(axis=0)))
        return float(total - coefficients.size * np.log(self.n) / 2) / self.n

    def _sums(self, labels: Array) -> Array:
        codes = np.unique(labels, return_inverse=True)[1]
        members = sparse.csc_array((np.ones(self.n), codes, np.arange(self.n + 1)))
        return members @ self._monomials

    def _fit(self, sums: Array) -> Array:
        """From each component's sums of the monomials, give its log density in them."""
        rows, columns = self._upper
        moments = np.empty((len(sums), self.d + 1, self.d + 1))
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
        return forms[:, rows, columns] * np.where(rows == columns, 1, 2)


def _relative(log_densities: Array, top: Array) -> Array:
    """Turn them into densities over the highest, in place."""
    log_densities -= top
    # The floor keeps out subnormal numbers, which are slow.
    return np.exp(np.maximum(log_densities, -50, out=log_densities), out=log_densities)
