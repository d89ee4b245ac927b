"""Motion graphs: built from any locomotion, for the crowd and the walker."""
