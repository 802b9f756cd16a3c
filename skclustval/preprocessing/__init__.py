"""Turn a raw table into features that are fit for distances."""

from skclustval.preprocessing._amounts import CODES as CODES
from skclustval.preprocessing._amounts import Scale as Scale
from skclustval.preprocessing._preparer import TablePreparer
from skclustval.preprocessing._reading import find_reader as find_reader
from skclustval.preprocessing._reading import is_identifier as is_identifier

__all__ = ["TablePreparer"]
