"""Texts that a vectoriser would make look ordinary, though they are foreign to it."""

import numpy as np
from scipy import sparse
from scipy.stats import binom
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skclustval._inspection.footprint import COVERAGE
from skclustval._statistics import has_unit_rows
from skclustval._typing import Array, Estimator, Table


def is_blank(X: Table) -> Array | bool:
    """Tell the empty rows of TF-IDF, which lie nearer to all texts than any text."""
    if not sparse.issparse(X):
        return False
    X = sparse.csr_array(X)
    is_empty = abs(X).sum(axis=1) == 0
    return is_empty & (is_empty.all() or has_unit_rows(X[~is_empty]))


def has_foreign_words(vectorizer: Estimator, texts: Table) -> Array:
    """Tell the texts with no known word, or with mostly and surprisingly many new ones.

    The vectoriser skips new words, and would leave "the" and "of" to pass for the text.
    """
    analyze, known = vectorizer.build_analyzer(), vectorizer.vocabulary_
    counts = []
    for text in texts:
        terms = set(analyze(text))
        terms = (terms - ENGLISH_STOP_WORDS) or terms
        if any(" " not in term for term in terms):  # a new pair of words says little
            terms = {term for term in terms if " " not in term}
        counts.append((sum(term not in known for term in terms), len(terms)))
    n_new, n_terms = np.transpose(counts)
    usual = _usual_new_share(vectorizer)
    is_surprising = binom.sf(n_new - 1, n_terms, usual) < 1 - COVERAGE
    return (n_new == n_terms) | (is_surprising & (n_new > n_terms * (1 + usual) / 2))


def _usual_new_share(vectorizer: Estimator) -> float:
    """Estimate it by the words that just one fitted text had (Good 1953), or give 1."""
    is_whole = vectorizer.min_df == 1 and isinstance(vectorizer.min_df, int)
    is_whole &= vectorizer.max_features is None and vectorizer.vocabulary is None
    if not (is_whole and hasattr(vectorizer, "idf_")):
        return 1.0
    words = vectorizer.vocabulary_.items()
    idf = vectorizer.idf_[
        [at for word, at in words if " " not in word and word not in ENGLISH_STOP_WORDS]
    ]
    if not len(idf):
        return 1.0
    # The rarest word is taken to be in one text.
    extra = int(vectorizer.smooth_idf)
    n_texts = (1 + extra) * np.exp(idf.max() - idf) - extra
    return float(min(np.sum(n_texts < 1.5) / n_texts.sum(), 1))
