"""Skeletons, clips and their files. Metres, seconds and radians; Y is up; at rest a figure faces +Z."""
