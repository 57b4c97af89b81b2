"""What it takes to test a model on data that it has not seen."""
