"""Motion graphs (Kovar, Gleicher and Pighin 2002) with hub poses (Gleicher et al. 2003), from any locomotion."""
