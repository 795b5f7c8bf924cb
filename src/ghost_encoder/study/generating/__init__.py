"""Runs ACE-Step on the corpus, and packs what it gives into sites."""
