"""What a fitted model says about people: its mechanism, the effects it explains, its misses."""
