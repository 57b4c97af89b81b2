"""Whole jobs as library calls, with one file for each."""
