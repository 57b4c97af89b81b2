"""What a report says about a test of models."""
