"""Which nodes matter to what a model does."""
