"""Scripts that fit the weights, gaits and tables in `assets`. They are not installed."""
