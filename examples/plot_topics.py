"""
Topics in texts
===============

:class:`~skclustval.AutoCluster` finds the number of topics in TF-IDF vectors or in
embeddings. The texts here are simulated: each has a few words of its topic, a few of
its wider field, and some that any text may have.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from skclustval import AutoCluster

FIELDS = {
    "team match coach season": [
        "goal striker penalty keeper offside",
        "serve racket volley baseline tiebreak",
        "sprint marathon hurdles relay lap",
    ],
    "recipe kitchen taste dinner": [
        "flour yeast dough oven crust",
        "broth simmer leek ladle stock",
        "grill charcoal skewer marinade smoke",
    ],
}
COMMON = [f"word{number}" for number in range(300)]
rng = np.random.default_rng(0)
texts = [
    " ".join(np.hstack([rng.choice(words, 6) for words in (field, topic, COMMON)]))
    for field, topics in ((name.split(), own) for name, own in FIELDS.items())
    for topic in map(str.split, topics)
    for _ in range(80)
]

# %%
# The vectors stay sparse. Embeddings go in the same way, with ``metric="cosine"`` if
# they do not have length 1.

vectorizer = TfidfVectorizer()
X = vectorizer.fit_transform(texts)
auto = AutoCluster(metric="cosine", random_state=0).fit(X)
print(auto.summary())

# %%
# Each cluster's heaviest words, and those of the coarser grouping into fields.

words = vectorizer.get_feature_names_out()
for labels in [auto.labels_, *(other.labels for other in auto.alternatives_)]:
    print(f"{labels.max() + 1} clusters")
    for cluster in range(labels.max() + 1):
        weights = np.ravel(X[labels == cluster].mean(axis=0))
        print("  ", *words[np.argsort(-weights)[:4]])
