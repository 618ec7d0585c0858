"""Self-contained HTML pages. Each module works out what its page shows, and a template shows it."""
