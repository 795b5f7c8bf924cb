"""What the invented artists sound like, as latents of the synthesizer."""

import numpy as np
import pandas as pd

from ghost_encoder.demo.synthesizer import FRAME_RATE, N_PITCHES

SECONDS = 10
_ARTIST_PITCHES = 3
_SONG_PITCHES = 3
_DRONE, _PULSE, _HISS = 3.0, 3.0, 0.1


def compose(songs: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Latents shaped (songs, frames, pitches).

    A genre holds one bass note and an artist a chord above it. Over those, each song pulses a
    chord of its own at its own tempo.
    """
    seconds = np.arange(SECONDS * FRAME_RATE)[:, None] / FRAME_RATE
    latents = rng.normal(0, _HISS, (len(songs), len(seconds), N_PITCHES))
    genres, genre_names = pd.factorize(songs["genre"])
    artists, artist_names = pd.factorize(songs["artist"])
    upper = np.arange(len(genre_names), N_PITCHES)
    chords = [rng.choice(upper, _ARTIST_PITCHES, replace=False) for _ in artist_names]
    for song, genre, artist in zip(latents, genres, artists, strict=True):
        song[:, [genre, *chords[artist]]] += _DRONE
        own = rng.choice(np.setdiff1d(upper, chords[artist]), _SONG_PITCHES, replace=False)
        beats = rng.uniform(0.5, 2) * seconds + rng.random(_SONG_PITCHES)
        song[:, own] += _PULSE * (0.7 + 0.3 * np.cos(2 * np.pi * beats))
    return latents.astype(np.float32)
