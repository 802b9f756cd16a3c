"""The valley index: how many boundaries run where rows are sparse."""

from weakref import WeakKeyDictionary

from skclustval._statistics import (
    MAX_LANDSCAPE_ROWS,
    Data,
    Landscape,
    Partition,
    Sample,
    Valleys,
    valley_index,
)
from skclustval._typing import Array, Table
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost, register_index

# A search scores many partitions of one data set.
_VALLEYS: WeakKeyDictionary[Data, tuple[Array, Valleys]] = WeakKeyDictionary()


@register_index(
    direction="max",
    needs={"features"},
    min_clusters=1,
    cost=Cost.PAIRS,
    shapes="any",
    formula="sum of min(v, 2v) over the k - 1 weakest boundaries, v = tanh(evidence)",
)
def valley(p: Partition) -> float:
    if p.data not in _VALLEYS:
        weights = p.data.weights if p.data.is_weighted else None
        sample = Sample(Data(p.data.X, weights=weights), MAX_LANDSCAPE_ROWS)
        _VALLEYS[p.data] = sample.rows, Valleys(Landscape(sample.data.X))
    rows, valleys = _VALLEYS[p.data]
    return valley_index(valleys.boundaries(p.labels[rows]), p.k)


@documented(example="-3.705")
def valley_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how many boundaries between clusters run where rows are sparse.

    Each of the k - 1 weakest boundaries adds up to 1 if it is emptier than chance
    allows, and takes away up to 2 if not. So k separate clusters of any shape score
    nearly k - 1, and a cut through a cluster lowers the score. One cluster scores 0.8,
    which chance seldom beats. Values compare across k and across clusterers.

    Distances are Euclidean, on at most 20 principal axes. Of more than 10,000 rows, a
    fixed random sample is used. Weights are rounded up, and copies of a row count once
    unless they make up 2% of the rows. Leaving noise out can open valleys that the
    whole data does not have.
    """
    return compute_score("valley", **locals())
