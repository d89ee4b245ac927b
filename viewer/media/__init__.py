"""Reads users' pictures and videos as arrays of pixels."""
