"""Near-optimal control (Treuille, Lee and Popović 2007): each step is the one of least cost plus learned value."""
