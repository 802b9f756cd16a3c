"""Time the import, the first ever quick start, and later ones, in fresh processes.

    python benchmarks/start_up.py [word ...]

Each estimator's first call then gets an empty cache of its own. Words choose among all
jobs of `public.py` instead.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import print_header, print_row, show_time
from public import ESTIMATORS, JOBS

IMPORT = """
import time, sklearn.cluster, sklearn.model_selection, sklearn.pipeline
start = time.perf_counter()
import skclustval
print(time.perf_counter() - start)
"""
FIT = """
import time, skclustval, sklearn.datasets, sklearn.preprocessing
X, times = sklearn.preprocessing.scale(sklearn.datasets.load_wine().data), []
for _ in range(2):
    start = time.perf_counter()
    skclustval.GapStatistic(random_state=0).fit(X)
    times.append(time.perf_counter() - start)
print(times[0] - times[1])
"""

FIRST_CALL = """
import sys, time, warnings
sys.path.append({folder!r})
from public import JOBS, USUAL
warnings.simplefilter("ignore")
start = time.perf_counter()
JOBS[{name!r}].run(*JOBS[{name!r}].given(USUAL))
print(time.perf_counter() - start)
"""


def seconds(code, cache, repeats=1):
    command, environment = [sys.executable, "-c", code], {"NUMBA_CACHE_DIR": cache}
    runs = (
        subprocess.check_output(command, env=os.environ | environment)
        for _ in range(repeats)
    )
    return show_time(statistics.median(map(float, runs)))


def quick_start():
    with tempfile.TemporaryDirectory() as cache:
        print("Import, after scikit-learn's:", seconds(IMPORT, cache, 5))
        print("Compiling in the first quick start:", seconds(FIT, cache))
        print("Loading in a later one:", seconds(FIT, cache, 5), end="\n\n")


def first_calls(names):
    print_header("work", "first call ever")
    for name in names:
        code = FIRST_CALL.format(folder=str(Path(__file__).parent), name=name)
        with tempfile.TemporaryDirectory() as cache:
            print_row(name, seconds(code, cache))


if __name__ == "__main__":
    if words := sys.argv[1:]:
        first_calls([name for name in JOBS if any(word in name for word in words)])
    else:
        quick_start()
        first_calls(ESTIMATORS)
