"""Audio as data: decoding, beat tracking, song structure and the synthesiser. Nothing here needs a sound device."""
