"""Writes generated audio."""

from io import BytesIO

import numpy as np
import soundfile

_FULL_SCALE = 1 << 15


def encode_flac(samples: np.ndarray, rate: int) -> bytes:
    """16-bit FLAC of float samples shaped (channels, frames), clipped to full scale.

    The same samples always give the same bytes.
    """
    integers = np.rint(samples.T * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1)
    file = BytesIO()
    soundfile.write(file, integers.astype(np.int16, order="C"), rate, "PCM_16", format="FLAC")
    return file.getvalue()
