"""Take users' indices along to processes in which they were never registered."""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from joblib import wrap_non_picklable_objects

from skclustval._base import VersionedEstimator
from skclustval.metrics._registry import REGISTRY, Index, is_built_in


class CarriesIndices(VersionedEstimator):
    """An estimator that looks the names of indices up in its own `_registry()`.

    Its pickle holds every index that the user has registered, not only those that it
    names, because a grid search sets the name on the worker. Loading registers none.
    """

    _carried: Mapping[str, bytes] = {}

    def _registry(self) -> dict[str, Index]:
        """Give this process's entries, and the carried ones that it lacks."""
        registry = dict(REGISTRY)
        for name, packed in self._carried.items():
            # An index that cannot travel must not stop the searches that do not use it.
            with suppress(Exception):
                registry[name] = REGISTRY.get(name) or pickle.loads(packed)
        return registry

    def __getstate__(self) -> dict[str, Any]:
        carried = dict(self._carried)
        for name in [name for name in REGISTRY if not is_built_in(name)]:
            with suppress(Exception):
                entry = wrap_non_picklable_objects(REGISTRY[name], keep_wrapper=False)
                carried[name] = pickle.dumps(entry)
        return super().__getstate__() | ({"_carried": carried} if carried else {})

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        if self._carried:
            clone._carried = self._carried
        return clone
