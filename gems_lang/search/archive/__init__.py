"""The default search under the papers' fitness."""
