"""Statistics that several stages share. Nothing here knows of files or signatures."""
