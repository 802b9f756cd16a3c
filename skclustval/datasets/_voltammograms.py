"""Simulated voltammograms of drinks, measured with electrodes of unequal quality."""

from collections.abc import Mapping
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch, check_random_state, check_scalar

_ELECTRODES = {"good": 0.9, "fair": 0.5, "poor": 0.1}
_PEAK_POTENTIALS = np.array([0.25, 0.38, 0.50, 0.63, 0.76])
# Invented amounts of the five compounds that give the peaks.
_RECIPES = {
    "coffee": [0.3, 1.0, 0.5, 0.3, 0.9],
    "green tea": [1.0, 0.7, 0.3, 0.6, 0.3],
    "black tea": [0.6, 0.4, 0.8, 0.8, 0.5],
    "red wine": [0.4, 0.9, 1.0, 0.4, 0.3],
    "orange juice": [0.9, 0.3, 0.4, 0.3, 0.8],
}
_DESCRIPTION = """\
Simulated voltammograms: no drink was measured, and the recipes are invented.

Each scan is five overlapping Gaussian peaks, whose heights depend on the drink and
vary between specimens, plus a drifting baseline and white noise. Every electrode
scans the same specimens in the same order.
"""


def make_voltammograms(
    n_specimens: int = 8,
    *,
    n_repeats: int = 3,
    n_potentials: int = 100,
    electrodes: Mapping[str, float] | None = None,
    drift: float = 1.0,
    random_state: int | np.random.RandomState | None = None,
) -> Bunch:
    """Simulate voltammograms of five drinks, measured with several electrodes.

    The signals are simulated, not measured. Each is a sum of five overlapping peaks
    whose heights depend on the drink, on a baseline that drifts from scan to scan,
    with white noise. A poorer electrode has broader peaks, a less steady sensitivity
    and more noise.

    Parameters
    ----------
    n_specimens : int, default=8
        Specimens of each drink.
    n_repeats : int, default=3
        Scans of each specimen.
    n_potentials : int, default=100
        Points in a scan, from 0 to 1 V.
    electrodes : mapping of str to float, default=None
        The name of each electrode and its quality, from 0 (worst) to 1 (best). None
        means ``{"good": 0.9, "fair": 0.5, "poor": 0.1}``.
    drift : float, default=1.0
        Size of the baseline's drift. At 1 it hides the drinks in the raw signals.
    random_state : int, RandomState instance or None, default=None
        Seeds the simulation.

    Returns
    -------
    sklearn.utils.Bunch
        With ``n_scans = 5 * n_specimens * n_repeats``:

        data : dict of str to ndarray of shape (n_scans, n_potentials)
            The currents, by electrode. Row ``i`` is the same specimen in each.
        target : ndarray of shape (n_scans,)
            The name of each scan's drink.
        groups : ndarray of shape (n_scans,)
            The number of each scan's specimen.
        potentials : ndarray of shape (n_potentials,)
            The potential of each column, in volts.
        DESCR : str
            A description, which says that the data is simulated.

    See Also
    --------
    skclustval.ClusteringComparison : Ranks sensors and preparations.

    Examples
    --------
    >>> from skclustval.datasets import make_voltammograms
    >>> drinks = make_voltammograms(random_state=0)
    >>> list(drinks.data), drinks.data["good"].shape
    (['good', 'fair', 'poor'], (120, 100))
    >>> drinks.groups[:7]
    array([0, 0, 0, 1, 1, 1, 2])
    """
    check_scalar(n_specimens, "n_specimens", Integral, min_val=1)
    check_scalar(n_repeats, "n_repeats", Integral, min_val=1)
    check_scalar(n_potentials, "n_potentials", Integral, min_val=2)
    check_scalar(drift, "drift", Real, min_val=0)
    electrodes = _ELECTRODES if electrodes is None else electrodes
    _check_electrodes(electrodes)
    rng = check_random_state(random_state)

    potentials = np.linspace(0, 1, n_potentials)
    amounts = np.repeat(list(_RECIPES.values()), n_specimens, axis=0)
    amounts *= rng.lognormal(sigma=0.07, size=amounts.shape)
    groups = np.repeat(np.arange(len(amounts)), n_repeats)
    return Bunch(
        data={
            name: _scan(amounts[groups], potentials, quality, drift, rng)
            for name, quality in electrodes.items()
        },
        target=np.repeat(list(_RECIPES), n_specimens * n_repeats),
        groups=groups,
        potentials=potentials,
        DESCR=_DESCRIPTION,
    )


def _check_electrodes(electrodes: Mapping[str, float]) -> None:
    if not isinstance(electrodes, Mapping) or not electrodes:
        raise ValueError(
            "electrodes must map at least one name to a quality between 0 and 1, "
            f"such as {_ELECTRODES}; got {electrodes!r}."
        )
    for name, quality in electrodes.items():
        check_scalar(quality, f"electrodes[{name!r}]", Real, min_val=0, max_val=1)


def _scan(
    amounts: NDArray[np.float64],
    potentials: NDArray[np.float64],
    quality: float,
    drift: float,
    rng: np.random.RandomState,
) -> NDArray[np.float64]:
    """Return one electrode's scan of each row of `amounts`."""
    n_scans, wear = len(amounts), 1 - quality
    width = 0.04 + 0.06 * wear
    peaks = np.exp(-0.5 * ((potentials - _PEAK_POTENTIALS[:, None]) / width) ** 2)
    sensitivity = rng.lognormal(sigma=0.02 + 0.25 * wear, size=(n_scans, 1))
    offset, slope, bend = drift * rng.normal(size=(3, n_scans, 1))
    baseline = 0.5 * offset + (1 + 0.5 * slope) * potentials
    baseline += 0.2 * bend * potentials**2
    noise = rng.normal(scale=0.005 + 0.2 * wear**2, size=baseline.shape)
    return sensitivity * (amounts @ peaks) + baseline + noise
