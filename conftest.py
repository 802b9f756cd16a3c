"""Fixtures for both the tests and the doctests."""

import os
import sys

import pytest

from skclustval.metrics._registry import REGISTRY

os.environ["MPLBACKEND"] = "agg"


def pytest_addoption(parser):
    """Let the matrix of hard choices run on more seeds."""
    parser.addoption("--seeds", type=int, default=2, help="for each hard choice")


@pytest.fixture(autouse=True)
def _forget_registered_indices():
    before = dict(REGISTRY)
    yield
    REGISTRY.clear()
    REGISTRY.update(before)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
