"""A cache loses nothing and returns nothing wrong, whatever happens to its files or processes."""

import errno
import os
import shutil
import signal

import h5py
import numpy as np
import pytest

import numbakern as nk
from numbakern.storage import shard
from tests.helpers import close, finish, python, random_graphs

GRAPHS, KERNEL = random_graphs(200), nk.TreeContextKernel()
SETUP = """
import os, signal, warnings, numbakern.samples
numbakern.samples.BATCH = 32
warnings.simplefilter("error", nk.CacheWarning)
graphs, kernel = random_graphs(200), nk.TreeContextKernel()
def matrix(folder): return nk.KernelMatrix(kernel, graphs, cache=folder)
"""


def matrix(folder, kernel=KERNEL):
    return nk.KernelMatrix(kernel, GRAPHS, cache=folder)


@pytest.mark.filterwarnings("error::numbakern.CacheWarning")
def test_kill_9_at_many_points(tmp_path, small_batches):
    # Each forked child kills itself at its n-th call that touches a file.
    code = """
kernel.gram(graphs)
CALLS = "write", "replace", "truncate", "mkdir", "open"
def die_at(countdown):
    def watch(frame, event, function):
        nonlocal countdown
        if event == "c_return" and function.__name__ in CALLS:
            countdown -= 1
            if not countdown:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(watch)
for point in [*range(1, 25), *range(25, 420, 11)]:
    if not (child := os.fork()):
        die_at(point)
        matrix(f"{sys.argv[1]}/{point}").compute()
        os._exit(0)
    print(point, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""
    runs = [line.split() for line in finish(python(SETUP + code, tmp_path)).splitlines()]
    assert sum(status == str(-signal.SIGKILL) for _, status in runs) >= 45
    expected, survivors = matrix(None).full, set()
    for point, _ in runs:
        finished = len(list((tmp_path / point).glob("tiles-*/*.h5")))
        K = matrix(tmp_path / point)
        assert np.array_equal(K.full, expected)
        assert K.cache_info()[:2] == (28 - finished, finished)
        survivors.add(finished)
    assert len(survivors) > 10


def test_two_writers_and_a_reader(tmp_path):
    code = """
expected = kernel.gram(graphs)
print("ready", flush=True); input()
for round in range(12):
    K = matrix(f"{sys.argv[1]}/{round}")
    if sys.argv[2] == "write":
        K.compute()
    else:
        for row in range(0, 200, 25):
            close(K[row], expected[row])
    close(K.full, expected)
"""
    roles = "write", "write", "read"
    processes = [python(SETUP + code, tmp_path, role, stdin=-1) for role in roles]
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    for process in processes:
        print(file=process.stdin, flush=True)
    for process in processes:
        finish(process)
    assert not list(tmp_path.rglob("*.tmp"))


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]


DAMAGE = {
    "truncated": lambda data, other: data[: len(data) // 2],
    "emptied": lambda data, other: b"",
    "zeroed": lambda data, other: bytes(len(data)),
    "hole": lambda data, other: data[:500] + bytes(len(data) - 2000) + data[-1500:],
    "flipped": lambda data, other: flip(data, len(data) * 2 // 3),
    "misplaced": lambda data, other: other,
}


@pytest.mark.parametrize("kind", ["tiles", "features"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_noticed_and_repaired(damage, kind, tmp_path, small_batches):
    matrix(tmp_path).compute()
    victim, other = sorted(tmp_path.glob(f"{kind}-*/*.h5"))[:2]
    intact = victim.read_bytes()
    victim.write_bytes(DAMAGE[damage](intact, other.read_bytes()))
    kernel = KERNEL if kind == "tiles" else nk.TreeContextKernel(lam=2)
    with pytest.warns(nk.CacheWarning, match=f"{victim.name} is damaged"):
        close(matrix(tmp_path, kernel).full, kernel.gram(GRAPHS))
    assert victim.read_bytes() == intact


def test_a_shard_of_another_kernel_is_refused(tmp_path):
    matrix(tmp_path).compute()
    (ours,) = tmp_path.glob("tiles-*/*.h5")
    matrix(tmp_path, nk.ODDKernel()).compute()
    shutil.copy(next(path for path in tmp_path.glob("tiles-*/*.h5") if path != ours), ours)
    with pytest.warns(nk.CacheWarning, match="belongs at"):
        close(matrix(tmp_path).compute().full, KERNEL.gram(GRAPHS))


def test_every_byte_is_under_a_checksum(tmp_path):
    path = tmp_path / "one.h5"
    shard.write_shard(path, {"a": np.arange(6.0).reshape(2, 3), "b": np.arange(0)}, {})
    intact = path.read_bytes()
    for at in range(len(intact)):
        path.write_bytes(flip(intact, at))
        with pytest.raises(shard.DamagedShardError), shard.open_shard(path) as opened:
            opened.read_all()


def test_a_shard_is_plain_hdf5_and_is_read_by_chunk(tmp_path):
    path, tile = tmp_path / "tile.h5", np.random.default_rng(0).random((700, 515))
    shard.write_shard(path, {"gram": tile}, {})
    with h5py.File(path) as file:
        assert np.array_equal(file["gram"], tile)
        last = file["gram"].id.get_chunk_info(8).byte_offset
    path.write_bytes(flip(path.read_bytes(), last))
    rows, columns = np.array([0, 233, 234, 400]), np.arange(515)
    with shard.open_shard(path) as opened:
        assert np.array_equal(opened.read("gram", (rows, columns)), tile[rows])
        with pytest.raises(shard.DamagedShardError):
            opened.read("gram", (np.array([699]), columns))


def test_writes_that_the_system_refuses(tmp_path):
    # A limit on file size fails writes as a full disk does, and needs no privileges.
    code = """
import resource, pytest
folder = sys.argv[1]
expected = kernel.gram(graphs)
matrix(folder)[:64, :64]
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
with pytest.warns(nk.CacheWarning, match="cannot write to the cache") as caught:
    close(matrix(folder).full, expected)
assert len(caught) == 1
with pytest.warns(nk.CacheWarning), pytest.raises(OSError, match="Finished tiles are kept"):
    matrix(folder).compute()
with pytest.raises(OSError, match="gram.h5"):
    matrix(None).to_hdf5(folder + "/gram.h5")
K = matrix(folder)
close(K[:64, :64], expected[:64, :64])
assert K.cache_info()[:2] == (0, 3)
"""
    finish(python(SETUP + code, tmp_path))
    assert not [*tmp_path.rglob("*.tmp"), *tmp_path.glob("gram*")]


def test_a_read_only_cache_is_still_read():
    code = f"""
import pytest, shutil, tempfile
expected = kernel.gram(graphs)
with tempfile.TemporaryDirectory() as warm_up:  # loads all code while files are still readable
    matrix(warm_up).full, matrix(warm_up).full
cache, user = Path(tempfile.mkdtemp()), os.geteuid()
matrix(cache)[:64, :64]
folders = [cache, *(path for path in cache.iterdir() if path.is_dir())]
for folder in folders:
    folder.chmod(0o555)
os.seteuid(user or 65534)  # root ignores permissions
try:
    K = matrix(cache)
    with pytest.warns(nk.CacheWarning, match="{os.strerror(errno.EACCES)}"):
        close(K.full, expected)
    assert K.cache_info().tiles_read == 3
    with pytest.warns(nk.CacheWarning), pytest.raises(PermissionError):
        matrix(cache).compute()
finally:
    os.seteuid(user)
    for folder in folders:
        folder.chmod(0o755)
    shutil.rmtree(cache)
"""
    finish(python(SETUP + code))
