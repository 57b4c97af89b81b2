"""The papers' own search."""
