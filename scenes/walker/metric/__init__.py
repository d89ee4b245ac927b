"""A learned transition metric (Wang and Bodenheimer 2003): joint weights, fitted to ratings, choose the transitions."""
