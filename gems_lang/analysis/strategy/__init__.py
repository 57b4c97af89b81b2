"""How models decide, in groups and in words."""
