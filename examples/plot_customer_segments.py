"""
Segment customers from a raw table
==================================
A simulated table goes in as it is. Named segments, their rules and a report come out.
"""

import numpy as np
import pandas as pd

from skclustval import AutoCluster, ClusterReport

rng = np.random.default_rng(0)
kinds = [[24, 2e4, 5, "app"], [40, 9e4, 30, "web"], [68, 3.5e4, 12, "shop"]] * 200
df = pd.DataFrame(kinds, columns=["age", "income", "orders", "channel"])
df["age"], df["orders"] = rng.normal(df["age"], 5).round(), rng.poisson(df["orders"])
df["income"] = (df["income"] * rng.lognormal(0, 0.3, 600)).mask(rng.random(600) < 0.05)
df["customer_id"], df["region"] = range(600), rng.choice(["north", "south"], 600)

model = AutoCluster(random_state=0).fit(df)
by_age = df.groupby(model.labels_)["age"].median().sort_values().index
names = dict(zip(by_age, ["Students", "Professionals", "Pensioners"], strict=True))
report = ClusterReport(model, df, cluster_names=names, title="Customers")
print(pd.DataFrame(report.rules())[["name", "rule", "precision", "recall"]].round(2))
report  # noqa: B018
