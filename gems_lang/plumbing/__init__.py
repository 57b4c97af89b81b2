"""What knows nothing of models: users' files, shell words, and numbers and lists in prose."""
