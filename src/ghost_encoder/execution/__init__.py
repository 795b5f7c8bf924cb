"""Runs per-song jobs into the store, on this machine or on a Ray cluster."""
