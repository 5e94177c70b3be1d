"""Hashed sparse features, their weights, and their Gram blocks."""
