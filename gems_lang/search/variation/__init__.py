"""Kernels that make new programs from old ones."""
