"""From text in any syntax to programs."""
