"""From the files that lab software saves to people's trials."""
