"""What a report says about a search under the papers' fitness."""
