import psutil
import pytest

from skclustval.cluster import _memory


def version_2(folder, limit, used, cached=0):
    return {
        f"{folder}/memory.max": limit,
        f"{folder}/memory.current": used,
        f"{folder}/memory.stat": f"active_file {cached}\ninactive_file {cached}",
    }


def version_1(folder, limit, used, cached=0):
    return {
        f"memory/{folder}/memory.limit_in_bytes": limit,
        f"memory/{folder}/memory.usage_in_bytes": used,
        f"memory/{folder}/memory.stat": f"active_file 1\ntotal_inactive_file {cached}",
    }


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/", version_2(".", 900, 300), 600),
        ("0::/", version_2(".", 900, 300, cached=50), 700),
        ("0::/", version_2(".", 900, 901), 0),
        ("0::/a/b", version_2("a", 900, 800) | version_2("a/b", "max", 10), 100),
        ("0::/a/b", version_2("a", 900, 100) | version_2("a/b", 50, 10), 40),
        ("4:memory:/job\n1:cpu:/\n0::/", version_1("job", 900, 300, cached=50), 650),
        ("4:memory:/docker/unseen", version_1(".", 900, 300), 600),
        ("4:memory:/", version_1(".", 2**63 - 4096, 300), 5000),
        ("0::/", {}, 5000),
        (None, {}, 5000),
    ],
)
def test_free_memory_is_the_least_that_any_limit_leaves(
    memberships, files, expected, tmp_path, monkeypatch
):
    for name, text in (files | ({"own": memberships} if memberships else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    machine = psutil.virtual_memory()._replace(available=5000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(_memory, "MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(_memory, "CGROUP_ROOT", tmp_path)
    assert _memory.free_bytes() == expected
