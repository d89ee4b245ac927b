"""The biped scene: a physically simulated character, and three controllers that keep it balanced."""
