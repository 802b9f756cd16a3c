"""Which electrode separates five simulated drinks?
================================================
"""

import matplotlib.pyplot as plt
import pandas as pd
from chemotools.derivative import SavitzkyGolay

from skclustval import ClusteringComparison
from skclustval.cluster import HierarchicalClustering
from skclustval.datasets import make_voltammograms
from skclustval.plot import ClusterMapDisplay, DendrogramDisplay, IndexCurveDisplay

drinks = make_voltammograms(random_state=0)
slope = {"derivative": SavitzkyGolay(window_length=11, polyorder=2, deriv=1)}
study = ClusteringComparison(slope, {"Ward": HierarchicalClustering()}, random_state=0)
study.fit(drinks.data, drinks.target, groups=drinks.groups)
IndexCurveDisplay.from_estimator(study)
picks = pd.DataFrame(study.results_).set_index("variant").filter(regex="^k$|^k_|rand$")
print(picks.round(2).to_string())

for electrode, variant in study.variants_.items():
    figure = plt.figure(figsize=(14, 6.5), layout="constrained")
    left, right = figure.add_subplot(121), figure.add_subplot(122, polar=True)
    known = {"y": drinks.target, "color_by": "known"}
    ClusterMapDisplay.from_estimator(variant, drinks.data, ax=left, **known)
    DendrogramDisplay.from_estimator(variant, ax=right, **known)
    figure.suptitle(f"The {electrode} electrode")
