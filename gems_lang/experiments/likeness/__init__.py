"""How alike items are: from a table, or from pictures as pixels or a network see them."""
