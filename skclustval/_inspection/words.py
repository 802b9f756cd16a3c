"""The words that set each cluster's texts apart."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import rel_entr
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from skclustval._inspection.description import Description
from skclustval._typing import Array, Matrix

#: scikit-learn's list has a few nouns that can well be a topic.
STOP_WORDS = ENGLISH_STOP_WORDS - {"amount", "bill", "fire", "interest", "system"}


class Word(NamedTuple):
    """A word's position, and the shares of a cluster's texts and of all with it."""

    column: int
    share: float
    overall: float


class Words:
    """Which texts have which words. Repeats within a text do not count."""

    def __init__(self, counts: Matrix, names: list[str], is_incidental: bool) -> None:
        self.has = sparse.csr_array(counts > 0, dtype=np.int32)
        self.names, self.totals = names, self.has.sum(axis=0)
        self._is_stop = np.array([name in STOP_WORDS for name in names], bool)
        #: The texts are a column among others, and may have nothing to do with them.
        self._is_incidental = is_incidental

    @classmethod
    def of(cls, description: Description) -> Self | None:
        """Read the terms or the texts of a description, if it has any words."""
        if description.terms is not None:
            return cls(description.terms, description.names, False)
        if not description.texts:
            return None
        rows = zip(*description.texts.values(), strict=True)
        texts = [" ".join(str(cell) for cell in row if cell) for row in rows]
        vectorizer = CountVectorizer()
        if not any(map(vectorizer.build_analyzer(), texts)):
            return None
        counts = vectorizer.fit_transform(texts)
        names = vectorizer.get_feature_names_out().tolist()
        return cls(counts, names, bool(description.names))

    def distinctive(self, is_member: Array, most: int) -> list[Word]:
        """List words that are frequent in a cluster, and rare in the other texts."""
        size, n_rows = int(is_member.sum()), len(is_member)
        counts = self.has[np.flatnonzero(is_member)].sum(axis=0)
        share, overall = counts / size, self.totals / n_rows
        if size == n_rows:  # there are no other texts, so the frequent words must do
            scores = share
        else:
            elsewhere = (self.totals - counts + 0.5) / (n_rows - size + 1)
            scores = rel_entr(share, elsewhere) * (share > overall)
        is_apt = (scores > 0) & (counts >= min(size // 3 + 1, 2)) & ~self._is_stop
        # Chernoff's bound: chance gives some word such a lead under once in 100.
        surprise = rel_entr(share, overall) + rel_entr(1 - share, 1 - overall)
        is_sure = size * surprise > np.log(100 * len(share))
        # A few texts make no word sure, and their best ones must do.
        is_leading = scores >= scores[is_apt].max(initial=0) / 5
        is_apt &= is_sure | (is_leading & (not self._is_incidental))
        found = np.flatnonzero(is_apt)
        found = found[np.argsort(-scores[found], kind="stable")[:most]]
        return [Word(int(at), float(share[at]), float(overall[at])) for at in found]
