"""Programs drawn as trees."""
