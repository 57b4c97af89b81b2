"""An experiment's operators: the standard ones, those that follow from its task, and users'."""
