"""The two ways to run a kernel."""
