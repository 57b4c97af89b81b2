"""Conditions, and the classes of trials that each holds."""
