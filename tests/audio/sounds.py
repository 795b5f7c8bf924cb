"""Signals and files for the audio tests."""

import numpy as np

from ghost_encoder.audio.flac import encode_flac

RATE = 8000


def chord(pitches, seconds=10, rate=RATE, gain=0.1, noise=0.002, seed=0):
    time = np.arange(round(seconds * rate)) / rate
    tones = sum(np.sin(2 * np.pi * pitch * time) for pitch in pitches)
    hiss = np.random.default_rng(seed).standard_normal(len(time))
    return (gain * (tones + 10 * noise * hiss)).astype(np.float32)


def write_flac(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_flac(np.atleast_2d(samples), rate))
    return path


def relative_error(actual, expected):
    return np.linalg.norm(np.asarray(actual) - expected) / np.linalg.norm(expected)
