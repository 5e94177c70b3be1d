"""`KernelMatrix`: its tiles, its operations, and sets of matrices."""
