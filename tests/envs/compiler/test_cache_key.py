import numba
import pytest

from meeplezoo.envs.compiler import cache


@pytest.mark.parametrize(
    ("name", "features", "is_portable"),
    [
        (None, None, False),
        ("generic", "", True),
        ("haswell", "+avx2", True),
        ("haswell", None, False),
    ],
)
def test_the_host_counts_only_where_numba_compiles_for_it(monkeypatch, name, features, is_portable):
    monkeypatch.setattr(numba.config, "CPU_NAME", name)
    monkeypatch.setattr(numba.config, "CPU_FEATURES", features)
    keys = set()
    for host in ("znver3", "skylake"):
        monkeypatch.setattr(cache.binding, "get_host_cpu_name", lambda host=host: host)
        monkeypatch.setattr(cache, "get_host_cpu_features", lambda host=host: f"+{host}")
        keys.add(cache.toolchain.__wrapped__())
    assert (len(keys) == 1) == is_portable
