"""The web pages. They are static files, which call the public API like any other client."""
