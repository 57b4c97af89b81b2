"""From what a model does to how well it fits people."""
