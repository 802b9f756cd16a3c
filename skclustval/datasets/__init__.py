"""Simulated data with known groups, for examples and tests."""

from skclustval.datasets._customers import make_customers
from skclustval.datasets._voltammograms import make_voltammograms

__all__ = ["make_customers", "make_voltammograms"]
