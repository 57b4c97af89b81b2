"""The results folder: its lock, its manifest, its experiments and its runs."""
