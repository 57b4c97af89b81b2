"""What a search may build."""
