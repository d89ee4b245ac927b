"""Fat graphs (Shin and Oh 2006): hub poses, joined by edges that each blend a family of similar clips."""
