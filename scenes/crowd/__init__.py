"""A crowd in which each person is at the right place at the right time."""
