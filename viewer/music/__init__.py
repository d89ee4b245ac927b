"""Sound as data: decoding, beats, and the synthesiser. Nothing here needs a sound card."""
