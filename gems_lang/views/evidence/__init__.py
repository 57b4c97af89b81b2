"""What a report says about fitted models: theories, ladders and comparisons."""
