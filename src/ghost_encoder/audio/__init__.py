"""Reading and writing audio, and the models that listen to it."""
