"""Does a lyrics-to-song model know whose lyrics it was given, and does that reach the audio?"""
