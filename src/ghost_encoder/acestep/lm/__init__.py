"""The chain-of-thought language model, which plans a song from its lyrics."""
