"""Numba's cache of compiled code."""

from support import output, python

# It runs kernels of the package, in a cache of the test's own.
CODE = "import hm_envs; print(hm_envs.make_game('mountain').initial_state().chance_outcomes())"


def test_an_empty_file_in_the_cache_is_compiled_again_and_replaced(tmp_path):
    env = {"NUMBA_CACHE_DIR": str(tmp_path)}
    expected = output(python(CODE, env=env))
    (indexes, compiled) = (sorted(tmp_path.rglob(pattern)) for pattern in ("*.nbi", "*.nbc"))
    assert indexes
    for path in (*compiled, indexes[0]):
        path.write_bytes(b"")
    assert output(python(CODE, env=env)) == expected
    assert indexes[0].stat().st_size
