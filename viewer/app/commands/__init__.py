"""One module for each command, with `add_arguments` and `run`. Slow modules are imported only when a command runs."""
