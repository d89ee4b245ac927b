"""Scripts: scenes of the user's own, from a Python file that was named on the command line."""
