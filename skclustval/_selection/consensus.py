"""From scores to a choice, and to how far it can be trusted.

The best score is a noisy guide: several candidates are usually close. So each is given
a chance of being the truth, by its score, and the winner is the one that is expected to
agree best with the truth. Of the candidates that are versions of that grouping, the
best-scored one is taken.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from skclustval._selection.panel import FAMILIES
from skclustval._selection.signals import Signals
from skclustval._statistics import adjusted_rand_matrix
from skclustval._typing import Array

#: A lead of this much in score makes a candidate e times as likely. From 0.5 to 2,
#: ``benchmarks/judge.py`` finds the same accuracy to within 0.005.
TEMPERATURE = 1.5
#: The logistic model of the adjusted Rand index with the truth: its intercept, and the
#: weights of the expected agreement and of the support. See ``benchmarks/judge.py``.
RELIABILITY = (-5.69, 4.89, 3.3)
#: An adjusted Rand index below this is a poor match, and from the next a close one.
LOW_RELIABILITY, HIGH_RELIABILITY = 0.6, 0.8
#: Labellings whose adjusted Rand index is at least this are the same grouping.
SAME_GROUPING = 0.8


def rank(
    scores: Array, agreement: Array, k: Array, temperature: float = TEMPERATURE
) -> tuple[Array, Array]:
    """Order the candidates, and give each one's expected agreement with the truth.

    First comes the likeliest grouping, in its best version. One cluster is given no
    chance here, as it is the test for structure that speaks for it.
    """
    expected = np.zeros(len(k))
    if (is_split := k > 1).any():
        # A partition is no likelier for having been found several times.
        n_copies = np.isclose(agreement, 1).sum(axis=1)
        odds = scores / temperature - np.log(n_copies)
        expected = agreement[:, is_split] @ softmax(odds[is_split])
    # Rounding keeps the order of addition from deciding between equal partitions.
    order = np.lexsort((k, -expected.round(9)))
    versions = order[agreement[order[0], order] >= SAME_GROUPING]
    best = versions[scores[versions].round(9).argmax()]
    return np.r_[best, order[order != best]], expected


def rank_labellings(
    signals: Signals, labellings: Sequence[Array]
) -> tuple[Array, Array]:
    """Score some labellings of a panel's points, and `rank` them."""
    k = np.array([labels.max() + 1 for labels in labellings])
    agreement = adjusted_rand_matrix(labellings, labellings)
    return rank(signals.score(labellings), agreement, k)


def support(
    signals: Signals, labellings: Sequence[Array], families: Sequence[str]
) -> Array:
    """Give the agreement with the two families, other than its own, that agree most."""
    by_family = signals.by_family(labellings, FAMILIES)
    by_family[np.equal.outer(np.array(FAMILIES), np.array(families))] = 0
    return np.sort(by_family, axis=0)[-2:].mean(axis=0)


def reliability(expected: float, support: float) -> float:
    """Predict a winner's adjusted Rand index with the truth."""
    return float(expit(np.dot(RELIABILITY, [1, expected, support])))
