"""Self-contained HTML pages, and their sentences."""
