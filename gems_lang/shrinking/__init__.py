"""Programs in a user's own language: run on cases, traced, and made smaller."""
