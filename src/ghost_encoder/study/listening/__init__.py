"""Embeds the generated and original audio, and matches one with the other."""
