"""Indices of how good a clustering is."""

# Names imported as themselves serve the other packages of skclustval, not its users.
from skclustval._statistics import Partition
from skclustval.metrics._carrying import CarriesIndices as CarriesIndices
from skclustval.metrics._centroid import (
    calinski_harabasz_score,
    davies_bouldin_score,
    pbm_score,
    ratkowsky_lance_score,
    ray_turi_score,
    s_dbw_score,
    sd_dis_score,
    sd_scat_score,
    sd_score,
    simplified_silhouette_score,
    wemmert_gancarski_score,
    xie_beni_score,
)
from skclustval.metrics._curve import Curve as Curve
from skclustval.metrics._density import dbcv_score, widest_gap_score
from skclustval.metrics._dispersion import (
    ball_hall_score,
    banfield_raftery_score,
    d_index_score,
    elbow_score,
    jump_score,
    kmeans_bic_score,
    krzanowski_lai_score,
    log_ss_ratio_score,
    trace_w_score,
)
from skclustval.metrics._evaluate import evaluate
from skclustval.metrics._gower import gower_distances
from skclustval.metrics._hopkins import hopkins_statistic
from skclustval.metrics._merit import charge_for_noise as charge_for_noise
from skclustval.metrics._merit import merit_of as merit_of
from skclustval.metrics._neighbors import connectivity_score, dunn_nn_score, wcnn_score
from skclustval.metrics._pairwise import (
    dunn_score,
    entropy_score,
    hubert_gamma_normalised_score,
    mcclain_rao_score,
    point_biserial_score,
    sindex_score,
    wb_ratio_score,
)
from skclustval.metrics._rank import c_index_score, g_plus_score, gamma_score, tau_score
from skclustval.metrics._registry import REGISTRY as REGISTRY
from skclustval.metrics._registry import Index as Index
from skclustval.metrics._registry import IndexLike as IndexLike
from skclustval.metrics._registry import RowLimit as RowLimit
from skclustval.metrics._registry import compute_shared as compute_shared
from skclustval.metrics._registry import get_index as get_index
from skclustval.metrics._registry import get_indices as get_indices
from skclustval.metrics._registry import is_pair as is_pair
from skclustval.metrics._registry import list_indices, register_index
from skclustval.metrics._rules import FirstAccepted as FirstAccepted
from skclustval.metrics._rules import knee as knee
from skclustval.metrics._sampling import RowSample as RowSample
from skclustval.metrics._scatter import (
    ccc_score,
    det_ratio_score,
    ksq_detw_score,
    log_det_ratio_score,
    scott_symons_score,
    trace_wib_score,
)
from skclustval.metrics._silhouette import (
    silhouette_clusters,
    silhouette_estimate,
    silhouette_samples,
    silhouette_score,
)
from skclustval.metrics._silhouette import silhouette_widths as silhouette_widths
from skclustval.metrics._stopping import (
    beale_score,
    duda_hart_score,
    frey_score,
    hartigan_score,
    pseudo_t2_score,
)
from skclustval.metrics._valley import valley_score

__all__ = [
    "Partition",
    "ball_hall_score",
    "banfield_raftery_score",
    "beale_score",
    "c_index_score",
    "calinski_harabasz_score",
    "ccc_score",
    "connectivity_score",
    "d_index_score",
    "davies_bouldin_score",
    "dbcv_score",
    "det_ratio_score",
    "duda_hart_score",
    "dunn_nn_score",
    "dunn_score",
    "elbow_score",
    "entropy_score",
    "evaluate",
    "frey_score",
    "g_plus_score",
    "gamma_score",
    "gower_distances",
    "hartigan_score",
    "hopkins_statistic",
    "hubert_gamma_normalised_score",
    "jump_score",
    "kmeans_bic_score",
    "krzanowski_lai_score",
    "ksq_detw_score",
    "list_indices",
    "log_det_ratio_score",
    "log_ss_ratio_score",
    "mcclain_rao_score",
    "pbm_score",
    "point_biserial_score",
    "pseudo_t2_score",
    "ratkowsky_lance_score",
    "ray_turi_score",
    "register_index",
    "s_dbw_score",
    "scott_symons_score",
    "sd_dis_score",
    "sd_scat_score",
    "sd_score",
    "silhouette_clusters",
    "silhouette_estimate",
    "silhouette_samples",
    "silhouette_score",
    "simplified_silhouette_score",
    "sindex_score",
    "tau_score",
    "trace_w_score",
    "trace_wib_score",
    "valley_score",
    "wb_ratio_score",
    "wcnn_score",
    "wemmert_gancarski_score",
    "widest_gap_score",
    "xie_beni_score",
]
