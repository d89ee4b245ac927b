"""The calibration screen for the picture offset."""
