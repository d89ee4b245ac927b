"""Motion graphs (Kovar, Gleicher and Pighin 2002; Lee et al. 2002): a search for the edges that best follow a path."""
