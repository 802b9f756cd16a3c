"""
Segment customers from a raw table
==================================
A simulated table goes in as it is. Named segments, their rules and a report come out.
"""

import numpy as np
import pandas as pd

from skclustval import AutoCluster, ClusterReport

rng, kinds = np.random.default_rng(0), [[24, 2e4, 5], [40, 9e4, 30], [68, 4e4, 12]]
df = pd.DataFrame(kinds * 200, columns=["age", "income", "orders"])
df["age"], df["orders"] = rng.normal(df["age"], 5).round(), rng.poisson(df["orders"])
df["income"] = (df["income"] * rng.lognormal(0, 0.3, 600)).mask(rng.random(600) < 0.05)
df["customer_id"], df["channel"] = range(600), rng.choice(["app", "shop"], 600)

model = AutoCluster(random_state=0).fit(df)
by_age = df.groupby(model.labels_)["age"].median().sort_values().index
names = dict(zip(by_age, ["Students", "Professionals", "Pensioners"], strict=True))
report = ClusterReport(model, df, cluster_names=names, title="Customers")
print(pd.DataFrame(report.rules())[["name", "rule", "precision", "recall"]].round(2))
report  # noqa: B018
# sphinx_gallery_thumbnail_path = "images/report.png"
