"""Reads any common audio file as one channel, and writes FLAC."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np

from ghost_encoder.errors import GhostError

MAX_SECONDS = 3600
MAX_RATE = 384_000
# FFmpeg would also open playlists, and with them whatever files and addresses they name.
_CONTAINERS = "aac,aiff,ape,asf,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv"
_BLOCK_FRAMES = 1 << 16
_FULL_SCALE = 1 << 15


@dataclass(frozen=True)
class Audio:
    """One channel: float32 `samples` shaped (frames,), at `rate` Hz."""

    samples: np.ndarray
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def resampled(self, rate: int) -> np.ndarray:
        import soxr

        return self.samples if rate == self.rate else soxr.resample(self.samples, self.rate, rate)


def read_audio(path: Path) -> Audio:
    """Decode a file's first audio stream and average its channels.

    Raises:
        GhostError: If it is damaged, is not audio, or lasts over `MAX_SECONDS`. The message does
            not name the file, so that it reads the same wherever the project lies.
    """
    import av

    try:
        with av.open(
            str(path.absolute()),
            options={"format_whitelist": _CONTAINERS},
            metadata_errors="ignore",
        ) as container:
            if not container.streams.audio:
                raise GhostError("The file holds no audio. Replace it.")
            stream = container.streams.audio[0]
            stream.thread_count = 1  # Files are read in parallel already.
            rate = stream.rate
            if not 0 < rate <= MAX_RATE:
                raise GhostError(f"Its sample rate is {rate} Hz. Convert it to 48,000 Hz.")
            planar = av.AudioResampler("fltp", rate=rate, frame_size=_BLOCK_FRAMES)
            blocks: list[np.ndarray] = []
            for frame in container.decode(stream):
                frame.pts = None
                blocks += [block.to_ndarray().mean(axis=0) for block in planar.resample(frame)]
                if len(blocks) * _BLOCK_FRAMES > MAX_SECONDS * rate:
                    raise GhostError(
                        f"It lasts over {MAX_SECONDS // 60} minutes. Cut out the song."
                    )
            blocks += [block.to_ndarray().mean(axis=0) for block in planar.resample(None)]
    except av.FFmpegError as error:
        raise GhostError(f"It cannot be read as audio ({error.strerror}). Replace it.") from error
    if not blocks:
        raise GhostError("The file holds no audio. Replace it.")
    samples = np.concatenate(blocks)
    if not np.isfinite(samples).all():
        raise GhostError("Some of its samples are not finite. Replace it.")
    return Audio(samples, rate)


def encode_flac(samples: np.ndarray, rate: int) -> bytes:
    """16-bit FLAC of float samples shaped (channels, frames), clipped to full scale.

    The same samples always give the same bytes.
    """
    import soundfile

    integers = np.rint(samples.T * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1)
    file = BytesIO()
    soundfile.write(file, integers.astype(np.int16, order="C"), rate, "PCM_16", format="FLAC")
    return file.getvalue()
