"""A match in the browser: the table that holds it, its server, and its page."""
