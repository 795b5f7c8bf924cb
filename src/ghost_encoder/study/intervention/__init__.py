"""The causal test: regenerate with the artist erased or swapped, beside random controls."""
