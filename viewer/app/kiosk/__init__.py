"""The kiosk, which plays a show unattended. docs/kiosk.md is its manual.

`supervisor` keeps a `screen` process running, whose `player` cross-fades between the items of a `show`.
"""
