"""Graphs, their readers, and one module per family of graph kernels."""
