"""The search under the evidence objective, and the ladder of models that it ends in."""
