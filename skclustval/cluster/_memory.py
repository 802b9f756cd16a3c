"""Room for matrices of distances."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from skclustval import _kernels
from skclustval._parallel import thread_map
from skclustval._statistics import Data
from skclustval._typing import Array

#: Less than this is not worth asking the system about.
SMALL_BYTES = 1 << 26
#: The control groups of this process, and where Linux shows their files.
MEMBERSHIPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: By the controller's name, which is empty in version 2: the files of the limit and of
#: the use, and the prefix of the statistics that count the groups below too.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def free_bytes() -> int:
    """Give the memory that is free, or what a container's limits leave if less."""
    import psutil

    return max(min([psutil.virtual_memory().available, *_room_in_cgroups()]), 0)


def _room_in_cgroups() -> Iterator[int]:
    """Give the bytes left under each limit on this process's groups or above them."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents) if controller in _CGROUP_FILES else ():
            # A container sees only some levels, and "max" stands for no limit.
            with suppress(OSError, ValueError):
                folder = CGROUP_ROOT / controller / level
                yield _room(folder, *_CGROUP_FILES[controller])


def _room(folder: Path, limit_file: str, use_file: str, prefix: str) -> int:
    limit, used = (int((folder / name).read_text()) for name in (limit_file, use_file))
    counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
    # Cached files count as used, but give way.
    cached = (counts.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
    return limit - used + sum(map(int, cached))


def matrix_fits(n_rows: int, share: float = 1.0) -> bool:
    """Tell whether all distances fit in this share of the free memory."""
    return 8 * n_rows**2 <= SMALL_BYTES or 8 * n_rows**2 <= share * free_bytes()


def distance_matrix(data: Data) -> Array:
    """Give all distances, exactly symmetric, measuring each pair once."""
    n, blocks = data.n_rows, data.blocks()
    matrix = np.empty((n, n))
    np.fill_diagonal(matrix, 0)

    def fill(first: int) -> None:
        rows = blocks[first]
        for columns in blocks[first:]:
            _kernels.trees.mirror(data.tile(rows, columns), rows[0], columns[0], matrix)

    _ = data.points  # embed once, not on each thread
    thread_map(fill, range(len(blocks)), n * n * data.pair_cost)
    return matrix
