import h5py
import numpy as np
import pytest

import numbakern as nk
from tests.helpers import A, B, close, graphs_of


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_plain_h5py_reads_the_whole_matrix(dtype, tmp_path, monkeypatch):
    monkeypatch.setattr("numbakern.samples.BATCH", 100)  # tiles that straddle the file's chunks
    X = np.random.default_rng(0).random((700, 3))
    K = nk.KernelMatrix(nk.GaussianKernel(0.5), X, dtype=dtype, memory="2MB", name="mine")
    K.attrs |= {"fold": 3, "ok": True, "nested": {"a": [1, None]}, "long": "é" * 10**5}
    K.to_hdf5(tmp_path / "gram.h5")
    with h5py.File(tmp_path / "gram.h5") as file:
        assert np.array_equal(file["gram"], K.full)
        assert (file["gram"].dtype, file["gram"].attrs["fold"]) == (dtype, 3)
        assert file["gram"].chunks
        assert file.attrs["kernel"] == "GaussianKernel(sigma=0.5)"
    assert nk.KernelMatrix.from_hdf5(tmp_path / "gram.h5").attrs == K.attrs


def test_names_are_exported(tmp_path):
    nk.KernelMatrix(nk.ODDKernel(), graphs_of(A, B, names=["α", "β"])).to_hdf5(tmp_path / "g.h5")
    with h5py.File(tmp_path / "g.h5") as file:
        assert list(file["row_names"].asstr()) == ["α", "β"]


def test_a_failed_export_leaves_the_old_file(tmp_path, small_batches):
    path = tmp_path / "gram.h5"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        nk.KernelMatrix(lambda x, y: 1 / (x + y - 150), range(100), memory="10kB").to_hdf5(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_anyones_dataset(tmp_path):
    path, values = tmp_path / "other.h5", np.arange(12, dtype=">i2").reshape(3, 4)
    with h5py.File(path, "w") as file:
        file.create_dataset("results/K", data=values, compression="gzip")
    K = nk.KernelMatrix.from_hdf5(path)
    close(K[[2, 0], 1::2], values[[2, 0], 1::2])
    with h5py.File(path, "a") as file:  # we hold no handle
        file["second"] = np.eye(2)
    with pytest.raises(ValueError, match="changed after it was opened"):
        K[0]
    with pytest.raises(ValueError, match=r"results/K.*second.*dataset="):
        nk.KernelMatrix.from_hdf5(path)
    close(nk.KernelMatrix.from_hdf5(path, "second").full, np.eye(2))


def test_newer_and_foreign_files_are_refused(tmp_path):
    nk.ConstantKernelMatrix(2).to_hdf5(tmp_path / "gram.h5")
    with h5py.File(tmp_path / "gram.h5", "a") as file:
        file.attrs["numbakern_format"] = 7
    with pytest.raises(ValueError, match="format version 7"):
        nk.KernelMatrix.from_hdf5(tmp_path / "gram.h5")
    (tmp_path / "numbakern-cache-v9").touch()
    with pytest.raises(ValueError, match="format version 9"):
        nk.KernelMatrix(nk.LinearKernel(), cache=tmp_path)
    with pytest.raises(ValueError, match="not a whole HDF5 file"):
        nk.KernelMatrix.from_hdf5(tmp_path / "numbakern-cache-v9")
