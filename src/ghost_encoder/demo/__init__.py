"""Invented artists and miniature models, for a run that needs no key and no download."""
