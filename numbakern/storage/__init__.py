"""HDF5 files: atomic writes, checksums, format versions and shards."""
