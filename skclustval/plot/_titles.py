"""The indices' names in words."""

#: Indices that are named after two people.
PAIRS = {
    *("ball_hall", "banfield_raftery", "calinski_harabasz", "davies_bouldin"),
    *("duda_hart", "krzanowski_lai", "ratkowsky_lance", "ray_turi", "scott_symons"),
    *("wemmert_gancarski", "xie_beni"),
}
TITLES = {
    "adjusted_rand": "Adjusted Rand index",
    "c_index": "C index",
    "ccc": "Cubic clustering criterion",
    "d_index": "D index",
    "dbcv": "Density-based validity (DBCV)",
    "det_ratio": "Determinant ratio",
    "dunn_nn": "Dunn, by nearest neighbours",
    "g_plus": "G+",
    "gap": "Gap statistic",
    "hubert_gamma_normalised": "Hubert's normalised gamma",
    "kmeans_bic": "BIC of k-means",
    "ksq_detw": "k² × determinant of W",  # noqa: RUF001
    "log_det_ratio": "Log determinant ratio",
    "log_ss_ratio": "Log ratio of sums of squares",
    "mcclain_rao": "McClain-Rao",
    "pbm": "PBM",
    "point_biserial": "Point-biserial correlation",
    "pseudo_t2": "Pseudo t²",
    "s_dbw": "Scatter and density (S_Dbw)",
    "sd": "SD index",
    "sd_dis": "SD separation",
    "sd_scat": "SD scatter",
    "sindex": "Separation index",
    "trace_w": "Trace of W",
    "trace_wib": "Trace of W⁻¹B",
    "wb_ratio": "Within-between ratio",
    "wcnn": "Neighbours within the cluster",
    "weakest_jaccard": "Weakest Jaccard stability",
}


def title_of(label: str) -> str:
    """Put a column of ``results_`` into words, and keep any options in brackets."""
    plain = label.removesuffix("_calibrated")
    name, bracket, options = plain.partition("(")
    if name in PAIRS:
        title = name.title().replace("_", "-")
    else:
        title = TITLES.get(name, name[:1].upper() + name[1:].replace("_", " "))
    return f"{title} {bracket}{options}".strip() + ", calibrated" * (plain != label)
