"""How alike programs are as text."""
