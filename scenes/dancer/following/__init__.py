"""Lets the dancer follow one video: its moves are retrieved from the library, and it plays beside them."""
