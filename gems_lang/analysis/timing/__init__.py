"""How response time depends on the operator times."""
