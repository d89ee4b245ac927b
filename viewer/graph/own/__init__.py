"""The built-in locomotion library, which is all worked out from footsteps and a few keys."""
