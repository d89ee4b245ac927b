"""The application: command line, window and panels, and what it keeps between runs."""
