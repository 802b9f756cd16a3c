"""Fit the weights by which clusterings are judged, and cross-validate AutoCluster.

    python benchmarks/judge.py FOLDER

It prints the constants of skclustval/_selection/signals.py and consensus.py, and the
tables of docs/auto_cluster.md. collection.py describes FOLDER. Folds are of data sets,
with near copies together. Each set is then clustered by the real estimator, with the
weights that were fitted without it.
"""

import argparse
import warnings
import zlib
from copy import copy
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from collection import DataSet, everything, read
from joblib import Parallel, delayed
from measure import print_header, print_row
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from skclustval import AutoCluster, ClusterIndexSearch
from skclustval._selection import consensus, panel, signals
from skclustval.model_selection.auto._judge import AutoJudge

N_FOLDS = 5
#: What a set counts in the fit. Real data matters most, and simulated data least.
IMPORTANCE = {"real": 3, "parts of real": 1.5, "shapes": 1, "labelled": 1}
SIMULATED, RIDGE = 0.6, 2e-5
#: The weights that are fitted. The others are 0, which spares their measurement.
TERMS = [
    (n, side) for n, pair in signals.WEIGHTS.items() for side in (0, 1) if pair[side]
]


class Pool(NamedTuple):
    """The splits that AutoCluster proposed for one set."""

    data: DataSet
    families: np.ndarray
    terms: np.ndarray
    agreement: np.ndarray
    support: np.ndarray
    ari: np.ndarray

    @property
    def fold(self):
        return zlib.crc32(self.data.source.encode()) % N_FOLDS

    def choose(self, weights, temperature=consensus.TEMPERATURE, without=None):
        """Give the leader, and its expected agreement."""
        kept = np.flatnonzero(self.families != without)
        scores, agreement = (
            self.terms[kept] @ weights,
            self.agreement[np.ix_(kept, kept)],
        )
        k = np.full(len(kept), 2)  # all are splits
        order, expected = consensus.rank(scores, agreement, k, temperature)
        return kept[order[0]], expected[order[0]]


class RecordingJudge(AutoJudge):
    def explain(self, winner):
        self.chooser.judge_ = copy(self)
        return super().explain(winner)


class RecordingCluster(AutoCluster):
    _Judge = RecordingJudge


def fit_quietly(model, X):
    with warnings.catch_warnings(action="ignore"):
        return model.set_params(random_state=0).fit(X)


def collect(data):
    auto = fit_quietly(RecordingCluster(), data.X)
    judge, splits = auto.judge_, np.flatnonzero(auto.results_["n_clusters"] > 1)
    labellings = [judge.labellings[at] for at in splits]
    values = {
        name: getattr(judge.signals, name)(labellings) for name in signals.WEIGHTS
    }
    return Pool(
        data,
        families := auto.results_["family"][splits],
        np.transpose(
            [values[name] * judge.signals.blend[side] for name, side in TERMS]
        ),
        judge.agreement[np.ix_(splits, splits)],
        consensus.support(judge.signals, labellings, families),
        np.array([data.score(auto.candidate_labels_[at]) for at in splits]),
    )


def fit_weights(pools, is_used=1):
    """Maximise the expected adjusted Rand index under a softmax of the scores."""
    shares = np.array([IMPORTANCE.get(pool.data.group, SIMULATED) for pool in pools])

    terms, ari = np.vstack([p.terms for p in pools]), np.hstack([p.ari for p in pools])
    owners = np.repeat(np.arange(len(pools)), [len(pool.ari) for pool in pools])
    starts, shares = np.flatnonzero(np.diff(owners, prepend=-1)), shares / shares.sum()

    def loss(weights):
        scores = terms @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owners])
        chances = odds / np.bincount(owners, odds)[owners]
        means = np.bincount(owners, chances * ari)
        slope = (
            2 * RIDGE * weights
            - (shares[owners] * chances * (ari - means[owners])) @ terms
        )
        return RIDGE * weights @ weights - shares @ means, slope * is_used

    return minimize(loss, np.zeros(len(TERMS)), jac=True, method="L-BFGS-B").x


def fit_reliability(pools, weights):
    """Regress the leader's adjusted Rand index, as a share of successes."""
    leaders = [pool.choose(weights) for pool in pools]
    X = [[e, pool.support[at]] for pool, (at, e) in zip(pools, leaders, strict=True)]
    ari = np.clip([p.ari[at] for p, (at, _) in zip(pools, leaders, strict=True)], 0, 1)
    model = LogisticRegression(C=30).fit(
        X + X, np.repeat([1, 0], len(X)), np.r_[ari, 1 - ari]
    )
    return (*model.intercept_, *model.coef_[0])


