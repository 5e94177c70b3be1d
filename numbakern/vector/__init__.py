"""Numeric, categorical and sequence kernels."""
