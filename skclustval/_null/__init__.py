"""Data without clusters, and what is measured against it."""

from skclustval._null.calibration import (
    MAX_CALIBRATED_ROWS,
    Calibrator,
    check_calibrates,
    obstacle,
)
from skclustval._null.references import (
    Box,
    Null,
    Repeats,
    check_has_space,
    make_null,
    simulate,
    with_repeats,
)
from skclustval._null.structure import Level, StructureTest, coordinates

__all__ = [
    "MAX_CALIBRATED_ROWS",
    "Box",
    "Calibrator",
    "Level",
    "Null",
    "Repeats",
    "StructureTest",
    "check_calibrates",
    "check_has_space",
    "coordinates",
    "make_null",
    "obstacle",
    "simulate",
    "with_repeats",
]
