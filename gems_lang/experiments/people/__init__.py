"""What people did: data files, and the figures that come from them."""
