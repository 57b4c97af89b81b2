"""Plans, the results folder and the workers that searches run on."""
