"""Interpolated motion graphs (Safonova and Hodgins 2007): an anytime search for the least-effort blend of two paths."""
