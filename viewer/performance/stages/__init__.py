"""The stages that a performance stands on, and the lighting cues that they take from its song. Start at `frame`."""
