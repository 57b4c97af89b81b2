"""Fitting a program's numbers to people's data."""
