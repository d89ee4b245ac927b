"""Parametric motion graphs (Heck and Gleicher 2007): spaces of blended motion, joined by boxes of parameters."""
