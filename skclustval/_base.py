"""What every estimator and scorer shares."""

import sys
import warnings
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning

_VERSION_KEY = "_skclustval_version"


class OtherVersionWarning(InconsistentVersionWarning):
    """scikit-learn's warning, so that its filters apply, with our versions in it."""

    def __str__(self) -> str:
        return (
            f"This {self.estimator_name} was pickled by skclustval "
            f"{self.original_sklearn_version}, but {self.current_sklearn_version} is "
            "installed. It may fail or give wrong results. Fit it again, or install "
            "the version that wrote it."
        )


def _installed_version() -> str:
    # The top of the package imports this module, so this one cannot import it.
    return sys.modules["skclustval"].__version__


class Versioned:
    """Writes the version into a pickle, and warns if another version loads it."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {_VERSION_KEY: _installed_version()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        written_by = state.pop(_VERSION_KEY, "0.1.0 or earlier")
        if written_by != _installed_version():
            warning = OtherVersionWarning(
                estimator_name=type(self).__name__,
                current_sklearn_version=_installed_version(),
                original_sklearn_version=written_by,
            )
            warnings.warn(warning, stacklevel=2)
        vars(self).update(state)


class VersionedEstimator(Versioned, BaseEstimator):
    """The base of all estimators. scikit-learn's checks only its own version."""
