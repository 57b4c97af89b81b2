"""The evidence objective: a model's paths, and the likelihood of people's data under them."""
