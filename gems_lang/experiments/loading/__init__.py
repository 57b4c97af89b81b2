"""From experiment files, settings and overrides to an experiment."""