def as_constants(weights):
    fitted = dict(zip(TERMS, weights.round(1).tolist(), strict=True))
    return {
        n: (fitted.get((n, 0), 0.0), fitted.get((n, 1), 0.0)) for n in signals.WEIGHTS
    }


def run_estimator(data, weights, reliability):
    with (
        patch.dict(signals.WEIGHTS, as_constants(weights)),
        patch.object(consensus, "RELIABILITY", reliability),
    ):
        auto = fit_quietly(AutoCluster(), data.X)
    search = fit_quietly(
        ClusterIndexSearch(index="silhouette", k_values=range(2, 21)), data.X
    )
    return {
        "group": data.group,
        "name": data.name,
        "AutoCluster": data.score(auto.labels_),
        "k-means, silhouette": data.score(search.labels_),
        "answers 1": auto.n_clusters_ == 1,
        "reliability": auto.reliability_,
    }


def cross_validate(pools, by_fold, folder):
    fold_of = {pool.data.name: pool.fold for pool in pools}
    unscaled = [
        data._replace(group="unscaled tables")
        for data in read(folder, "real", standardise=False)
        if data.name.startswith("table")
    ]
    models = [
        (weights, fit_reliability([p for p in pools if p.fold != fold], weights))
        for fold, weights in enumerate(by_fold)
    ]
    table = pd.DataFrame(
        Parallel(-1)(
            delayed(run_estimator)(data, *models[fold_of[data.name]])
            for data in [pool.data for pool in pools] + unscaled
        )
    )
    real = table.query("group == 'real'")
    kinds = real.assign(group="real: " + real["name"].str.split("_").str[0])
    print_header("sets", "count", "AutoCluster", "k-means, silhouette", "answers 1")
    for name, rows in pd.concat([table, kinds]).groupby("group", sort=False):
        means = (
            f"{rows[c].mean():.3f}" for c in ("AutoCluster", "k-means, silhouette")
        )
        print_row(name, len(rows), *means, rows["answers 1"].sum())
    public = table[table["group"].isin(["real", "shapes", "labelled"])]
    for name, rows in ("all", table[: len(pools)]), ("public", public):
        clear = rows[~rows["AutoCluster"].between(0.5, 0.8)]
        auc = roc_auc_score(clear["AutoCluster"] > 0.8, clear["reliability"])
        error = (rows["AutoCluster"] - rows["reliability"]).abs().mean()
        print(f"reliability, {name} sets: AUC {auc:.3f}, mean error {error:.2f}")


def fit_folds(pools, is_used=1):
    return [
        fit_weights([pool for pool in pools if pool.fold != fold], is_used)
        for fold in range(N_FOLDS)
    ]


def ablate(pools, by_fold):
    """Give the leader's cross-validated score, before the test for structure."""
    groups = np.array([pool.data.group.split(",")[0] for pool in pools])

    def scores(by_fold, **options):
        return np.array([p.ari[p.choose(by_fold[p.fold], **options)[0]] for p in pools])

    whole = scores(by_fold)
    cases = {"nothing": whole, "the consensus": scores(by_fold, temperature=1e-3)}
    for name in signals.WEIGHTS:
        cases[name] = scores(fit_folds(pools, np.array([n != name for n, _ in TERMS])))
    for family in panel.FAMILIES:
        cases[f"{family} as a winner"] = scores(by_fold, without=family)
    print_header("without", *dict.fromkeys(groups), "sets worse", "sets better")
    for name, ari in cases.items():
        means = (
            f"{ari[groups == group].mean():.2f}" for group in dict.fromkeys(groups)
        )
        print_row(name, *means, sum(ari < whole - 0.02), sum(ari > whole + 0.02))
    for temperature in (0.5, 1, 1.5, 2, 4):
        print(
            "temperature", temperature, scores(by_fold, temperature=temperature).mean()
        )
    print(
        "best candidate", pd.Series([p.ari.max() for p in pools]).groupby(groups).mean()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    pools = Parallel(-1)(map(delayed(collect), everything(folder)))
    weights, by_fold = fit_weights(pools), fit_folds(pools)
    print("WEIGHTS =", as_constants(weights))
    print("RELIABILITY =", np.round(fit_reliability(pools, weights), 2).tolist())
    cross_validate(pools, by_fold, folder)
    ablate(pools, by_fold)
