"""How well ClusterOutlierDetector finds planted outliers, and spares clean rows.

    python benchmarks/outliers.py [--repeats 5] [--first-seed 0] [--ablation]

IsolationForest and LocalOutlierFactor run beside it, at their defaults. Where ours is
told a context or a metric, they get all columns, encoded and standardised. With
--ablation, each part and constant of the detector is taken out or changed in turn.
"""

import argparse
import warnings
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pandas as pd
from outlier_data import CLEAN, PLANTED
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale

from skclustval.outliers import ClusterOutlierDetector


def same_labels(matrix, labels, *_):
    return labels


def all_distinct(matrix, rows):
    return np.ones(len(rows), bool)


#: What to replace in the private modules of skclustval.outliers.
ABLATIONS = {
    "nothing": {},
    "equal rows count as distinct": {"_profile.is_distinct": all_distinct},
    "pieces are not joined": {"_space.join_touching": same_labels},
    "pieces join across gaps wider than themselves": {
        "_members._diameter": lambda *_: np.inf
    },
    "no search for enclaves": {
        "_space.without_enclaves": same_labels,
        "_context.without_enclaves": same_labels,
    },
    "no search for a background": {"_members._is_background": lambda *_: False},
    "no fences on cells": {"_cells.CellFences.excess": lambda *_: -np.inf},
    "no trend within a context": {"_context.Behaviour._fit_trend": lambda *_: None},
    "`FENCE` = 3.5": {"_profile.FENCE": 3.5},
    "`FENCE` = 5.5": {"_profile.FENCE": 5.5},
    "no `QUARTILE_BOUNDS`": {"_profile.QUARTILE_BOUNDS": (1 + 1e-9, np.inf)},
    "no `LEAST_GAP`": {"_profile.LEAST_GAP": 0, "_members.LEAST_GAP": 0},
    "no `NEAR_SHARE`": {"_profile.NEAR_SHARE": 0},
    "no `UNSURE_ROWS`": {"_profile.UNSURE_ROWS": 1e-9, "_members.UNSURE_ROWS": 0},
    "no `LOCAL`": {"_profile.LOCAL": 0},
    "no `TIGHT`": {"_profile.TIGHT": 0},
    "`TOUCH` = 1": {"_members.TOUCH": 1},
    "no `MAX_OUTLYING_SHARE`": {
        "_members.MAX_OUTLYING_SHARE": 1,
        "_space.MAX_OUTLYING_SHARE": 1,
    },
    "no `SMALL_SHARE`": {"_space.SMALL_SHARE": 1},
    "no `SMALL_ROWS`": {"_space.SMALL_ROWS": np.inf},
    "no `ROWS_PER_CLUSTER`": {"_space.ROWS_PER_CLUSTER": 0},
    "`MAX_FITS` = 1": {"_space.MAX_FITS": 1},
    "`PIECES` = `CONTEXTS`": {"_detector.PIECES": 0.5},
    "`CONTEXTS` = `PIECES`": {"_detector.CONTEXTS": 2},
    "no `RARE`": {"_context.RARE": 1e-9},
}


def summarise(case, scores, is_flagged):
    """Give the AUC and the share of planted rows found, or of clean rows flagged."""
    if not case.n_planted:
        return {"flagged": is_flagged.mean()}
    is_ordinary = np.arange(len(scores)) < len(scores) - case.n_planted
    return {
        "AUC": roc_auc_score(is_ordinary, scores),
        "found": is_flagged[~is_ordinary].mean(),
    }


def ours(case):
    detector = ClusterOutlierDetector(random_state=0, **case.params).fit(case.X)
    figures = summarise(
        case, detector.score_samples(case.X), detector.kinds_ != "inlier"
    )
    if case.kind:
        figures["named"] = np.mean(detector.kinds_[-case.n_planted :] == case.kind)
    return figures


def for_peers(case):
    if not case.params.keys() & {"context", "metric"}:
        return case.X
    table = pd.get_dummies(pd.DataFrame(case.X)).astype(float)
    return scale(table.fillna(table.median()))


def forest(case):
    X = for_peers(case)
    scores = IsolationForest(random_state=0).fit(X).decision_function(X)
    return summarise(case, scores, scores < 0)


def local_outlier_factor(case):
    peer = LocalOutlierFactor()
    is_flagged = peer.fit_predict(for_peers(case)) < 0
    return summarise(case, peer.negative_outlier_factor_, is_flagged)


def measure(detector, kinds, seeds):
    """Give a row for each data set of each kind: its mean over the seeds."""
    rows = [
        {"kind": kind, "set": number, **detector(draw(np.random.default_rng(seed)))}
        for kind, draws in kinds.items()
        for number, draw in enumerate(draws)
        for seed in seeds
    ]
    by_set = pd.DataFrame(rows).groupby(["kind", "set"], sort=False).mean()
    return by_set.groupby("kind", sort=False)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def compare(seeds):
    detectors = ours, forest, local_outlier_factor
    peers = "IsolationForest", "LocalOutlierFactor"
    print_header("planted outliers", "sets", "found", "AUC", *peers)
    tables = [measure(detector, PLANTED, seeds).mean() for detector in detectors]
    for kind, draws in PLANTED.items():
        aucs = [f"{table.AUC[kind]:.3f}" for table in tables]
        print_row(kind, len(draws), f"{tables[0].found[kind]:.0%}", *aucs)
    print_header("clean data", "sets", "worst set", "flagged", *peers)
    shares = [measure(detector, CLEAN, seeds).flagged for detector in detectors]
    for kind, draws in CLEAN.items():
        means = [f"{share.mean()[kind]:.1%}" for share in shares]
        print_row(kind, len(draws), f"{shares[0].max()[kind]:.1%}", *means)


def ablate(seeds):
    print_header("change", "AUC", "found", "named", "flagged", "worst set")
    for name, changes in ABLATIONS.items():
        with ExitStack() as stack:
            for target, value in changes.items():
                stack.enter_context(mock.patch(f"skclustval.outliers.{target}", value))
            planted = measure(ours, PLANTED, seeds).mean().mean()
            clean = measure(ours, CLEAN, seeds).flagged
        shares = planted.found, planted.named, clean.mean().mean(), clean.max().max()
        print_row(name, f"{planted.AUC:.3f}", *(f"{share:.1%}" for share in shares))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--ablation", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # about equal rows, which are meant
    run = ablate if options.ablation else compare
    run(range(options.first_seed, options.first_seed + options.repeats))


if __name__ == "__main__":
    main()
