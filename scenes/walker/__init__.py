"""The walker: one character, steered by seven classic ways to control motion capture. Each has a package here."""
