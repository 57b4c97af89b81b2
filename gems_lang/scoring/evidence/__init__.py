"""The evidence objective: the likelihood of trials, and the fitting of a model's numbers."""
