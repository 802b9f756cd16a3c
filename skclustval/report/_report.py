"""The report on a clustering."""

import copy
import os
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from skclustval._base import Versioned
from skclustval._inspection import (
    EVERY_ROW,
    Clustering,
    describe_prepared,
    read_embedding,
    say_unfitted,
)
from skclustval._selection.text import WIDTH, summarise
from skclustval._typing import Array, MetricLike, Table
from skclustval.plot._style import color_of, ink_on, require
from skclustval.report._facts import Findings, plain
from skclustval.report._figures import draw_all
from skclustval.report._inputs import check_order, read_description
from skclustval.report._portraits import Portraits


class ClusterReport(Versioned):
    """One page about a clustering: the verdict, what each cluster is, and checks.

    It shows in a notebook, prints its verdict in a terminal, and writes a single HTML
    file that makes no network requests. Nothing is refitted.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n_samples,)
        A clusterer, a meta-estimator or a Pipeline that ends in one; or each row's
        label, with -1 for noise.
    X : array-like of shape (n_samples, n_features)
        The rows that the estimator was fitted on, or new ones of the same form if it
        can ``predict``, which the report then says. Rows that are plainly in another
        space, such as unscaled ones for a model of scaled ones, are a ValueError.
    describe : table or list of str, default=None
        What to describe the clusters by, with a row for each row of X: any columns,
        or texts. By default it is X, as it is before any step of a Pipeline. But
        signals are described after those steps that keep their columns.
    feature_names : list of str, default=None
        Names for the columns that describe, such as the words of a TF-IDF matrix.
    embedding : array-like of shape (n_samples, 2), default=None
        Your own map, such as UMAP's. By default two principal components are drawn.
    cluster_names : dict or list, default=None
        Your names for the clusters: by label, or in the order of the sorted labels.
        A dict may lack clusters, and may name some that a refit has lost.
    y : array-like of shape (n_samples,), default=None
        Known groups, to compare the clusters with. None or NaN is an unknown one.
    sample_names : array-like of shape (n_samples,), default=None
        The rows' names. By default a DataFrame's index, or their positions.
    metric : str or callable, default="auto"
        "auto" is the clusterer's. With plain labels it is Euclidean, or Gower's for a
        DataFrame with text or missing cells. Such a table is instead measured after
        `~skclustval.preprocessing.TablePreparer` if that suits the labels far better.
    title : str, default="Cluster report"
        The page's title.

    See Also
    --------
    match_clusters : Keeps the clusters' labels across a refit.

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
    >>> setosa["rule"], setosa["precision"], setosa["recall"]
    ('x2 under 2', 1.0, 1.0)
    """

    def __init__(
        self,
        clustering: Any,
        X: Table,
        *,
        describe: Table = None,
        feature_names: Table = None,
        embedding: Table = None,
        cluster_names: Any = None,
        y: Table = None,
        sample_names: Table = None,
        metric: MetricLike = "auto",
        title: str = "Cluster report",
    ) -> None:
        check_order(clustering, X)
        if hasattr(clustering, "fit"):
            estimator = clustering
            read = Clustering.from_estimator(estimator, X, metric)
        else:
            estimator, read = None, Clustering.from_raw_table(X, clustering, metric)
        if describe is not None or feature_names is not None:
            read.description = read_description(
                read, describe, feature_names, clustering
            )
        steps = describe_prepared(read) if describe is None else []
        indexed = [table for table in (describe, read.X) if hasattr(table, "iloc")]
        if sample_names is None and indexed:
            sample_names = np.fromiter(indexed[0].index, object, read.n_rows)
        self._embedding = None if embedding is None else read_embedding(read, embedding)
        names, groups = (
            None if values is None else read.per_row(values, name)
            for name, values in [("sample_names", sample_names), ("y", y)]
        )
        self.title = title
        self._findings = Findings(read, estimator, names, groups, cluster_names, steps)
        self._facts = self._findings.to_dict()

    def profiles(self) -> dict[str, Array]:
        """Give the numbers that describe each cluster, for ``pandas.DataFrame``.

        Returns
        -------
        dict of ndarrays
            A row for each cluster and each numeric column, category or distinctive
            word, with the cluster's label as ``cluster``, its ``name`` and ``size``:

            - ``feature`` is the column or the word, and ``level`` any category;
            - ``value`` is the cluster's, and ``overall`` that of all rows;
            - ``statistic`` says what they are: "mean", "median" for a skewed column,
              "share" of the rows with a level, or "word" for the share with a word;
            - ``contrast`` is their difference in standard deviations, of the ranks
              where there are medians.

            Durations are seconds, and dates are seconds since 1970 in UTC.

        Examples
        --------
        >>> from skclustval import ClusterReport
        >>> report = ClusterReport([0, 0, 1, 1], [[1], [2], [8], [9]])
        >>> report.profiles()["value"].tolist()
        [1.5, 8.5]
        """
        table, findings = self._portraits().table(), self._findings
        codes = table.pop("cluster")
        names = np.array(list(map(str, findings.clustering.names)), object)
        sizes = findings.clustering.sizes[codes]
        return {
            "cluster": findings.labels[codes],
            "name": names[codes],
            "size": sizes,
            **table,
        }

    def rules(self) -> list[dict[str, Any]]:
        """Give each cluster a short rule, such as "income over 60,000 and no children".

        A rule has conditions on up to three columns, or for texts up to three words.
        "Over" and "under" are strict, and a missing number meets neither.

        Returns
        -------
        list of dict
            For each cluster in the order of the labels, its label as ``cluster``, its
            ``name``, and the ``rule``. Of the rows that meet the rule, ``precision``
            is the share in the cluster, and of the cluster's rows, ``recall`` is the
            share that meet it. Both are counted on all rows, noise included.
            ``conditions`` lists the rule's parts as (column, operator, value). If no
            rule helps, there are none, and the rule is "any row".

        Examples
        --------
        >>> from skclustval import ClusterReport
        >>> X = [[1], [2], [8], [9]]
        >>> report = ClusterReport([0, 0, 1, 1], X, feature_names=["visits"])
        >>> [one["rule"] for one in report.rules()]
        ['visits under 5', 'visits over 5']
        """
        portraits, labels = self._portraits(), self._findings.labels
        return [
            {"cluster": plain(label), "name": self._facts["clusters"][code]["name"]}
            | copy.deepcopy(portraits.rule(code)._asdict())
            for code, label in enumerate(labels)
        ]

    def _portraits(self) -> Portraits:
        """Give the portraits of all clusters, of which the page may have fewer."""
        clustering, listed = self._findings.clustering, self._findings.portraits
        if clustering.description is None:
            raise ValueError(
                "X holds only distances, so there are no columns to describe the "
                "clusters by. Pass them as describe=table."
            )
        if listed and len(listed.clusters) == clustering.k:
            return listed
        return Portraits(
            clustering, np.arange(clustering.k), listed.words if listed else None
        )

    def to_dict(self) -> dict[str, Any]:
        """Give the facts as plain values, which JSON can hold. It needs no matplotlib.

        Returns
        -------
        dict
            With None for whatever is undefined:

            - ``verdict``: the sentences ``headline``, ``rows``, ``drivers``,
              ``method``, ``certainty`` and ``second``, the list of ``doubts``, and the
              ``runner_up`` with its ``n_clusters`` and ``setting``;
            - ``rows``: whether X holds an estimator's "fitted" rows, those
              "reordered", or "new" ones, or that this is "unknown";
            - ``new_rows``, unless they are the fitted ones: the positions of those
              ``outside`` every cluster, their ``outside_share``, and the ``sizes``,
              with each cluster's ``fitted_share``, ``share`` and ``n_outside``;
            - ``drivers``: the columns that differ most among the clusters, each with
              its ``name`` and the share of its variance that is ``explained``;
            - ``prepared_by``: the steps after which signals are described, if any;
            - ``identifiers``: the columns that were left out of the descriptions;
            - ``unknowns``: for each column, any codes that were read as missing;
            - ``n_clusters``, ``n_samples``, ``n_noise``, ``metric``, the mean
              ``silhouette``, the ``n_measured`` rows that it rests on, the
              ``neighbor_share`` of nearest neighbours in a row's own cluster, and the
              ``adjusted_rand`` index against `y`;
            - ``confusion``: the known ``groups``, the ``clusters``, and the ``counts``
              of the rows that they share, with a list for each group;
            - ``clusters``, a list for ``pandas.DataFrame``. Each has its ``label``,
              ``name``, ``rule``, ``precision``, ``recall``, distinctive ``words``,
              ``size``, ``share``, ``silhouette``, Jaccard ``stability``, the counts of
              its most frequent ``known_groups``, its ``features``, and its ``typical``
              and ``ambiguous`` rows.

            A feature has its column's ``name``, a category's ``level``, its ``mean``
            in the cluster and ``overall`` (shares, for a level), and their ``contrast``
            in standard deviations. ``value`` and ``overall_value`` are the same, or
            medians if its ``statistic`` says so. In a signal it is the ``peak`` of a
            ``band``, which runs from ``first`` to ``last``.
            A row has its ``position``, ``name``, ``silhouette``, the next nearest
            cluster as ``neighbor``, its ``values`` of those features, and an
            ``excerpt`` of any text. ``texts`` has the numbers as the page writes them.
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
            *filter(None, [verdict["rows"], verdict["drivers"]]),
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
        findings, clusters = self._findings, self._facts["clusters"]
        portraits, (views, checks) = (
            findings.portraits,
            draw_all(findings, self._embedding),
        )
        listed = [
            clusters[code]
            | {"color": color_of(code), "ink": ink_on(color_of(code))}
            | {"is_described": code in findings.described}
            for code in findings.listed
        ]
        return environment.get_template(template).render(
            self._facts,
            title=self.title,
            listed=listed,
            names={cluster["label"]: cluster["name"] for cluster in clusters},
            has_rules=portraits is not None,
            has_columns=portraits is not None and portraits.has_columns,
            every_row=EVERY_ROW,
            n_faulty=int(findings.clustering.is_faulty.sum()),
            is_sampled=findings.silhouettes and findings.silhouettes.is_sampled,
            unfitted=say_unfitted(findings.selection) * findings.clustering.is_stored,
            views=views,
            checks=checks,
        )
