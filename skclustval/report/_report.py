"""The report on a clustering."""

import copy
import os
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from skclustval._base import Versioned
from skclustval._inspection import Clustering
from skclustval._selection.text import WIDTH, summarise
from skclustval._typing import MetricLike, Table
from skclustval.plot._style import MAX_NAMED, color_of, ink_on, require
from skclustval.report._facts import Findings
from skclustval.report._figures import draw_all


class ClusterReport(Versioned):
    """One page about a clustering: the verdict, the plots, and each cluster.

    It shows in a notebook, prints its verdict in a terminal, and writes a single HTML
    file that makes no network requests. Nothing is refitted.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n_samples,)
        A clusterer, a meta-estimator or a Pipeline that ends in one; or each row's
        label, with -1 for noise.
    X : array-like of shape (n_samples, n_features)
        The rows that the estimator was fitted on, or others if it can ``predict``.
        Distances are measured in the space that was clustered, and clusters are
        described by the columns of X as they are.
    y : array-like of shape (n_samples,), default=None
        Known groups, to compare the clusters with. None or NaN is an unknown one.
    sample_names : array-like of shape (n_samples,), default=None
        The rows' names. By default a DataFrame's index, or their positions.
    metric : str or callable, default="auto"
        "auto" is the clusterer's. With plain labels it is Euclidean, or Gower's for a
        DataFrame with text or missing cells.
    title : str, default="Cluster report"
        The page's title.

    Notes
    -----
    Above 20,000 rows, about 4,000 are sampled from the clusters and measured against
    all rows. Silhouettes are then estimates, and the typical and ambiguous rows come
    from that sample. Of more than 40 clusters, the largest are described in full.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustval import ClusterReport
    >>> iris = load_iris()
    >>> facts = ClusterReport(iris.target_names[iris.target], iris.data).to_dict()
    >>> facts["verdict"]["headline"]
    '3 clusters in 150 rows'
    >>> setosa = facts["clusters"][0]
    >>> setosa["label"], round(setosa["silhouette"], 2), setosa["features"][0]["name"]
    ('setosa', 0.79, 'x2')
    """

    def __init__(
        self,
        clustering: Any,
        X: Table,
        *,
        y: Table = None,
        sample_names: Table = None,
        metric: MetricLike = "auto",
        title: str = "Cluster report",
    ) -> None:
        if hasattr(clustering, "fit"):
            estimator = clustering
            read = Clustering.from_estimator(estimator, X, metric)
        else:
            estimator, read = None, Clustering(X, clustering, metric)
        if sample_names is None and hasattr(read.X, "iloc"):
            sample_names = np.fromiter(read.X.index, object, read.n_rows)
        names, groups = (
            None if values is None else read.per_row(values, name)
            for name, values in [("sample_names", sample_names), ("y", y)]
        )
        self.title = title
        self._findings = Findings(read, estimator, names, groups, MAX_NAMED)
        self._facts = self._findings.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """Give the facts as plain values, which JSON can hold. It needs no matplotlib.

        Returns
        -------
        dict
            With None for whatever is undefined:

            - ``verdict``: the sentences ``headline``, ``method``, ``certainty`` and
              ``second``, the list of ``doubts``, and the ``runner_up`` with its
              ``n_clusters`` and ``setting``;
            - ``n_clusters``, ``n_samples``, ``n_noise``, ``metric``, the mean
              ``silhouette``, the ``n_measured`` rows that it rests on, and the
              ``adjusted_rand`` index against `y`;
            - ``confusion``: the known ``groups``, the ``clusters``, and the ``counts``
              of the rows that they share, with a list for each group;
            - ``clusters``, a list for ``pandas.DataFrame``. Each has its ``label``,
              ``size``, ``share``, ``silhouette``, Jaccard ``stability``, the counts of
              its most frequent ``known_groups``, its ``features``, and its ``typical``
              and ``ambiguous`` rows.

            A feature has its column's ``name``, a category's ``level``, its ``mean``
            in the cluster and ``overall`` (shares, for a level), and their ``contrast``
            in standard deviations. In a signal it is the ``peak`` of a ``band``, which
            runs from ``first`` to ``last``.
            A row has its ``position``, ``name``,
            ``silhouette``, the next nearest cluster as ``neighbor``, and its ``values``
            of those features. ``texts`` holds the numbers as the page writes them.
            Durations are numbers of seconds, and dates are seconds since 1970 in UTC.
        """
        return copy.deepcopy(self._facts)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write the report as one self-contained page.

        Parameters
        ----------
        path : str or path-like, default=None
            The file to write.

        Returns
        -------
        str or None
            The page, if `path` is None.
        """
        page = self._render("page.html")
        if path is None:
            return page
        Path(path).write_text(page, encoding="utf-8", errors="replace")
        return None

    def _repr_html_(self) -> str:
        return self._render("report.html")

    def __repr__(self) -> str:
        verdict = self._facts["verdict"]
        lines = [
            f"{verdict['headline']}.",
            f"How it was found: {verdict['method']}",
            f"How sure it is: {verdict['certainty']}",
            f"What came second: {verdict['second']}",
        ]
        text = "\n".join(textwrap.fill(n, WIDTH, subsequent_indent="  ") for n in lines)
        return str(summarise(text, doubts=verdict["doubts"]))

    def _render(self, template: str) -> str:
        jinja2 = require("jinja2")
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("skclustval.report"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        described = [
            (self._facts["clusters"][code], color_of(code), ink_on(color_of(code)))
            for code in self._findings.described
        ]
        return environment.get_template(template).render(
            self._facts,
            title=self.title,
            described=described,
            has_features=self._findings.profiles is not None,
            pictures=draw_all(self._findings),
        )
