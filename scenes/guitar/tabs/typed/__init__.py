"""Tabs that players type as text. `scenes.guitar.tabs.typed.reader` puts the steps together."""
