"""Threads, forks, Ctrl-C and the compile cache, in real processes."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import numbakern as nk
from numbakern.runtime.memory import format_bytes, parse_bytes
from tests.helpers import close, finish, python, random_graphs


def test_several_python_threads_share_one_matrix():
    graphs = random_graphs(1500)
    expected, K = nk.ODDKernel().gram(graphs), nk.KernelMatrix(nk.ODDKernel(), graphs)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(
            lambda i: K.full if i % 2 else nk.ODDKernel().gram(graphs), range(8)
        ):
            close(result, expected)


@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_threads_and_then_a_forked_pool(layer):
    code = """
import multiprocessing, concurrent.futures
graphs = random_graphs(1500)
def total(_): return nk.TreeContextKernel().gram(graphs).sum()
totals = [total(0), *concurrent.futures.ThreadPoolExecutor(3).map(total, range(6))]
with multiprocessing.get_context("fork").Pool(2) as pool:
    totals += pool.map_async(total, range(2)).get(200)
assert np.allclose(totals, totals[0], rtol=1e-12)
"""
    finish(python(code, env=os.environ | {"NUMBA_THREADING_LAYER": layer}))


@pytest.mark.parametrize(
    "work",
    [
        "nk.TreeContextKernel(400).gram(ring)",  # one large graph
        "nk.KernelMatrix(nk.LaplacianKernel(), np.ones((300_000, 8))).frob_norm",  # many tiles
    ],
)
def test_ctrl_c_is_heard(work):
    code = f"""
ring = nk.Graphs.from_edges([np.arange(1, 600_001).reshape(-1, 2) // 2 % 300_000])
nk.TreeContextKernel().gram(random_graphs(1500)); nk.LaplacianKernel().gram(np.ones((1500, 8)))
print("ready", flush=True)
try:
    {work}
except KeyboardInterrupt:
    print("interrupted")
"""
    process = python(code, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert process.stdout.readline() == "ready\n"
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    try:
        process.wait(20)  # the work itself takes minutes; the benchmark measures the delay
    finally:
        process.kill()
    assert finish(process) == "interrupted\n"


def test_a_changed_callee_is_recompiled(tmp_path):
    header = "from numbakern.runtime.compiled import jit\n"
    (tmp_path / "caller.py").write_text(
        f"{header}from callee import f\n@jit\ndef g(): return f()\n"
    )
    for value in 1, 22:
        (tmp_path / "callee.py").write_text(f"{header}@jit\ndef f(): return {value}\n")
        code = "sys.path.append(sys.argv[1]); import caller; print(caller.g())"
        assert finish(python(code, tmp_path)) == f"{value}\n"


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    code = "nk.LinearKernel().gram([[1], [2]])"
    notices = [python(code, env=environment).communicate()[1].count("compiling") for _ in range(2)]
    assert notices == [1, 0]


def test_sizes():
    assert [parse_bytes(s) for s in ["1GB", "1.5 kib", "200m", 2e3]] == [
        10**9,
        1536,
        2 * 10**8,
        2000,
    ]
    assert [format_bytes(n) for n in [12, 999_999, 8e12]] == ["12 B", "1 MB", "8 TB"]
    for bad in "lots", "-1GB", 0, None:
        with pytest.raises(ValueError, match="memory must be"):
            parse_bytes(bad)
