"""
Topics in texts
===============
Simulated texts go in. Their topics come out, each with its words and typical texts.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skclustval import AutoCluster, ClusterReport

topics = ["goal striker penalty keeper offside", "flour yeast dough oven crust"]
topics += ["loan interest bank savings credit", "train ticket delay platform seat"]
rng, common = np.random.default_rng(0), [f"word{n}" for n in range(150)]
pools = [20 * topic.split() + common for topic in rng.choice(topics, 400)]
texts = [" ".join(rng.choice(pool, 16)) for pool in pools]

model = make_pipeline(TfidfVectorizer(), AutoCluster(random_state=0)).fit(texts)
report = ClusterReport(model, texts, title="Topics")
for topic in report.to_dict()["clusters"]:
    print(topic["size"], "texts:", *(word["word"] for word in topic["words"][:5]))
report  # noqa: B018
