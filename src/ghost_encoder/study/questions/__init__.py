"""The `probe` stage: which sites are probed, and the tables that come of it."""
